package workspace

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/internal/checkpoint"
)

// permit refuses a change to a path that scope or test protection forbids a step.
func (w *Workspace) permit(step, name string) error {
	if err := w.config.Scope.Check(name); err != nil {
		return err
	}
	if s := w.ledger.step(step); (s == nil || !s.EditsTests) && w.existingTest(name) {
		return fmt.Errorf("%s is an existing test, and this step may not change tests; make the code pass it, "+
			"or put new tests in a new file. If the test itself is wrong, end the step and say why it must change", name)
	}
	return nil
}

func (w *Workspace) existingTest(name string) bool {
	return isFile(w.store.Original(name)) && w.config.Scope.IsTest(name)
}

// protects reports whether --protect names a path, or all that a folder holds.
// Those are covered even if ignored, or they could not be put back.
func (w *Workspace) protects(name string) bool {
	return guards.Scope{Protect: w.config.Scope.Protect}.Check(name) != nil
}

// enforce puts back what the run changed against scope and test protection. It
// works from the history alone, so it also catches up after a crash. The tree
// must be settled.
func (w *Workspace) enforce(step string) (reversal, error) {
	history := w.history(nil)
	breaches := map[string]trail{}
	for _, change := range history {
		switch {
		case unseen(change):
		case w.permit(change.Owner, change.Path) == nil:
			delete(breaches, change.Path)
		default:
			breaches[change.Path] = breaches[change.Path].extended(change)
		}
	}
	targets := map[string]checkpoint.Change{}
	for name, t := range breaches {
		change, now := t.last(), w.store.Entry(name)
		// --only names files, so it has no say over the folders that lead to them.
		counts := isFile(change.Before) || isFile(change.After) || w.protects(name) && change.Before.Kind != checkpoint.Absent
		untouched := now.Same(change.After) || now.Same(change.Before)
		if counts && untouched && change.Before.Covered() && !change.Before.Same(change.After) {
			targets[name] = change
		}
	}
	if len(targets) == 0 {
		return reversal{}, nil
	}
	trails := trailsOf(history, every)
	for _, name := range slices.Collect(maps.Keys(targets)) {
		for _, folder := range checkpoint.Lineage(name) {
			t := trails[folder]
			if _, listed := targets[folder]; listed || t == nil {
				continue
			}
			// The folders that the breach made or removed go back with it.
			made := t.last().Before.Kind == checkpoint.Absent && t.last().After.Kind == checkpoint.Folder
			if made && targets[name].Before.Kind == checkpoint.Absent || t.last().Before.Kind == checkpoint.Folder {
				targets[folder] = t.last()
			}
		}
	}
	return w.revert(targets, step)
}

// revert gives each path the Before of its change, keeps what that displaces, and
// strikes the path's changes since then from the history. The tree must be settled.
func (w *Workspace) revert(targets map[string]checkpoint.Change, step string) (r reversal, err error) {
	r = reversal{Paths: map[string]int{}, Through: w.store.Number(), Step: step}
	states := map[string]checkpoint.Entry{}
	for name, change := range targets {
		if !w.store.Entry(name).Same(change.Before) {
			states[name] = change.Before
		}
	}
	if r.Displaced, err = w.store.Export(slices.Collect(maps.Keys(states))); err != nil {
		return r, err
	}
	if err := w.store.Sync(); err != nil {
		return r, err
	}
	if err := w.store.Restore(states); err != nil {
		return r, err
	}
	if err := w.settle(); err != nil {
		return r, err
	}
	for name, change := range targets {
		if w.store.Entry(name).Same(change.Before) { // not so a folder that is still in use
			r.Paths[name] = change.Checkpoint
		}
	}
	return r, w.ledger.append(event{Revert: &r})
}

func someOf(names []string) string {
	const shown = 3
	listed := make([]string, min(len(names), shown))
	for i := range listed {
		listed[i] = quotePath(names[i])
	}
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(listed, ", "), len(names)-shown)
	}
	return strings.Join(listed, ", ")
}
