package checkpoint

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// An Owner names whoever made a change, or returns "" for somebody unknown.
type Owner func(Change) string

// Take records the whole tree and returns what changed since the last
// checkpoint, sorted by path. The first checkpoint freezes the ignore rules and
// has no changes.
func (s *Store) Take(owner Owner) ([]Change, error) {
	first := s.number == 0
	if first {
		if err := os.MkdirAll(s.Dir, 0o700); err != nil {
			return nil, fmt.Errorf("checkpoint: %w", err)
		}
		go s.repository() // reads the index while the walk runs
	}
	v, err := s.walk()
	if err != nil {
		return nil, fmt.Errorf("checkpoint: %w", err)
	}
	s.marks = v.marks
	r := &record{Walked: v.started, Rules: v.rules}
	keep := keeper{Store: s, write: true}
	if first {
		keep.lender = s.findLender(v.sightings)
		defer keep.lender.close()
	}
	if err := keep.fill(v.sightings, v.started); err != nil {
		return nil, err
	}
	if first {
		r.Seen, r.Pinned = v.sightings, s.repository().keptPaths()
	} else {
		r.Changes, r.Seen = s.compare(v.sightings, v.vanished())
	}
	return r.Changes, s.commit(r, owner)
}

// Pending returns what Take would, without owners, and writes nothing.
func (s *Store) Pending() ([]Change, error) {
	v, err := s.walk()
	if err != nil {
		return nil, fmt.Errorf("read the tree: %w", err)
	}
	if err := (keeper{Store: s}).fill(v.sightings, v.started); err != nil {
		return nil, err
	}
	changes, _ := s.compare(v.sightings, v.vanished())
	return changes, nil
}

// Cover records only these paths and the folders above them, at a cost that
// does not depend on the size of the tree. Ignored ones are covered from now on.
func (s *Store) Cover(owner Owner, names ...string) error {
	if s.number == 0 {
		if _, err := s.Take(owner); err != nil {
			return err
		}
	}
	started := time.Now().UnixNano()
	r := &record{}
	var sightings []sighting
	var missing []string
	entries := map[string]Entry{}
	for _, target := range names {
		for _, name := range Lineage(target) {
			if _, done := entries[name]; done {
				continue
			}
			var entry Entry
			// What lies behind a link is not at this path.
			if parent := path.Dir(name); parent == "." || entries[parent].Kind == Folder {
				info, err := os.Lstat(s.abs(name))
				if err == nil {
					entry = describe(info)
				} else if !gone(err) {
					return fmt.Errorf("checkpoint: %w", err)
				}
			}
			entries[name] = entry
			if !s.keeps(name) && s.ignored(name, name != target || entry.Kind == Folder) {
				r.Pinned = append(r.Pinned, name)
			}
			if known := s.head[name]; entry.Kind == Absent && known.Kind != Absent {
				missing = append(missing, name)
			} else if entry.Kind != Absent && !known.current(entry) {
				sightings = append(sightings, sighting{name, entry})
			}
		}
	}
	if err := (keeper{Store: s, write: true}).fill(sightings, started); err != nil {
		return err
	}
	// Coming into view is not a change.
	var unveiled []sighting
	sightings = slices.DeleteFunc(sightings, func(seen sighting) bool {
		pinned := slices.Contains(r.Pinned, seen.Path)
		if pinned {
			unveiled, s.unsynced = append(unveiled, seen), true
		}
		return pinned
	})
	r.Changes, r.Seen = s.compare(sightings, missing)
	r.Seen = append(r.Seen, unveiled...)
	return s.commit(r, owner)
}

func (s *Store) commit(r *record, owner Owner) error {
	if s.number > 0 && len(r.Changes)+len(r.Seen)+len(r.Pinned) == 0 {
		s.walked = max(s.walked, r.Walked)
		return nil
	}
	s.unsynced = s.unsynced || s.number == 0
	for i := range r.Changes {
		change := &r.Changes[i]
		change.Checkpoint, change.Owner = s.number+1, owner(*change)
		s.unsynced = s.unsynced || change.Owner == "" && change.After.HasContent()
	}
	if err := s.log.append(r); err != nil {
		return fmt.Errorf("checkpoint: %w", err)
	}
	s.apply(r)
	return nil
}

