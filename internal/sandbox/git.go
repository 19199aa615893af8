package sandbox

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/orbit/orbit/internal/text"
)

// repository is where git keeps the data of a working tree. Its paths are
// absolute.
type repository struct {
	entry string   // the .git folder, file or link
	dirs  []string // the git folder and, for a linked worktree, the shared one
	// owned is false if nothing but entry itself ties dirs to this tree. An
	// unpacked archive may hold a .git that points at anybody's folder.
	owned bool
}

// findRepository looks in dir and above it, as git does.
func findRepository(dir string) repository {
	for ; dir != ""; dir = filepath.Dir(dir) {
		if entry := filepath.Join(dir, ".git"); exists(entry) {
			return openRepository(entry)
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return repository{}
}

func openRepository(entry string) repository {
	repo, tree := repository{entry: entry}, filepath.Dir(entry)
	dir := resolve(entry)
	if target, ok := strings.CutPrefix(readPointer(entry), "gitdir: "); ok {
		dir = resolve(relativeTo(tree, target))
	}
	if dir == "" || !exists(filepath.Join(dir, "HEAD")) {
		return repo
	}
	repo.dirs = []string{dir}
	leadsTo := func(pointer, want string) bool { return pointer != "" && resolve(relativeTo(dir, pointer)) == want }
	shared := filepath.Dir(filepath.Dir(dir))
	switch {
	case within(dir, tree):
		repo.owned = true
	case leadsTo(readPointer(filepath.Join(dir, "commondir")), shared):
		repo.dirs = append(repo.dirs, shared)
		repo.owned = leadsTo(readPointer(filepath.Join(dir, "gitdir")), entry)
	default: // a submodule's config names its tree
		for line := range strings.Lines(readPointer(filepath.Join(dir, "config"))) {
			if target, ok := strings.CutPrefix(strings.TrimSpace(line), "worktree = "); ok {
				repo.owned = leadsTo(target, tree)
			}
		}
	}
	return repo
}

// readPointer returns the start of a regular file, or "".
func readPointer(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, 64<<10))
	return strings.TrimSpace(text.Decode(data))
}

// controls lists the paths, present or not, through which a writer could make
// the user's own git run a program.
func (r repository) controls() []string {
	var paths []string
	var visit func(dir string)
	visit = func(dir string) {
		if exists(filepath.Join(dir, "HEAD")) {
			paths = append(paths, joinAll(dir, []string{"hooks", "config", "config.worktree", "commondir"})...)
			for _, group := range joinAll(dir, []string{"modules", "worktrees"}) {
				visit(group)
			}
			return
		}
		entries, _ := os.ReadDir(dir) // a submodule's name may have several parts
		for _, entry := range entries {
			if entry.IsDir() {
				visit(filepath.Join(dir, entry.Name()))
			}
		}
	}
	if len(r.dirs) > 0 {
		visit(r.dirs[len(r.dirs)-1])
	}
	if info, err := os.Lstat(r.entry); err == nil && !info.IsDir() {
		paths = append(paths, r.entry)
	}
	return paths
}
