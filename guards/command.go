package guards

import "strings"

// CommandRules decides which shell commands a model may run.
type CommandRules struct {
	Workspace     string
	AllowGit      bool
	GitHubAllowed bool
}

// Check returns why command may not run in workdir, or nil.
func (r CommandRules) Check(command, workdir string) *Denial {
	if !r.GitHubAllowed && strings.HasPrefix(command, "git push") {
		return &Denial{CodeRemoteWrite, "Pushing is the user's to do. Leave the work in the workspace."}
	}
	return nil
}