// compare splits sightings into real changes and mere new stamps.
func (s *Store) compare(sightings []sighting, missing []string) (changes []Change, restamped []sighting) {
	for _, name := range missing {
		sightings = append(sightings, sighting{Path: name})
	}
	// What moves with its folder keeps its stamp, and with it an older time.
	recorded := map[Stamp]bool{}
	for _, seen := range sightings {
		if stamp := s.head[seen.Path].Stamp; stamp != seen.Entry.Stamp {
			recorded[stamp] = true
		}
	}
	fresh := func(stamp Stamp) bool { return !recorded[stamp] && stamp.changedSince(s.walked) }
	folders := map[string]Stamp{}
	for _, seen := range sightings {
		before := s.head[seen.Path]
		if before.Same(seen.Entry) {
			if before != seen.Entry {
				restamped = append(restamped, seen)
			}
			continue
		}
		change := Change{Path: seen.Path, Before: before, After: seen.Entry, At: seen.Entry.Stamp.Changed}
		// A folder's own time moves with every entry that it gains or loses.
		change.Indirect = seen.Entry.Kind == Folder
		if !fresh(seen.Entry.Stamp) {
			change.At, change.Indirect = s.folderTime(seen.Path, fresh, folders), true
		}
		changes = append(changes, change)
	}
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Compare(a.Path, b.Path) })
	return changes, restamped
}

// folderTime returns the time of the nearest folder above a path that has
// changed since the last walk.
func (s *Store) folderTime(name string, fresh func(Stamp) bool, cache map[string]Stamp) int64 {
	for {
		name = path.Dir(name)
		stamp, ok := cache[name]
		if !ok {
			if info, err := os.Lstat(s.abs(name)); err == nil && info.IsDir() {
				stamp = StampOf(info)
			}
			cache[name] = stamp
		}
		if name == "." || fresh(stamp) {
			return stamp.Changed
		}
	}
}

// A keeper gives sightings their content's name and, if it writes, a place.
type keeper struct {
	*Store
	write  bool
	lender *lender
}

func (k keeper) fill(sightings []sighting, started int64) error {
	var next atomic.Int64
	work := func() error {
		for i := next.Add(1) - 1; i < int64(len(sightings)); i = next.Add(1) - 1 {
			entry := &sightings[i].Entry
			if !entry.HasContent() {
				continue
			}
			if err := k.keep(sightings[i].Path, entry); err != nil {
				return fmt.Errorf("checkpoint %s: %w", sightings[i].Path, err)
			}
			entry.Racy = entry.HasContent() && entry.Stamp.changedSince(started)
		}
		return nil
	}
	var helpers errgroup.Group
	for range min(runtime.GOMAXPROCS(0)-1, 7, len(sightings)/32) {
		helpers.Go(work)
	}
	if err := cmp.Or(work(), helpers.Wait()); err != nil || !k.write {
		return err
	}
	if err := k.blobs.flush(); err != nil {
		return fmt.Errorf("checkpoint: %w", err)
	}
	return nil
}

func (k keeper) keep(name string, entry *Entry) error {
	if k.lender.byStamp(name, entry) {
		return nil
	}
	if entry.Stamp.Size > k.MaxFile {
		entry.Kind = Unstored
		return nil
	}
	content, err := k.readLive(name, *entry)
	if gone(err) {
		*entry = Entry{}
		return nil
	} else if err != nil {
		entry.Kind = Unstored
		return nil
	}
	entry.ID = identify(content)
	if known := k.head[name]; known.ID == entry.ID {
		entry.Pack, entry.Offset = known.Pack, known.Offset
		return nil
	}
	if !k.write || k.lender.byID(entry) {
		return nil
	}
	limit := k.MaxTotal
	if entry.Stamp.Size > k.MaxFile/32 {
		limit -= limit / 4 // data and binaries must leave room for source
	}
	return k.blobs.put(entry, content, limit)
}
