package tools

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/orbit/orbit/internal/sandbox"
)

const defaultTimeout = time.Minute

type bashArgs struct {
	Command         string `json:"command"`
	TimeoutMs       int    `json:"timeoutMs,omitempty"`
	Workdir         string `json:"workdir,omitempty"`
	RunInBackground bool   `json:"run_in_background,omitempty"`
}

func (s *shell) bash(ctx context.Context, args bashArgs) (Result, error) {
	switch {
	case strings.TrimSpace(args.Command) == "":
		return Result{}, errors.New("the command is empty")
	case strings.ContainsRune(args.Command, 0):
		return Result{}, errors.New(`a command cannot hold a NUL character; produce one with printf '\0'`)
	case len(args.Command) > sandbox.MaxArgument:
		return Result{}, fmt.Errorf("a command may have %d bytes at most; put long text into a file with write", sandbox.MaxArgument)
	}
	// The sandbox, not the folder, confines the command: its own /tmp is fine.
	dir, err := s.files.resolve(args.Workdir)
	if err != nil {
		return Result{}, err
	}
	if rules := s.config.Commands; rules != nil {
		if denial := rules.Check(args.Command, dir); denial != nil {
			return Result{}, denial
		}
	}
	if info, err := os.Stat(dir); contains(s.files.dir, dir) && (err != nil || !info.IsDir()) {
		return Result{}, fmt.Errorf("workdir %s is no folder; leave it out to run in the workspace", args.Workdir)
	}
	box, err := s.config.Workspace.Shell()
	if err != nil {
		return Result{}, err
	}
	if args.RunInBackground {
		return s.startJob(context.WithoutCancel(ctx), box, args.Command, dir)
	}

	limited, cancel := context.WithTimeout(ctx, timeout(args.TimeoutMs, defaultTimeout))
	defer cancel()
	c, err := s.start(limited, box, args.Command, dir)
	if err != nil {
		return Result{}, err
	}
	if <-c.ended; c.err != nil && ctx.Err() != nil {
		return Result{}, ctx.Err()
	}
	return c.report(), nil
}
