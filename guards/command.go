package guards

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
)

const maxCommandBytes = 1 << 20

// CommandRules decides which shell commands a model may run.
type CommandRules struct {
	Workspace     string // absolute
	AllowGit      bool   // .git may be written, apart from its hooks and config
	GitHubAllowed bool   // so may remotes; implies AllowGit
}

// Check returns why command may not run in workdir, or nil. A relative workdir
// starts at the workspace. The command is only read, never run.
func (r CommandRules) Check(command, workdir string) *Denial {
	if len(command) > maxCommandBytes {
		return unreadable("is longer than 1 MiB")
	}
	home, _ := os.UserHomeDir()
	r.Workspace = shellPath(r.Workspace)
	r.AllowGit = r.AllowGit || r.GitHubAllowed
	s := shell{rules: r, home: shellPath(home), dir: r.Workspace, budget: workBudget}
	s.vars = map[string]string{"HOME": s.home, "TMPDIR": "/tmp", "PPID": foundProcess}
	s.dir = s.resolve(strings.TrimPrefix(filepath.ToSlash(workdir), filepath.VolumeName(workdir)))
	s.script(command, "")
	return s.denial
}

func shellPath(name string) string {
	return path.Join("/", filepath.ToSlash(strings.TrimPrefix(name, filepath.VolumeName(name))))
}

func unreadable(why string) *Denial {
	return &Denial{CodeUnreadable, fmt.Sprintf("Nothing ran: the command %s. Correct it or split it up, and create files with the write tool.", why)}
}

// run judges one simple command, and returns what is known of its output.
func (s *shell) run(argv []string, stdin string) string {
	defer s.leave()
	if !s.enter() || len(argv) == 0 || !s.spend(len(argv)) {
		return ""
	}
	c := call{name: programName(argv[0]), args: argv[1:], stdin: stdin}
	if output, ok := s.unwrap(c); ok {
		return output
	}
	if len(c.args) > 0 && len(c.args) <= 3 && c.args[len(c.args)-1] == "--help" && c.name != "echo" {
		return unknown
	}
	for _, rule := range []func(call) *Denial{s.git, s.gitHub, s.files, s.secrets, s.production, machine} {
		s.deny(rule(c))
	}
	return s.simulate(c)
}

// programName reduces /usr/bin/git, GIT.exe and vercel@latest to a bare name.
func programName(word string) string {
	name, _, _ := strings.Cut(strings.ToLower(path.Base(word)), "@")
	return strings.TrimSuffix(name, ".exe")
}

// simulate follows the few commands whose effect or output changes what a
// later one means.
func (s *shell) simulate(c call) string {
	operands := c.operands()
	switch c.name {
	case "cd", "pushd":
		target := append(operands, s.home)[0]
		if target == "-" {
			target = s.previousDir
		}
		s.previousDir, s.dir = s.dir, s.resolve(target)
	case "popd":
		s.dir = s.previousDir
	case "read":
		for _, name := range operands {
			s.assign(name, derivedFrom(c.stdin))
		}
	case "pwd":
		return s.dir
	case "realpath":
		return s.resolve(append(operands, unknown)[0])
	case "mktemp":
		return "/tmp/" + unknown
	case "echo":
		return strings.Join(skipOptions(c.args, ""), " ")
	case "printf":
		return strings.NewReplacer(`\n`, "\n", "%s", "").Replace(strings.Join(c.args, "\n"))
	case "ls":
		if len(operands) == 0 {
			return "*"
		}
	case "cat", "tee":
		if len(operands) == 0 || c.name == "tee" {
			return c.stdin
		}
	case "git":
		if c.has("--show-toplevel") && s.inWorkspace(s.dir) {
			return s.rules.Workspace
		}
	case "pgrep", "pidof", "ps", "lsof", "fuser":
		if !c.has("-P", "--parent", "--ppid") {
			return foundProcess
		}
	}
	return derivedFrom(c.stdin)
}

// derivedFrom stands for text computed from input, in a way that is not followed.
func derivedFrom(input string) string {
	if strings.Contains(input, foundProcess) {
		return foundProcess
	}
	return unknown
}
