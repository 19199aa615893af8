package workspace

import (
	"fmt"
	"path"
	"slices"

	"github.com/orbit/orbit/internal/checkpoint"
)

// A move is what renaming a path, once or more, leaves in the history.
type move struct {
	left     checkpoint.Change
	arrivals []checkpoint.Change
}

// movesIn finds the paths that were there before these changes, vanished, and
// appeared elsewhere. An inode alone could have been freed and used again.
func movesIn(history []checkpoint.Change) (moves []move) {
	identity := func(entry checkpoint.Entry) checkpoint.Stamp {
		entry.Stamp.Changed = 0 // a rename moves it on
		return entry.Stamp
	}
	arrivals, made := map[checkpoint.Stamp][]checkpoint.Change{}, map[string]bool{}
	for _, change := range history {
		if key := identity(change.After); change.Before.Kind == checkpoint.Absent && key.Inode != 0 {
			arrivals[key] = append(arrivals[key], change)
		}
	}
	for _, change := range history {
		made[change.Path] = made[change.Path] || change.Before.Kind == checkpoint.Absent
		if found := arrivals[identity(change.Before)]; found != nil && change.After.Kind == checkpoint.Absent && !made[change.Path] {
			moves = append(moves, move{change, found})
		}
	}
	return moves
}

// moveBack returns what these changes renamed and no checkpoint could restore:
// ignored paths, large files, and the .git of a renamed folder. The tree must be
// settled, and is so afterwards.
func (w *Workspace) moveBack(history []checkpoint.Change) error {
	r := reversal{Paths: map[string]int{}, Through: w.store.Number()}
	changed := false
	for _, m := range movesIn(history) {
		arrived := m.arrivals[len(m.arrivals)-1]
		from, to := arrived.Path, m.left.Path
		repository := slices.Contains(w.store.Landmarks().Repositories, path.Join(from, ".git"))
		switch {
		case w.store.Entry(from).Stamp.Inode != arrived.After.Stamp.Inode:
			continue
		case m.left.Before.Covered() && repository:
			from, to = path.Join(from, ".git"), path.Join(to, ".git")
		case m.left.Before.Covered():
			continue
		}
		moved, err := w.store.Move(from, to)
		if err != nil {
			return fmt.Errorf("move %s back to %s: %w", from, to, err)
		}
		if changed = changed || moved; !moved || m.left.Before.Covered() {
			continue
		}
		r.Paths[to] = m.left.Checkpoint
		for _, stop := range m.arrivals {
			if stop.After.Kind == checkpoint.Ignored { // the others are undone like any path
				r.Paths[stop.Path] = stop.Checkpoint
			}
		}
	}
	if !changed {
		return nil
	}
	if err := w.settle(); err != nil {
		return err
	}
	return w.ledger.append(event{Revert: &r})
}
