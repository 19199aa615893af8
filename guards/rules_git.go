package guards

import (
	"os"
	"slices"
	"strings"
)

func denyRemoteWrite(what string) *Denial {
	return &Denial{CodeRemoteWrite, what + " changes a remote, which this run may not do. Leave the work in the workspace and say that it is ready; the user can push it, or rerun with --github-allowed."}
}

func (s *shell) git(c call) *Denial {
	if c.name != "git" {
		return nil
	}
	global, rest := c.split("-C -c --git-dir --work-tree --namespace --config-env")
	if len(rest) == 0 {
		return nil
	}
	defer s.subshell()()
	for _, dir := range global.values("-C", "--work-tree") {
		s.dir = s.resolve(dir)
	}
	sub := call{name: rest[0], args: rest[1:]}
	for _, setting := range global.values("-c") {
		if alias, ok := strings.CutPrefix(setting, "alias."+sub.name+"="); ok {
			if script, isScript := strings.CutPrefix(alias, "!"); isScript {
				s.scripts(script)
			} else {
				s.run(slices.Concat([]string{"git"}, strings.Fields(alias), sub.args), "")
			}
		}
	}
	switch {
	case sub.name == "submodule" && sub.does("foreach"):
		s.scripts(strings.Join(skipOptions(sub.args[slices.Index(sub.args, "foreach")+1:], ""), " "))
	case sub.name == "credential" && sub.does("fill"):
		return denySecretRead("git credential fill")
	case pushes(sub) && !s.rules.GitHubAllowed:
		return denyRemoteWrite("git " + sub.name)
	case s.isScratch(s.dir):
		// A throwaway repository holds none of the user's work.
	case sub.name == "remote" && sub.does("add|set-url|remove|rm|rename") && !s.rules.GitHubAllowed:
		return denyRemoteWrite("git remote")
	case s.discards(sub):
		return &Denial{CodeDestructive, "This git " + sub.name + " can discard work that the user has not committed or pushed. Take back your own changes with the edit tool, or remove the files you made by name; `git diff` and `git show HEAD:path` show the earlier content."}
	case sub.name == "stash" && !sub.does("list|show|create") && !s.rules.AllowGit:
		return &Denial{CodeDestructive, "git stash moves the user's uncommitted work. To compare with the last commit, use `git diff`, or unpack `git archive HEAD` under /tmp."}
	}
	return nil
}

func pushes(sub call) bool {
	switch sub.name {
	case "push", "send-pack", "send-email":
		return !sub.has("--dry-run", "-n")
	case "lfs", "subtree", "svn":
		return sub.does("push|dcommit")
	}
	return false
}

func (s *shell) discards(sub call) bool {
	switch sub.name {
	case "reset":
		return sub.has("--hard", "--merge")
	case "clean":
		// Without -f too: clean.requireForce may be off.
		return !sub.has("-n", "--dry-run")
	case "restore":
		return !sub.has("-S", "--staged") || sub.has("-W", "--worktree")
	case "checkout":
		return sub.has("-f", "--force", "--ours", "--theirs") || !sub.has("-b", "-B", "--orphan") && s.namesPaths(sub)
	case "switch":
		return sub.has("-f", "--force", "--discard-changes")
	case "checkout-index":
		return sub.has("-f", "--force") && !sub.has("--prefix")
	case "read-tree":
		return sub.has("-u") && sub.has("--reset")
	case "rm":
		return sub.has("-f", "--force") && !sub.has("--cached", "-n", "--dry-run")
	case "stash":
		return sub.does("drop|clear")
	case "branch":
		return sub.has("-D") || sub.has("-d", "--delete") && sub.has("-f", "--force")
	case "worktree":
		operands := sub.operands()
		return sub.does("remove") && sub.has("-f", "--force") && len(operands) > 1 && !s.isScratch(s.resolve(operands[1]))
	case "reflog":
		return sub.does("expire|delete")
	case "filter-branch", "filter-repo":
		return true
	}
	return false
}

// namesPaths tells `git checkout main.go` from `git checkout main`.
func (s *shell) namesPaths(checkout call) bool {
	operands := checkout.operands()
	if dashes := slices.Index(checkout.args, "--"); dashes >= 0 {
		return dashes < len(checkout.args)-1
	}
	if len(operands) != 1 {
		return len(operands) > 1
	}
	_, err := os.Lstat(s.resolve(operands[0]))
	return err == nil || hasAnyPrefix(operands[0], ".", ":") || strings.Contains(operands[0], "*")
}

func (s *shell) gitHub(c call) *Denial {
	if c.name != "gh" && c.name != "glab" {
		return nil
	}
	switch {
	case c.does("auth token") || c.does("auth status") && c.has("-t", "--show-token"):
		return denySecretRead(c.name + " auth")
	case c.does("repo delete"):
		return &Denial{CodeDestructive, "Deleting a repository cannot be undone. Leave it to the user."}
	case s.rules.GitHubAllowed:
		return nil
	case c.does("api") && apiWrites(c),
		c.does("pr|mr|issue|release|repo|gist|label|workflow|run|secret|variable|cache|ssh-key " +
			"create|new|edit|update|merge|comment|note|close|reopen|ready|review|approve|delete|delete-asset|upload|" +
			"run|rerun|cancel|enable|disable|set|add|fork|rename|archive|transfer|lock|update-branch"):
		return denyRemoteWrite("This " + c.name + " command")
	}
	return nil
}

func apiWrites(c call) bool {
	if c.does("api graphql") {
		return strings.Contains(strings.Join(c.args, " "), "mutation")
	}
	if methods := c.values("-X", "--method"); len(methods) > 0 {
		return !strings.EqualFold(methods[0], "GET")
	}
	return c.has("-f", "-F", "--field", "--raw-field", "--input") // fields imply POST
}
