// Package checkpoint records the states of a folder tree, byte for byte, and
// restores paths to them.
//
// A checkpoint is the difference from the one before, found by comparing each
// file's stamp with the recorded one. Content is appended to one file a run, or
// borrowed through hard links from the packs of the user's repository and from
// the previous run. No program is started and no .git is written.
// docs/checkpoints.md describes the stored format.
package checkpoint

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/orbit/orbit/internal/ignore"
)

// Default limits. What lies beyond them is Unstored.
const (
	DefaultMaxFile  = 32 << 20
	DefaultMaxTotal = 2 << 30
)

// Config says what to record and where.
type Config struct {
	// Root is the tree, as an absolute path without links.
	Root string
	// Dir holds one run's checkpoints. Its siblings hold those of other runs on
	// the same tree, and any of them may be removed at any time.
	Dir string
	// Keep picks ignored paths that are covered all the same. It may be nil.
	Keep func(path string) bool
	// Notice picks the file names for Landmarks.Noticed. It may be nil.
	Notice func(name string) bool
	// MaxFile and MaxTotal bound the bytes of one file and of all that a run stores.
	MaxFile, MaxTotal int64
}

// A Store is the checkpoints of one run. Paths are relative to the root, with
// slashes. It is not safe for concurrent use. Any number of processes may read
// a store, but only one may take checkpoints.
type Store struct {
	Config
	log        logFile
	blobs      blobFile
	repository func() *repository

	number   int
	walked   int64 // when the last recorded walk began
	head     map[string]Entry
	origin   map[string]Entry // the first state of each path that has changed
	history  []Change
	rules    map[string][]ignore.File
	pinned   map[string]bool
	marks    Landmarks
	walkTime time.Duration
	unsynced bool
}

// Open loads a run's checkpoints, if it has any. It writes nothing.
func Open(config Config) (*Store, error) {
	config.MaxFile, config.MaxTotal = cmp.Or(config.MaxFile, DefaultMaxFile), cmp.Or(config.MaxTotal, DefaultMaxTotal)
	s := &Store{
		Config: config, origin: map[string]Entry{}, pinned: map[string]bool{},
		log:        logFile{path: filepath.Join(config.Dir, logName)},
		blobs:      blobFile{dir: config.Dir, name: filepath.Base(config.Dir) + blobSuffix, offsets: map[ID]int64{}},
		repository: sync.OnceValue(func() *repository { return findRepository(config.Root) }),
	}
	if err := s.log.read(s.apply); err != nil {
		return nil, fmt.Errorf("read checkpoints: %w", err)
	}
	return s, nil
}

// Close releases the store's files.
func (s *Store) Close() error { return errors.Join(s.log.close(), s.blobs.close()) }

// Sync makes the user's own work, as last recorded, survive a power cut. It
// costs nothing while every change since the last call had an owner.
func (s *Store) Sync() error {
	if !s.unsynced {
		return nil
	}
	if err := errors.Join(s.blobs.sync(), s.log.sync()); err != nil {
		return fmt.Errorf("sync checkpoints: %w", err)
	}
	s.unsynced = false
	return nil
}

func (s *Store) apply(r *record) {
	if s.number == 0 {
		s.head, s.rules = make(map[string]Entry, len(r.Seen)), r.Rules
	}
	if s.number == 0 || len(r.Changes) > 0 {
		s.number++
	}
	s.walked = max(s.walked, r.Walked)
	for _, name := range r.Pinned {
		s.pinned[name] = true
	}
	for _, seen := range r.Seen {
		s.set(seen.Path, seen.Entry)
	}
	for _, change := range r.Changes {
		if _, ok := s.origin[change.Path]; !ok {
			s.origin[change.Path] = change.Before
		}
		if change.Owner != "" {
			s.history = append(s.history, change)
		}
		s.set(change.Path, change.After)
	}
}

func (s *Store) set(name string, entry Entry) {
	if entry.Kind == Absent {
		delete(s.head, name)
		return
	}
	s.head[name] = entry
	if entry.Pack == s.blobs.name {
		s.blobs.offsets[entry.ID] = entry.Offset
	}
}

// Number counts the checkpoints so far. It rises only when something changed.
func (s *Store) Number() int { return s.number }

// Entry returns a path's state at the last checkpoint.
func (s *Store) Entry(name string) Entry { return s.head[name] }

// Entries yields every path at the last checkpoint, in no order.
func (s *Store) Entries() iter.Seq2[string, Entry] { return maps.All(s.head) }

// Original returns a path's state at the first checkpoint that saw it.
func (s *Store) Original(name string) Entry {
	if entry, ok := s.origin[name]; ok {
		return entry
	}
	return s.head[name]
}

// History returns the changes that have an owner, oldest first.
func (s *Store) History() []Change { return slices.Clip(s.history) }

// Landmarks returns those of this process's last Take.
func (s *Store) Landmarks() Landmarks { return s.marks }

// Survey returns those of the tree as it is now, and records nothing.
func (s *Store) Survey() (Landmarks, error) {
	v, err := s.walk()
	if err != nil {
		return Landmarks{}, fmt.Errorf("read the tree: %w", err)
	}
	return v.marks, nil
}

// Len is the number of paths in the last checkpoint.
func (s *Store) Len() int { return len(s.head) }

// WalkTime is how long this process last took to look at the whole tree.
func (s *Store) WalkTime() time.Duration { return s.walkTime }

// LastChange returns when any path that is not ignored last changed.
func (s *Store) LastChange() (time.Time, error) {
	v, err := s.walk()
	if err != nil {
		return time.Time{}, err
	}
	return time.Unix(0, v.latest), nil
}

// Digest identifies the tree as it is now, ignored paths aside.
func (s *Store) Digest() (string, error) {
	pending, err := s.Pending()
	if err != nil {
		return "", err
	}
	// Entries are combined by exclusive or, so they need no sorting.
	var digest [sha256.Size]byte
	var line []byte
	toggle := func(name string, entry Entry) {
		if entry.Kind == Absent || entry.Kind == Ignored {
			return
		}
		line = binary.BigEndian.AppendUint32(append(line[:0], entry.ID[:]...), uint32(entry.Mode))
		if entry.Kind == Unstored {
			line = fmt.Append(line, entry.Stamp)
		}
		for i, b := range sha256.Sum256(append(line, name...)) {
			digest[i] ^= b
		}
	}
	for name, entry := range s.head {
		toggle(name, entry)
	}
	for _, change := range pending {
		toggle(change.Path, change.Before)
		toggle(change.Path, change.After)
	}
	return hex.EncodeToString(digest[:16]), nil
}

func (s *Store) abs(name string) string {
	return s.Root + string(os.PathSeparator) + filepath.FromSlash(name)
}
