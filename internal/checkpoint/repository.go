package checkpoint

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/orbit/orbit/internal/ignore"
)

// A repository is what the git repository around the tree can tell. It is only
// ever read, and what cannot be understood is treated as missing.
type repository struct {
	top    string // of the working tree; empty if there is no repository
	prefix string // from there to the root, with a final slash
	common string // the folder with the objects
	index  map[string]indexEntry
	// indexTime is when the index was written. A file changed as late as that may
	// have changed again after git read it.
	indexTime int64
	folders   func() map[string]bool

	mu   sync.Mutex
	kept []string
}

// indexEntry is a file's content and stamp as git last saw them.
type indexEntry struct {
	id                ID
	modified, changed int64
	inode, size       uint32
}

func findRepository(root string) *repository {
	r := &repository{}
	r.folders = sync.OnceValue(r.trackedFolders)
	for top := root; ; top = filepath.Dir(top) {
		if dir := gitDir(top); dir != "" {
			r.top, r.common = top, dir
			if top != root {
				r.prefix = filepath.ToSlash(strings.TrimLeft(root[len(top):], string(os.PathSeparator))) + "/"
			}
			if shared := readPointer(dir, "commondir", ""); shared != "" {
				r.common = shared
			}
			r.readIndex(filepath.Join(dir, "index"))
			return r
		}
		if top == filepath.Dir(top) {
			return r
		}
	}
}

// gitDir finds a working tree's git folder, also that of a worktree or submodule.
func gitDir(top string) string {
	dir := filepath.Join(top, ".git")
	if info, err := os.Stat(dir); err != nil {
		return ""
	} else if info.IsDir() {
		return dir
	}
	return readPointer(top, ".git", "gitdir: ")
}

func readPointer(dir, name, prefix string) string {
	data, err := readRegular(filepath.Join(dir, name), 8<<10)
	target, ok := strings.CutPrefix(strings.TrimSpace(string(data)), prefix)
	if err != nil || !ok {
		return ""
	}
	if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(dir, target)
}

func (r *repository) readIndex(file string) {
	// The time is taken first: an index replaced in between then counts as older.
	info, err := os.Stat(file)
	if err != nil {
		return
	}
	config, _ := readRegular(filepath.Join(r.common, "config"), 1<<20)
	if bytes.Contains(bytes.ToLower(config), []byte("objectformat = sha256")) {
		return
	}
	if data, err := readRegular(file, 1<<30); err == nil {
		r.index, r.indexTime = parseIndex(data, r.prefix), info.ModTime().UnixNano()
	}
}

// parseIndex reads the entries under prefix from versions 2 to 4 of git's index.
func parseIndex(data []byte, prefix string) map[string]indexEntry {
	const fixed, extendedFlag = 62, 0x40
	if len(data) < 12 || string(data[:4]) != "DIRC" {
		return nil
	}
	version, count := binary.BigEndian.Uint32(data[4:]), int64(binary.BigEndian.Uint32(data[8:]))
	if version < 2 || version > 4 || count > int64(len(data)/fixed) {
		return nil
	}
	entries := make(map[string]indexEntry, count)
	data, name := data[12:], ""
	for range count {
		if len(data) < fixed+2 {
			return nil
		}
		start, shared := fixed, ""
		if data[60]&extendedFlag != 0 {
			start += 2
		}
		if version == 4 { // a name is the one before, shortened and extended
			drop, n := offsetVarint(data[start:])
			if n == 0 || drop > int64(len(name)) {
				return nil
			}
			start, shared = start+n, name[:len(name)-int(drop)]
		}
		length := bytes.IndexByte(data[start:], 0)
		end := start + length + 1
		if version < 4 {
			end = (end + 7) &^ 7
		}
		if length < 0 || end > len(data) || len(shared)+length > 1<<12 {
			return nil
		}
		name = shared + string(data[start:start+length])
		if inside, ok := strings.CutPrefix(name, prefix); ok {
			field := func(i int) uint32 { return binary.BigEndian.Uint32(data[4*i:]) }
			clock := func(i int) int64 { return int64(field(i))*int64(time.Second) + int64(field(i+1)) }
			entries[inside] = indexEntry{id: ID(data[40:60]), changed: clock(0), modified: clock(2), inode: field(5), size: field(9)}
		}
		data = data[end:]
	}
	return entries
}

// vouches returns the ID that git has for a file whose stamp it still knows.
func (r *repository) vouches(name string, stamp Stamp) (ID, bool) {
	e, ok := r.index[name]
	return e.id, ok && e.changed == stamp.Changed && e.modified == stamp.Modified && e.inode == uint32(stamp.Inode) &&
		int64(e.size) == stamp.Size && stamp.Changed+Resolution(stamp.Changed) < r.indexTime
}

// tracks reports whether git tracks a path, or one below it, and remembers so:
// ignore rules do not apply to those.
func (r *repository) tracks(name string) bool {
	if _, ok := r.index[name]; !ok && !r.folders()[name] {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.kept = append(r.kept, name)
	return true
}

func (r *repository) keptPaths() []string {
	slices.Sort(r.kept)
	return slices.Compact(r.kept)
}

func (r *repository) trackedFolders() map[string]bool {
	folders := map[string]bool{}
	for name := range r.index {
		for end := strings.LastIndexByte(name, '/'); end > 0 && !folders[name[:end]]; end = strings.LastIndexByte(name[:end], '/') {
			folders[name[:end]] = true
		}
	}
	return folders
}

// outerRules returns the ignore files that reach into the tree from outside,
// weakest first. A repository that ignores the tree itself has no say in it.
func (r *repository) outerRules() []ignore.File {
	if r.top == "" {
		return nil
	}
	files := readIgnoreFile(filepath.Join(r.common, "info", "exclude"), r.prefix)
	if r.prefix == "" {
		return files
	}
	rules, parent := (*ignore.Rules)(nil), ""
	for _, file := range files {
		rules = rules.With("", ignore.File{Text: file.Text})
	}
	for _, folder := range Lineage(strings.TrimSuffix(r.prefix, "/")) {
		for _, file := range readIgnoreFile(filepath.Join(r.top, parent, ".gitignore"), r.prefix[len(parent):]) {
			files, rules = append(files, file), rules.With(parent, ignore.File{Text: file.Text})
		}
		if rules.Excludes(folder, true) {
			return nil
		}
		parent = folder + "/"
	}
	return files
}

// filters reports whether any attributes may make git store other bytes than a
// file has without changing its size.
func (r *repository) filters(root string, sightings []sighting) bool {
	files := []string{filepath.Join(r.common, "info", "attributes")}
	for dir := root; len(dir) > len(r.top); {
		dir = filepath.Dir(dir)
		files = append(files, filepath.Join(dir, ".gitattributes"))
	}
	for _, seen := range sightings {
		if strings.HasSuffix(seen.Path, ".gitattributes") {
			files = append(files, filepath.Join(root, seen.Path))
		}
	}
	return slices.ContainsFunc(files, func(file string) bool {
		data, _ := readRegular(file, DefaultMaxFile)
		return bytes.Contains(data, []byte("filter=")) || bytes.Contains(data, []byte("working-tree-encoding="))
	})
}
