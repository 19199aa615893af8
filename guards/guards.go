// Package guards holds the rules that keep a run from doing harm by accident:
// which commands and paths are refused, which text is a secret, and the fence
// that admits one driver to a workspace.
//
// Guards stop mistakes and explain them. Confinement is the sandbox's job.
package guards

// The codes of a Denial.
const (
	CodeRemoteWrite = "github_remote_write"
	CodeStateWrite  = "durable_state_write"
	CodeSecret      = "secret_operation"
	CodeDestructive = "destructive_operation"
	CodeProduction  = "production_operation"
	CodeGitWrite    = "git_write"
	CodeUnreadable  = "unreadable_command"
)

// Denial refuses one call. Its Reason tells the model what to do instead.
type Denial struct {
	Code   string `json:"code"`
	Reason string `json:"reason"`
}

func (d *Denial) Error() string { return d.Code + ": " + d.Reason }
