package checkpoint

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/orbit/orbit/internal/durable"
	"github.com/orbit/orbit/internal/ignore"
)

// A sighting is a path that is new, or whose stamp is not the recorded one.
type sighting struct {
	Path  string
	Entry Entry
}

// A survey is what one walk found. It reads no file but the ignore rules.
type survey struct {
	store   *Store
	started int64
	workers errgroup.Group

	mu         sync.Mutex
	sighted    [][]sighting // by folder, until the walk ends
	sightings  []sighting
	present    [][]string // by folder, the paths that the last checkpoint knows too
	unreadable []string
	rules      map[string][]ignore.File // set only while the first walk freezes them
	marks      Landmarks
	latest     int64
}

// Landmarks are the paths that a walk noticed for others.
type Landmarks struct {
	// Repositories holds every .git below the top, whether folder or file.
	Repositories []string
	// Noticed holds the files whose names Config.Notice picked, ignored or not.
	Noticed []string
	// Litter holds temporary files of a write that was killed or is in flight.
	Litter []string
}

func (s *Store) walk() (*survey, error) {
	v := &survey{store: s, started: time.Now().UnixNano()}
	v.workers.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	if s.number == 0 {
		v.rules = map[string][]ignore.File{"": s.repository().outerRules()}
	}
	top, err := os.Lstat(s.Root)
	if err != nil {
		return nil, err
	}
	v.latest = StampOf(top).Changed
	err = errors.Join(v.visit("", builtins(), false), v.workers.Wait())
	v.sightings, v.sighted = slices.Concat(v.sighted...), nil
	s.walkTime = time.Since(time.Unix(0, v.started))
	return v, err
}

// builtinRules keep installed packages and interpreter caches out, also in a
// project with no .gitignore. A project's own rules can negate them.
const builtinRules = "node_modules/\n.venv/\n__pycache__/\n.pytest_cache/\n.mypy_cache/\n.ruff_cache/\n"

var builtins = sync.OnceValue(func() *ignore.Rules { return (*ignore.Rules)(nil).With("", ignore.File{Text: builtinRules}) })

// visit lists one folder, named with a final slash. An ignored folder is
// entered only for the pinned paths in it.
func (v *survey) visit(folder string, rules *ignore.Rules, ignored bool) error {
	s := v.store
	infos, err := list(s.abs(folder))
	switch {
	case err == nil:
	case folder != "" && (errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENAMETOOLONG)):
		v.note(&v.unreadable, folder)
		return nil
	case folder != "" && gone(err):
		return nil
	default:
		return err
	}
	rules = rules.With(folder, v.rulesOf(folder, infos)...)

	var sightings []sighting
	if s.number == 0 {
		sightings = make([]sighting, 0, len(infos))
	}
	var latest int64
	present := make([]string, 0, len(infos))
	for _, info := range infos {
		name := folder + info.Name()
		if v.setAside(name, info) {
			continue
		}
		entry := describe(info)
		excluded := ignored || rules.Excludes(name, info.IsDir())
		if excluded && !s.keeps(name) {
			entry.Kind = Ignored
			if info.IsDir() {
				v.glance(name + "/")
			}
		} else {
			latest = max(latest, entry.Stamp.Changed)
		}
		known, ok := s.head[name]
		if ok {
			present = append(present, name)
		}
		if !known.current(entry) {
			sightings = append(sightings, sighting{name, entry})
		}
		if entry.Kind == Folder {
			enter := func() error { return v.visit(name+"/", rules, excluded) }
			if !v.workers.TryGo(enter) {
				if err := enter(); err != nil {
					return err
				}
			}
		}
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.sighted, v.present, v.latest = append(v.sighted, sightings), append(v.present, present), max(v.latest, latest)
	return nil
}

