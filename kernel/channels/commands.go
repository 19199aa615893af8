package channels

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/orbit/orbit/kernel"
)

// A Process is a program to run.
type Process struct {
	Argv []string
	Dir  string
	// Env is the whole environment; nothing may be inherited.
	Env []string
	// A nil Stderr shares one pipe with Stdout.
	Stdout, Stderr io.Writer
	// ExtraFiles become descriptors 3 and up. The caller closes them.
	ExtraFiles []*os.File
}

// A Launcher runs a process until it exits, with nothing on its standard input.
// When ctx ends it kills the process and returns an error.
type Launcher func(ctx context.Context, process Process) (exitCode int, err error)

// Unconfined is the [Launcher] that runs a process with the user's own rights.
func Unconfined(ctx context.Context, p Process) (int, error) {
	cmd := exec.CommandContext(ctx, p.Argv[0], p.Argv[1:]...)
	cmd.Dir, cmd.Env = p.Dir, append([]string{}, p.Env...) // a nil Env would inherit
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = p.Stdout, p.Stderr, p.ExtraFiles
	if p.Stderr == nil {
		cmd.Stderr = p.Stdout
	}
	cmd.WaitDelay = time.Second // a grandchild may hold the pipes
	if err := cmd.Run(); cmd.ProcessState == nil {
		return -1, err
	}
	return cmd.ProcessState.ExitCode(), ctx.Err()
}

// MaxOutput bounds what is kept of each of a command's two outputs.
const MaxOutput = 1 << 20

// CodeCommand is the code of an allowed command that could not be started.
const CodeCommand = "command"

// Commands configures the channel that runs programs.
type Commands struct {
	// Allow lists the programs that may run, exactly as callers must name them.
	Allow []string
	// Env is their whole environment, as NAME=value.
	Env []string
	Dir string
	// Timeout is 10 seconds by default.
	Timeout time.Duration
	// Launch is [Unconfined] by default.
	Launch Launcher
}

// An Exit is what execCommand returns. A failing or slow command is a result,
// not an error.
type Exit struct {
	Stdout    string `json:"stdout"`
	Stderr    string `json:"stderr"`
	ExitCode  int    `json:"exitCode"`
	TimedOut  bool   `json:"timedOut"`
	Truncated bool   `json:"truncated"`
}

// Channel returns the channel. No shell reads the arguments:
//
//	execCommand(program, arguments?) an [Exit]
func (c Commands) Channel() kernel.Channel {
	c.Timeout = cmp.Or(c.Timeout, 10*time.Second)
	if c.Launch == nil {
		c.Launch = Unconfined
	}
	return kernel.Channel{Name: CommandsName, Methods: map[string]kernel.Method{"execCommand": {
		Effect: kernel.AtMostOnce, Writes: true, Unmetered: true, Run: c.run,
		Timeout: c.Timeout + time.Minute, // its own timeout comes first
		Admit: func(request kernel.Request) error {
			_, err := c.argv(request)
			return err
		},
	}}}
}

func (c Commands) argv(request kernel.Request) ([]string, error) {
	var program string
	var args []string
	if err := request.Positional(1, &program, &args); err != nil {
		return nil, err
	}
	if !slices.Contains(c.Allow, program) {
		return nil, kernel.Errorf(kernel.CodeDenied, "%q is not among the allowed commands %q", program, c.Allow)
	}
	return append([]string{program}, args...), nil
}

func (c Commands) run(ctx context.Context, request kernel.Request) (any, error) {
	argv, err := c.argv(request)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc([]byte(argv[0]), os.IsPathSeparator) {
		// The command's own environment has no PATH to find it by.
		if argv[0], err = exec.LookPath(argv[0]); err != nil {
			return nil, kernel.Errorf(CodeCommand, "%v", err)
		}
	}
	limited, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	var stdout, stderr capped
	code, err := c.Launch(limited, Process{Argv: argv, Dir: c.Dir, Env: c.Env, Stdout: &stdout, Stderr: &stderr})
	timedOut := err != nil && ctx.Err() == nil && errors.Is(limited.Err(), context.DeadlineExceeded)
	if err != nil && !timedOut {
		return nil, kernel.Errorf(CodeCommand, "%v", err)
	}
	return Exit{stdout.text(), stderr.text(), code, timedOut, stdout.cut || stderr.cut}, nil
}

// capped keeps the first MaxOutput bytes, and swallows the rest so that the
// command is not blocked.
type capped struct {
	kept []byte
	cut  bool
}

func (c *capped) Write(p []byte) (int, error) {
	room := MaxOutput - len(c.kept)
	c.kept, c.cut = append(c.kept, p[:min(room, len(p))]...), c.cut || len(p) > room
	return len(p), nil
}

// text ends a cut output at a line's end, so that masking meets no half secret.
func (c *capped) text() string {
	if end := bytes.LastIndexByte(c.kept, '\n'); c.cut && end >= 0 {
		return string(c.kept[:end+1])
	}
	return string(c.kept)
}
