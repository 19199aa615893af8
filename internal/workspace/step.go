package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/orbit/orbit/internal/sandbox"
)

var errNoStep = errors.New("no step has begun")

func (w *Workspace) begin(args BeginArgs) (Begun, error) {
	if args.Step == "" {
		return Begun{}, errors.New("a step needs an id")
	}
	if args.Changes || w.store.Number() > 0 {
		if err := w.quiesce(); err != nil {
			return Begun{}, err
		}
	}
	if err := w.ledger.append(event{Begin: &step{args, w.store.Number()}}); err != nil || !args.Changes {
		return Begun{}, err
	}
	if w.warned {
		return Begun{}, nil
	}
	w.warned = true
	return Begun{Warnings: w.confinementWarnings()}, nil
}

// stepFor returns the step that owns what a call does, also without a Begin.
func (w *Workspace) stepFor(name string) (string, error) {
	if name = cmp.Or(name, w.ledger.current.Step, "checks"); w.ledger.step(name) != nil {
		return name, nil
	}
	return name, w.ledger.append(event{Begin: &step{BeginArgs{Step: name}, w.store.Number()}})
}

func (w *Workspace) confinementWarnings() []string {
	if w.config.Sandbox.Disabled {
		return []string{"The sandbox is off (--no-sandbox): commands can do whatever you can."}
	}
	switch level, detail := sandbox.Probe(); level {
	case sandbox.Namespaces:
		return nil
	case sandbox.None:
		return []string{fmt.Sprintf("No sandbox works here (%s), so commands and checks are refused. --no-sandbox runs them unconfined.", detail)}
	default:
		return []string{fmt.Sprintf("The sandbox is weaker than with Linux namespaces: %s.", detail)}
	}
}

func (w *Workspace) finish(args FinishArgs) (Changes, error) {
	if w.store.Number() == 0 {
		return Changes{}, nil // no step has been able to change anything
	}
	if err := w.account(); err != nil {
		return Changes{}, err
	}
	if err := w.abandonMixture(args.Step); err != nil {
		return Changes{}, err
	}
	if _, err := w.enforce(args.Step); err != nil {
		return Changes{}, err
	}
	history := w.history(nil)
	trails := trailsOf(history, madeBy(args.Step))
	diff, err := w.fairDiff(trails)
	changes := Changes{Files: changedFiles(trails), Diff: diff, NotCovered: w.notCovered(args.Step, history), Run: w.runChanges()}
	putBack := map[string]int{}
	for _, r := range w.ledger.reversals {
		if r.Step == args.Step {
			maps.Copy(putBack, r.Paths)
			changes.Displaced = cmp.Or(r.Displaced, changes.Displaced)
		}
	}
	changes.PutBack = leaves(putBack)
	return changes, err
}

// BeforeWrite admits a file tool's write to a path, relative to the workspace
// and with its links resolved. The error is written for the model.
func (w *Workspace) BeforeWrite(rel string) error {
	rel = filepath.ToSlash(filepath.Clean(rel))
	if !filepath.IsLocal(rel) {
		return fmt.Errorf("%s is outside the workspace", rel)
	}
	return w.locked(func() error {
		step := w.ledger.current.Step
		if step == "" {
			return errNoStep
		}
		// Covering comes first, since it may reveal that an ignored test exists.
		if err := w.cover(rel); err != nil {
			return err
		}
		if err := w.permit(step, rel); err != nil {
			return err
		}
		err := w.store.Sync()
		if err == nil {
			w.passed = passedChecks{}
			w.writing[rel], err = w.ledger.start(step, rel)
		}
		return err
	})
}

// AfterWrite records the outcome of a write that BeforeWrite admitted, failed or
// not. Without it, whatever happens to the path until the step ends is the run's.
func (w *Workspace) AfterWrite(rel string) error {
	rel = filepath.ToSlash(filepath.Clean(rel))
	return w.locked(func() error { return w.cover(rel) })
}

// cover ends any writes to these paths and records their state.
func (w *Workspace) cover(names ...string) error {
	for _, name := range names {
		if s := w.writing[name]; s != nil {
			delete(w.writing, name)
			if err := w.ledger.end(s); err != nil {
				return err
			}
		}
	}
	err := w.store.Cover(w.ledger.owner, names...)
	w.walked = w.walked && err == nil
	return err
}

// Shell returns the current step's sandbox, which ends with the step.
func (w *Workspace) Shell() (*sandbox.Box, error) {
	return w.holding(func() (*sandbox.Box, error) {
		box, err := w.shell()
		if err == nil {
			err = errors.Join(w.endPause(), w.store.Sync())
		}
		return box, err
	})
}

func (w *Workspace) shell() (_ *sandbox.Box, err error) {
	step := w.ledger.current
	switch {
	case w.box != nil:
		return w.box, nil
	case step.Step == "":
		return nil, errNoStep
	case !w.walked:
		if err := w.settle(); err != nil {
			return nil, err
		}
	}
	w.boxPolicy = w.policy(w.config.Root, step.Network)
	w.boxPolicy.ReadOnly = w.boxPolicy.ReadOnly || !step.Changes
	if w.box, err = sandbox.Open(w.boxPolicy); err != nil {
		return nil, err
	}
	return w.box, w.box.MarkEnd(w.ledger.endMark())
}

// policy returns the sandbox policy for the tree, or a copy of it, at root.
func (w *Workspace) policy(root string, network bool) sandbox.Policy {
	policy, marks := w.config.Sandbox, w.store.Landmarks()
	policy.Workspace, policy.Network = root, policy.Network || network
	policy.Protected = slices.Clone(policy.Protected)
	for _, name := range slices.Concat(marks.Repositories, marks.Noticed) {
		policy.Protected = append(policy.Protected, filepath.Join(root, filepath.FromSlash(name)))
	}
	return policy
}
