package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/internal/checkpoint"
	"github.com/orbit/orbit/internal/sandbox"
	"github.com/orbit/orbit/internal/text"
)

const (
	outputBudget  = 4000
	outputKept    = 256 << 10 // enough to tell whether any test ran
	exitTimedOut  = 124       // as timeout(1) has it
	exitCannotRun = 126       // as a shell has it
)

// passedChecks are results that hold while no later checkpoint finds a change
// and nothing runs.
type passedChecks struct {
	checkpoint int
	results    map[CheckSpec]CheckResult
}

// A checking is the state of one Check call.
type checking struct {
	*Workspace
	step      string
	putBack   map[string]int
	displaced string
	altered   bool // a check of this round changed a file that existed
}

func (w *Workspace) check(ctx context.Context, args CheckArgs) (Report, error) {
	c := &checking{Workspace: w, putBack: map[string]int{}}
	err := w.locked(func() (err error) {
		if err = w.quiesce(); err != nil {
			return err
		}
		if c.step, err = w.stepFor(args.Step); err == nil {
			_, err = c.applyScope()
		}
		return err
	})
	if err != nil {
		return Report{}, err
	}
	results, err := c.round(ctx, args.Checks)
	if err == nil && c.altered {
		// The results are for a tree that is gone.
		results, err = c.round(ctx, args.Checks)
	}
	if err != nil {
		return Report{}, err
	}
	return w.holding(func() (Report, error) {
		if w.passed.checkpoint != w.store.Number() {
			w.passed = passedChecks{w.store.Number(), map[CheckSpec]CheckResult{}}
		}
		for i, result := range results {
			if result.Passed && !c.altered {
				w.passed.results[args.Checks[i]] = result
			}
		}
		return Report{Results: results, PutBack: leaves(c.putBack), Displaced: c.displaced, Run: w.runChanges()}, nil
	})
}

func (c *checking) round(ctx context.Context, specs []CheckSpec) (_ []CheckResult, err error) {
	c.altered = false
	results := make([]CheckResult, len(specs))
	for i, spec := range specs {
		if results[i], err = c.one(ctx, spec); err != nil {
			return nil, err
		}
	}
	return results, nil
}

func (c *checking) one(ctx context.Context, spec CheckSpec) (CheckResult, error) {
	var result CheckResult
	var policy sandbox.Policy
	var start int
	err := c.locked(func() (err error) {
		if start = c.store.Number(); c.passed.checkpoint == start {
			result = c.passed.results[spec]
		}
		if result.Passed {
			return nil
		}
		c.passed, policy = passedChecks{}, c.policy(c.config.Root, spec.Network)
		if err = c.store.Sync(); err == nil {
			_, err = c.ledger.start(c.step)
		}
		return err
	})
	if err != nil || result.Passed {
		return result, err
	}
	result, err = c.runCheck(ctx, policy, spec.Command)
	return result, errors.Join(err, c.locked(func() error {
		if err := c.quiesce(); err != nil {
			return err
		}
		c.altered = c.altered || slices.ContainsFunc(c.store.History(), func(change checkpoint.Change) bool {
			return change.Checkpoint > start && isFile(change.Before)
		})
		putBack, err := c.applyScope()
		if i := slices.IndexFunc(putBack, c.existingTest); i >= 0 && result.Passed {
			result.Passed = false
			result.Output = withNote(result.Output, fmt.Sprintf("This check changed the existing test %s, so it proves nothing. The test was put back.", putBack[i]))
		} else if len(putBack) > 0 {
			result.Output = withNote(result.Output, "This check changed what the run may not, so it was put back: "+someOf(putBack))
		}
		return err
	}))
}

func (c *checking) applyScope() ([]string, error) {
	r, err := c.enforce(c.step)
	if maps.Copy(c.putBack, r.Paths); r.Displaced != "" {
		c.displaced = r.Displaced
	}
	return leaves(r.Paths), err
}

// runCheck runs one command in a sandbox of its own. It needs no lock.
func (w *Workspace) runCheck(ctx context.Context, policy sandbox.Policy, command string) (CheckResult, error) {
	result := CheckResult{Command: command}
	// As an error this would end every drive, and no review could replace the check.
	if strings.ContainsRune(command, 0) || len(command) > sandbox.MaxArgument {
		result.ExitCode = exitCannotRun
		result.Output = withNote("", fmt.Sprintf("A check cannot hold a NUL character, or more than %d bytes.", sandbox.MaxArgument))
		return result, nil
	}
	bash, err := guards.FindProgram("bash", w.config.Root)
	if err != nil {
		return result, fmt.Errorf("checks need bash: %w", err)
	}
	bounded := ctx
	if w.config.CheckTimeout > 0 {
		var cancel context.CancelFunc
		bounded, cancel = context.WithTimeout(ctx, w.config.CheckTimeout)
		defer cancel()
	}
	code, output, note, err := execute(bounded, policy, []string{bash, "-o", "pipefail", "-c", command})
	switch {
	case errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
		code, note = exitTimedOut, fmt.Sprintf("The check was stopped after %s (checkTimeoutMs).", w.config.CheckTimeout)
	case err != nil:
		return result, fmt.Errorf("run the check %q: %w", text.Line(command, 200), err)
	case code != 0:
	case len(output) < outputKept/2 && ranNoTests(command, output):
		note = "This check ran no tests, so it proves nothing."
	default:
		result.Passed = true
	}
	result.ExitCode, result.Output = code, withNote(output, note)
	return result, nil
}

// execute runs a program in a new sandbox, and leaves none of its processes
// alive. The note is what the sandbox has to say about it.
func execute(ctx context.Context, policy sandbox.Policy, argv []string) (code int, output, note string, err error) {
	box, err := sandbox.Open(policy)
	if err != nil {
		return 0, "", "", err
	}
	verify := watch(box, policy)
	printed := sandbox.NewOutput(outputKept)
	process, err := box.Start(sandbox.Command{Argv: argv, Stdout: printed})
	if err == nil {
		code, err = process.Wait(ctx)
	}
	if output = printed.String(); code != 0 {
		note = box.Explain(output)
	}
	err = errors.Join(err, box.Close())
	return code, output, strings.TrimSpace(note + " " + verify()), err
}

func withNote(output, note string) string {
	if note != "" {
		output = strings.TrimLeft(strings.TrimRight(output, "\n")+"\n[orbit] "+note+"\n", "\n")
	}
	return lastLines(strings.ToValidUTF8(output, string(utf8.RuneError)), outputBudget)
}
