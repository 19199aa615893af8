package workspace

import (
	"maps"
	"path"
	"slices"

	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/internal/checkpoint"
)

// history returns the run's changes that still stand, then those pending.
func (w *Workspace) history(pending []checkpoint.Change) []checkpoint.Change {
	type interval struct{ from, through int }
	reverted := map[string][]interval{}
	for _, r := range w.ledger.reversals {
		for name, from := range r.Paths {
			reverted[name] = append(reverted[name], interval{from, r.Through})
		}
	}
	var standing []checkpoint.Change
	for _, change := range w.store.History() {
		if !slices.ContainsFunc(reverted[change.Path], func(i interval) bool { return i.from <= change.Checkpoint && change.Checkpoint <= i.through }) {
			standing = append(standing, change)
		}
	}
	for _, change := range pending {
		if change.Owner = w.ledger.owner(change); change.Owner != "" {
			standing = append(standing, change)
		}
	}
	return standing
}

// A trail is the run's changes to one path, oldest first. Changes that follow on
// from each other are joined, so somebody else was at work between any two.
type trail []checkpoint.Change

func (t trail) last() checkpoint.Change { return t[len(t)-1] }

func (t trail) extended(change checkpoint.Change) trail {
	if len(t) == 0 || !t.last().After.Same(change.Before) {
		return append(t, change)
	}
	t[len(t)-1].After = change.After
	return t
}

// net drops the changes that cancelled out.
func (t trail) net() trail {
	return slices.DeleteFunc(slices.Clone(t), func(c checkpoint.Change) bool { return c.Before.Same(c.After) })
}

// unseen reports whether a change is to an ignored path, which a run does not own.
func unseen(change checkpoint.Change) bool {
	return change.Before.Kind == checkpoint.Ignored || change.Before.Kind == checkpoint.Absent && change.After.Kind == checkpoint.Ignored
}

// trailsOf returns the net trail of each path, from the changes that pick accepts.
func trailsOf(history []checkpoint.Change, pick func(checkpoint.Change) bool) map[string]trail {
	trails := map[string]trail{}
	for _, change := range history {
		if !unseen(change) && pick(change) {
			trails[change.Path] = trails[change.Path].extended(change)
		}
	}
	for name, t := range trails {
		if trails[name] = t.net(); len(trails[name]) == 0 {
			delete(trails, name)
		}
	}
	return trails
}

func every(checkpoint.Change) bool { return true }

func madeBy(step string) func(checkpoint.Change) bool {
	return func(change checkpoint.Change) bool { return change.Owner == step }
}

func isFile(entry checkpoint.Entry) bool {
	return entry.HasContent() || entry.Kind == checkpoint.Unstored
}

// changedFiles returns the sorted paths, without those that were only ever folders.
func changedFiles(trails map[string]trail) []string {
	var names []string
	for name, t := range trails {
		if slices.ContainsFunc(t, func(c checkpoint.Change) bool { return isFile(c.Before) || isFile(c.After) }) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// leaves returns the sorted paths, without those that lie above another.
func leaves[V any](paths map[string]V) []string {
	remaining := maps.Clone(paths)
	for name := range paths {
		for _, folder := range checkpoint.Lineage(path.Dir(name)) {
			delete(remaining, folder)
		}
	}
	return slices.Sorted(maps.Keys(remaining))
}

func (w *Workspace) runChanges() RunChanges {
	run := RunChanges{Files: changedFiles(trailsOf(w.history(nil), every))}
	for _, name := range run.Files {
		if w.existingTest(name) || guards.IsRunnerFile(name) {
			run.Tests = append(run.Tests, name)
		}
	}
	return run
}

// uncovered lists the paths of the picked changes that cannot be restored.
func uncovered(history []checkpoint.Change, pick func(checkpoint.Change) bool) []string {
	names := map[string]bool{}
	for _, change := range history {
		if unseen(change) && pick(change) {
			names[label(change.Path, change.Before.Mode.IsDir() || change.After.Mode.IsDir())] = true
		}
	}
	for name, t := range trailsOf(history, pick) {
		if !t[0].Before.Covered() {
			names[name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// notCovered lists what a step changed that cannot be restored. Checkpoints do
// not look inside ignored folders, so any command may have changed those.
func (w *Workspace) notCovered(step string, history []checkpoint.Change) []string {
	const limit = 50
	names := uncovered(history, madeBy(step))
	var folders []string
	if w.ledger.commanded[step] {
		for name, entry := range w.store.Entries() {
			if entry.Kind != checkpoint.Ignored || !entry.Mode.IsDir() {
				continue
			}
			if _, listed := slices.BinarySearch(names, label(name, true)); !listed {
				folders = append(folders, label(name, true))
			}
		}
	}
	slices.Sort(folders)
	names = append(names, folders...)
	return names[:min(len(names), limit)]
}

func label(name string, folder bool) string {
	if folder {
		return name + "/"
	}
	return name
}

// ChangedFiles lists what the run has changed, as of its latest checkpoint.
func (w *Workspace) ChangedFiles() ([]string, error) {
	return w.holding(func() ([]string, error) { return w.runChanges().Files, nil })
}

// HasCheckpoints is false until a step that can change files begins, and if the store was removed.
func (w *Workspace) HasCheckpoints() (bool, error) {
	return w.holding(func() (bool, error) { return w.store.Number() > 0, nil })
}
