package checkpoint

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// Below both of these, copying a tree is faster than looking for a lender.
const (
	smallTreeFiles = 200
	smallTreeBytes = 1 << 20
)

// A lender spares a first checkpoint the copying of content that git or the
// previous run already stores. Their files are hard-linked into the run's
// folder, so neither `git gc` nor forgetting a run can take the content away.
// A nil lender lends nothing.
type lender struct {
	repository *repository
	trustIndex bool
	packs      []*lentPack
	loose      func(ID, *Entry) bool
	previous   func() map[string]Entry
}

type lentPack struct {
	*pack
	name string
	link func() bool // links it on first use
}

func (s *Store) findLender(sightings []sighting) *lender {
	var size int64
	for _, seen := range sightings {
		if seen.Entry.Kind == File {
			size += seen.Entry.Stamp.Size
		}
	}
	if len(sightings) < smallTreeFiles && size < smallTreeBytes {
		return nil
	}
	l := &lender{repository: s.repository(), previous: sync.OnceValue(s.previousRun)}
	if l.repository.top == "" {
		return l
	}
	l.trustIndex = !l.repository.filters(s.Root, sightings)
	objects := filepath.Join(l.repository.common, "objects")
	l.loose = func(id ID, entry *Entry) bool { return s.lendLoose(objects, id, entry) }
	dir := filepath.Join(objects, "pack")
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		source := filepath.Join(dir, file.Name())
		if !strings.HasSuffix(source, ".pack") || !file.Type().IsRegular() {
			continue
		}
		if p, err := openPack(source); err == nil {
			link := func() bool { return s.link(source) && s.link(packIndexName(source)) }
			l.packs = append(l.packs, &lentPack{p, file.Name(), sync.OnceValue(link)})
		}
	}
	return l
}

// link gives a file a second name in the run's folder. It fails across file systems.
func (s *Store) link(source string) bool {
	target := filepath.Join(s.Dir, filepath.Base(source))
	_ = os.Remove(target) // left by a first checkpoint that was killed
	return os.Link(source, target) == nil
}

// previousRun links and returns what the latest other run stored itself.
func (s *Store) previousRun() map[string]Entry {
	var dir string
	var latest time.Time
	runs, _ := os.ReadDir(filepath.Dir(s.Dir))
	for _, run := range runs {
		candidate := filepath.Join(filepath.Dir(s.Dir), run.Name())
		if info, err := os.Stat(filepath.Join(candidate, logName)); err == nil && candidate != s.Dir && info.ModTime().After(latest) {
			dir, latest = candidate, info.ModTime()
		}
	}
	if dir == "" {
		return nil
	}
	previous, err := Open(Config{Root: s.Root, Dir: dir})
	if err != nil {
		return nil
	}
	used := map[string]int64{}
	for _, entry := range previous.head {
		if strings.HasSuffix(entry.Pack, blobSuffix) && entry.Pack != s.blobs.name {
			used[entry.Pack] += sizeField + entry.Stamp.Size
		}
	}
	for name, size := range used {
		// A file that is mostly out of date is let go, so that its space comes back.
		file := filepath.Join(dir, name)
		if info, err := os.Stat(file); err != nil || size < info.Size()/2 || !s.link(file) {
			delete(used, name)
		}
	}
	for name, entry := range previous.head {
		if used[entry.Pack] == 0 {
			delete(previous.head, name)
		}
	}
	return previous.head
}

// byStamp completes an entry without reading the file, if a lender knows its stamp.
func (l *lender) byStamp(name string, entry *Entry) bool {
	if l == nil {
		return false
	}
	if id, ok := l.repository.vouches(name, entry.Stamp); ok && l.trustIndex {
		if p, offset := l.find(id); p != nil {
			// Where git converted line endings, its blob has another size.
			if size, err := p.size(offset); err == nil && size == entry.Stamp.Size {
				entry.ID, entry.Pack, entry.Offset = id, p.name, offset
				return true
			}
		} else if l.loose(id, entry) {
			return true
		}
	}
	known, ok := l.previous()[name]
	if ok = ok && known.current(*entry); ok {
		*entry = known
	}
	return ok
}

// byID gives an entry the place where git stores the very same bytes.
func (l *lender) byID(entry *Entry) bool {
	if l == nil {
		return false
	}
	p, offset := l.find(entry.ID)
	if p != nil {
		entry.Pack, entry.Offset = p.name, offset
	}
	return p != nil
}

func (l *lender) find(id ID) (*lentPack, int64) {
	for _, p := range l.packs {
		if offset, ok := findInIndex(p.index(), id); ok && p.link() {
			return p, offset
		}
	}
	return nil, 0
}

func (l *lender) close() {
	if l != nil {
		for _, p := range l.packs {
			_ = p.data.Close() // only read
		}
	}
}