// glance notes the landmarks at the top of an ignored folder, which may be huge.
func (v *survey) glance(folder string) {
	const mostNames = 256
	s := v.store
	if _, err := os.Lstat(s.abs(folder + ".git")); err == nil {
		v.note(&v.marks.Repositories, folder+".git")
	}
	dir, err := openFolder(s.abs(folder))
	if err != nil {
		return
	}
	defer dir.Close()
	entries, _ := dir.ReadDir(mostNames)
	for _, entry := range entries {
		if !entry.IsDir() && s.Notice != nil && s.Notice(entry.Name()) {
			v.note(&v.marks.Noticed, folder+entry.Name())
		}
	}
}

// current reports whether the recorded entry still stands for what was seen.
func (e Entry) current(seen Entry) bool {
	return !e.Racy && e.Stamp == seen.Stamp && e.Mode == seen.Mode && (e.Kind == Ignored) == (seen.Kind == Ignored)
}

// setAside notes landmarks, and reports whether the path is no part of the tree.
func (v *survey) setAside(name string, info fs.FileInfo) bool {
	base := info.Name()
	switch {
	case name == ".cx" || name == ".git":
		return true
	case base == ".git":
		v.note(&v.marks.Repositories, name)
		return true
	case info.IsDir():
	case durable.IsTempName(base):
		v.note(&v.marks.Litter, name)
		return true
	case v.store.Notice != nil && v.store.Notice(base):
		v.note(&v.marks.Noticed, name)
	}
	return false
}

func (v *survey) note(list *[]string, name string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	*list = append(*list, name)
}

// rulesOf returns the frozen rules of a folder. The first walk reads them.
func (v *survey) rulesOf(folder string, infos []fs.FileInfo) []ignore.File {
	if v.rules == nil {
		return v.store.rules[folder]
	}
	var found []ignore.File
	for _, info := range infos {
		switch info.Name() {
		case ".gitignore":
			found = append(found, readIgnoreFile(v.store.abs(folder+".gitignore"), "")...)
		case "Cargo.toml", "pom.xml": // elsewhere, target may well be source
			found = slices.Insert(found, 0, ignore.File{Text: "/target/"})
		}
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if found != nil {
		v.rules[folder] = append(v.rules[folder], found...)
	}
	return v.rules[folder]
}

// readIgnoreFile returns nothing for a file that cannot be used, so more is covered.
func readIgnoreFile(file, above string) []ignore.File {
	data, err := readRegular(file, ignore.MaxFile)
	if err != nil {
		return nil
	}
	return []ignore.File{{Text: string(data), Above: above}}
}

// vanished returns the recorded paths that the walk did not meet.
func (v *survey) vanished() []string {
	count := 0
	for _, names := range v.present {
		count += len(names)
	}
	if count == len(v.store.head) {
		return nil
	}
	met := make(map[string]bool, count)
	for _, names := range v.present {
		for _, name := range names {
			met[name] = true
		}
	}
	var missing []string
next:
	for name := range v.store.head {
		if met[name] {
			continue
		}
		for _, folder := range v.unreadable {
			if strings.HasPrefix(name, folder) {
				continue next
			}
		}
		missing = append(missing, name)
	}
	return missing
}

// openFolder does not wait on a pipe that has taken the folder's place.
func openFolder(name string) (*os.File, error) {
	return os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func list(folder string) ([]fs.FileInfo, error) {
	dir, err := openFolder(folder)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdir(-1)
}

func gone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Lineage returns the folders above a path, outermost first, and then the path.
func Lineage(name string) []string {
	if parent := path.Dir(name); parent != "." && parent != name {
		return append(Lineage(parent), name)
	}
	return []string{name}
}

// ignored reports whether the frozen rules exclude a file or a folder above it.
func (s *Store) ignored(name string, folder bool) bool {
	rules, parent := builtins(), ""
	for _, step := range Lineage(name) {
		rules = rules.With(parent, s.rules[parent]...)
		if rules.Excludes(step, folder || step != name) {
			return true
		}
		parent = step + "/"
	}
	return false
}

// keeps reports whether a path is covered although the rules exclude it.
func (s *Store) keeps(name string) bool {
	if s.pinned[name] || s.Keep != nil && s.Keep(name) {
		return true
	}
	return s.number == 0 && s.repository().tracks(name)
}
