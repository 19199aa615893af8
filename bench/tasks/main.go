// Tasks gives small coding tasks to a model, under Orbit and in a bare Executor
// loop, and grades both with hidden tests. docs/evaluation.md has the method.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/settings"
)

// A bench is one invocation.
type bench struct {
	tasks        []*task
	arms         []arm
	out          string
	settingsFile string
	models       settings.Choice
	maxCalls     int
	timeout      time.Duration

	setup  string
	grader grader
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "tasks:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	b, err := parse(args, out)
	if err == nil {
		err = b.prepare()
	}
	if err != nil {
		return err
	}
	done, err := openResults(filepath.Join(b.out, "results.jsonl"), b.setup)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "%s\nResults and workspaces: %s\n\n", b.setup, b.out)
	for _, a := range done.attempts {
		fmt.Fprintln(out, a)
	}
	err = b.attemptRest(ctx, done, out)
	return errors.Join(err, done.report(out, b.arms))
}

func (b *bench) attemptRest(ctx context.Context, done *results, out io.Writer) error {
	for _, t := range b.tasks {
		for _, with := range b.arms {
			if done.has(t.name, with.name) {
				continue
			}
			a, err := b.attempt(ctx, t, with)
			if err == nil {
				err = done.add(a)
			}
			if err != nil {
				return err
			}
			fmt.Fprintln(out, a)
		}
	}
	return nil
}

func parse(args []string, out io.Writer) (_ *bench, err error) {
	b := &bench{arms: []arm{bare, orbit}}
	flags := flag.NewFlagSet("tasks", flag.ContinueOnError)
	flags.SetOutput(out)
	flags.Usage = func() {
		fmt.Fprintln(out, "Usage: go run ./bench/tasks -out DIR [flags] [TASK-GLOB ...]")
		flags.PrintDefaults()
	}
	flags.StringVar(&b.out, "out", "", "the `folder` for results and workspaces; attempts that it holds are not repeated")
	flags.StringVar(&b.settingsFile, "settings", "", "Orbit's settings `file`")
	flags.StringVar(&b.models.Model, "model", "", "`PROVIDER/MODEL` for every role (default: the settings' routes)")
	flags.StringVar(&b.models.Effort, "effort", "", "the reasoning `effort`")
	flags.IntVar(&b.maxCalls, "max-calls", 60, "model calls for one attempt")
	flags.DurationVar(&b.timeout, "timeout", 10*time.Minute, "time for one attempt")
	dir := flags.String("tasks", filepath.Join("testdata", "tasks"), "the `folder` of tasks")
	only := flags.String("arm", "", "run only this `arm`: orbit or bare")
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	b.arms = slices.DeleteFunc(b.arms, func(a arm) bool { return a.name != cmp.Or(*only, a.name) })
	switch {
	case b.out == "":
		return nil, errors.New("name a folder for the results with -out")
	case len(b.arms) == 0:
		return nil, fmt.Errorf("there is no arm %q; choose orbit or bare", *only)
	case b.maxCalls < 1 || b.timeout <= 0:
		return nil, errors.New("-max-calls and -timeout must be above 0")
	}
	patterns := flags.Args()
	if len(patterns) == 0 {
		patterns = []string{"*"}
	}
	b.tasks, err = loadTasks(*dir, patterns...)
	return b, err
}

// prepare refuses, before anything is spent, what would spoil the results.
func (b *bench) prepare() error {
	config, err := settings.Load(b.settingsFile)
	if err != nil {
		return err
	}
	routes, err := config.Routes(b.models)
	if err != nil {
		return err
	}
	for _, t := range b.tasks {
		if _, err := exec.LookPath(t.program()); err != nil {
			return fmt.Errorf("%s needs %s; install it, or name other tasks", t.name, t.program())
		}
	}
	b.grader = newGrader(config)
	b.setup = fmt.Sprintf("commander %s, executor %s, %d calls, %v, prompts %s",
		describe(routes.Commander), describe(routes.Executor), b.maxCalls, b.timeout, controller.PromptsDigest())
	if b.out, err = filepath.Abs(b.out); err != nil {
		return err
	}
	return keepStateIn(b.out)
}

func describe(route settings.Route) string {
	return strings.TrimSpace(route.String() + " " + route.ReasoningEffort)
}
