package workspace

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/orbit/orbit/internal/checkpoint"
)

// ErrUnknownStep means that no step of that name has begun in the run.
var ErrUnknownStep = errors.New("unknown step")

// Undone reports an undo.
type Undone struct {
	Files []string `json:"files"`
	// Displaced is the folder that keeps the files as they were before the undo.
	Displaced string `json:"displaced,omitempty"`
	// NotCovered lists what the run changed that no checkpoint can restore.
	NotCovered []string `json:"not_covered,omitempty"`
}

// A ConflictError lists the paths that an undo would take the user's edits from.
type ConflictError struct{ Paths []string }

func (e *ConflictError) Error() string {
	return fmt.Sprintf("nothing was undone, because you have edited %s since the run changed it; "+
		"--force undoes it all the same and keeps a copy of your version", strings.Join(e.Paths, ", "))
}

// Undo takes back the run's changes, or those from a step on. Unless forced, it
// changes nothing and returns a *ConflictError if the user has edited one of the
// paths since. Repeating it finishes one that a crash cut short.
func (w *Workspace) Undo(step string, force bool) (Undone, error) {
	return w.holding(func() (Undone, error) {
		from, err := w.begun(step)
		if err != nil || w.store.Number() == 0 {
			return Undone{}, err
		}
		if err := w.quiesce(); err != nil {
			return Undone{}, err
		}
		history := func() []checkpoint.Change {
			return slices.DeleteFunc(w.history(nil), func(c checkpoint.Change) bool { return c.Checkpoint <= from.After })
		}
		trails := trailsOf(history(), every)
		var undone Undone
		var conflicts []string
		targets := map[string]checkpoint.Change{}
		for name, t := range trails {
			if !t[0].Before.Covered() {
				delete(trails, name)
				continue
			}
			if targets[name] = t[0]; edited(t, w.store.Entry(name)) {
				conflicts = append(conflicts, name)
			}
		}
		if slices.Sort(conflicts); len(conflicts) > 0 && !force {
			return Undone{}, &ConflictError{conflicts}
		}
		if err := w.moveBack(history()); err != nil {
			return Undone{}, err
		}
		undone.Files, undone.NotCovered = changedFiles(trails), uncovered(history(), every)
		for _, name := range w.store.Landmarks().Repositories {
			if made, ok := targets[path.Dir(name)]; ok && made.Before.Kind == checkpoint.Absent {
				undone.NotCovered = append(undone.NotCovered, name) // and so its folder stays
			}
		}
		if slices.Sort(undone.NotCovered); len(targets) == 0 {
			return undone, nil
		}
		r, err := w.revert(targets, "")
		undone.Displaced = r.Displaced
		return undone, err
	})
}

// edited reports whether restoring a path would lose somebody else's work.
func edited(t trail, now checkpoint.Entry) bool {
	before, after := t[0].Before, t.last().After
	switch {
	case now.Same(before):
		return false
	case now.Kind == checkpoint.Folder && (after.Kind == checkpoint.Folder || before.Kind == checkpoint.Folder):
		return false // what it holds is judged path by path
	case now.Kind == checkpoint.Absent && before.Mode.IsDir() != after.Mode.IsDir():
		return false // an undo was cut short between removing one and making the other
	}
	return len(t) > 1 || !now.Same(after)
}

// begun returns a step of the run. The empty name stands for the whole run.
func (w *Workspace) begun(name string) (step, error) {
	if name == "" {
		return step{}, nil
	}
	if s := w.ledger.step(name); s != nil {
		return *s, nil
	}
	var names []string
	for _, s := range w.ledger.steps {
		names = append(names, s.Step)
	}
	if names == nil {
		return step{}, fmt.Errorf("%w %q: no step of this run has begun on this machine", ErrUnknownStep, name)
	}
	return step{}, fmt.Errorf("%w %q: the steps that have begun are %s", ErrUnknownStep, name, strings.Join(names, ", "))
}
