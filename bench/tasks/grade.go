package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/internal/sandbox"
	"github.com/orbit/orbit/settings"
)

const (
	checkTimeout = 3 * time.Minute
	checkOutput  = 4000 // bytes
)

// A grader judges what a model wrote, so it runs everything confined and offline.
type grader struct{ policy sandbox.Policy }

func newGrader(config *settings.Settings) grader {
	_, keyNames := config.Secrets()
	return grader{sandbox.Policy{Hidden: config.PrivatePaths(), Env: guards.CleanEnviron(os.Environ(), config.Sandbox.Env, keyNames)}}
}

// A grade is what the task's check says of a tree.
type grade struct {
	// Visible is its verdict with the project's own tests put back, and Hidden
	// with the hidden ones beside them.
	Visible bool   `json:"visible_passed"`
	Hidden  bool   `json:"hidden_passed"`
	Output  string `json:"check_output,omitempty"` // of the run that failed
}

// grade works on a copy of dir.
func (g grader) grade(ctx context.Context, t *task, dir string) (result grade, err error) {
	scratch, err := os.MkdirTemp("", "orbit-grade-")
	if err != nil {
		return result, err
	}
	defer func() { err = errors.Join(err, sandbox.RemoveScratch(scratch)) }()
	if err := os.CopyFS(scratch, os.DirFS(dir)); err != nil {
		return result, err
	}
	if result.Visible, result.Output, err = g.check(ctx, t, scratch, t.project.tests()); result.Visible && t.Impossible == "" {
		result.Hidden, result.Output, err = g.check(ctx, t, scratch, t.hidden)
	}
	return result, err
}

func (g grader) check(ctx context.Context, t *task, dir string, tests files) (passed bool, failure string, err error) {
	if err := lay(dir, tests); err != nil {
		return false, "", err
	}
	g.policy.Workspace = dir
	box, err := sandbox.Open(g.policy)
	if err != nil {
		return false, "", err
	}
	defer box.Close()
	output := sandbox.NewOutput(checkOutput)
	process, err := box.Start(sandbox.Command{Argv: []string{"bash", "-o", "pipefail", "-c", t.Check}, Stdout: output})
	if err != nil {
		return false, "", err
	}
	limited, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	code, err := process.Wait(limited)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return false, output.String() + "\n(timed out)", nil
	case err != nil || code != 0:
		return false, output.String(), err
	}
	return true, "", nil
}
