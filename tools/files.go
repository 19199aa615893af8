package tools

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/internal/sandbox"
	"github.com/orbit/orbit/tools/internal/search"
)

// files decides which paths the file tools may open. Its rules look at the real
// path; opening that through an os.Root means that a link swapped in afterwards
// still leads nowhere outside.
type files struct {
	config Config
	dir    string // the workspace's real path
	root   *os.Root

	hidden, libraries func() []string
	ripgrep           func() string
}

func openFiles(config Config) (*files, error) {
	dir, err := filepath.Abs(config.Root)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, err
	}
	f := &files{config: config, dir: dir}
	f.hidden = sync.OnceValue(func() []string {
		paths := slices.Clone(config.Hidden)
		if home, err := os.UserHomeDir(); err == nil {
			paths = append(paths, sandbox.CredentialPaths(home)...)
		}
		// A workspace kept inside a hidden folder is still the workspace.
		return slices.DeleteFunc(realPaths(paths), func(path string) bool { return contains(path, dir) })
	})
	f.libraries = sync.OnceValue(func() []string { return realPaths(libraryFolders(dir)) })
	f.ripgrep = sync.OnceValue(func() string {
		program, _ := guards.FindProgram("rg", dir) // search works without it
		return program
	})
	f.root, err = os.OpenRoot(dir)
	return f, err
}

// A place is a real path, split at the folder that confines it.
type place struct {
	root *os.Root
	rel  string // with slashes
	own  bool   // root is the workspace
}

func (p place) abs() string { return filepath.Join(p.root.Name(), p.rel) }

// show names a file under the place's root as the model should name it.
func (p place) show(rel string) string {
	if p.own {
		return rel
	}
	return filepath.Join(p.root.Name(), rel)
}

func (p place) close() {
	if !p.own {
		p.root.Close()
	}
}

// resolve returns the real path of a name that a model gave.
func (f *files) resolve(name string) (string, error) {
	path := name
	if rest, found := strings.CutPrefix(name, "~/"); found {
		if home, err := os.UserHomeDir(); err == nil {
			path = filepath.Join(home, rest)
		}
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(f.dir, path)
	}
	path, err := realPath(filepath.Clean(path))
	if err != nil {
		return "", pathError(name, err)
	}
	if f.isHidden(path) {
		return "", fmt.Errorf("%s holds credentials or Orbit's own settings, and no tool opens it", name)
	}
	return path, nil
}

func (f *files) isHidden(path string) bool {
	return slices.ContainsFunc(f.hidden(), func(hidden string) bool { return contains(hidden, path) })
}

// inWorkspace locates a name that must lie in the workspace.
func (f *files) inWorkspace(name string) (place, error) {
	path, err := f.resolve(name)
	if err != nil {
		return place{}, err
	}
	if !contains(f.dir, path) {
		return place{}, fmt.Errorf("%s is outside the workspace, or leads there through a link; use a path inside it", name)
	}
	return place{f.root, below(f.dir, path), true}, nil
}

// readable locates a name in the workspace or in a library folder. The caller
// closes the place.
func (f *files) readable(name string) (place, error) {
	path, err := f.resolve(name)
	if err != nil {
		return place{}, err
	}
	if contains(f.dir, path) {
		return place{f.root, below(f.dir, path), true}, nil
	}
	folder := libraryOf(path, f.libraries())
	if folder == "" {
		return place{}, fmt.Errorf("%s is outside the workspace and is no toolchain or dependency folder; use a path relative to the workspace", name)
	}
	root, err := os.OpenRoot(folder)
	if err != nil {
		return place{}, pathError(name, err)
	}
	return place{root, below(folder, path), false}, nil
}

// open opens a regular file whose content is going to the model.
func (f *files) open(name string) (*os.File, error) {
	at, err := f.readable(name)
	if err != nil {
		return nil, err
	}
	defer at.close()
	file, err := search.OpenRegular(at.root, at.rel)
	if err != nil {
		return nil, pathError(name, err)
	}
	if guards.SecretFile(name) || guards.SecretFile(at.rel) {
		f.announceSecret(at.abs())
	}
	return file, nil
}

func (f *files) announceSecret(path string) {
	if f.config.OnSecretFile != nil {
		f.config.OnSecretFile(path)
	}
}

// pathError words a failure with the model's own name for the path.
func pathError(name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf(`%s: %w; to see what does, call glob with the pattern "**" and no path`, name, fs.ErrNotExist)
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("%s: %w", cmp.Or(name, "."), err)
}

// realPath resolves every link in a clean absolute path, whose end need not
// exist. A dangling link resolves to where a write through it would land.
func realPath(path string) (string, error) {
	const mostLinks = 40
	missing := ""
	for links := 0; links < mostLinks; {
		found, err := filepath.EvalSymlinks(path)
		parent := filepath.Dir(path)
		if !errors.Is(err, fs.ErrNotExist) || parent == path {
			return filepath.Join(found, missing), err
		}
		target, err := os.Readlink(path)
		if err != nil {
			path, missing = parent, filepath.Join(filepath.Base(path), missing)
			continue
		}
		if parent, err = filepath.EvalSymlinks(parent); err != nil {
			return "", err
		}
		if path, links = target, links+1; !filepath.IsAbs(target) {
			path = filepath.Join(parent, target)
		}
	}
	return "", errors.New("too many links")
}

// realPaths resolves the absolute paths among paths, and drops the others.
func realPaths(paths []string) []string {
	var resolved []string
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			continue
		}
		if path, err := realPath(filepath.Clean(path)); err == nil {
			resolved = append(resolved, path)
		}
	}
	return resolved
}

// contains reports whether path is folder or lies below it. Both are real paths.
func contains(folder, path string) bool {
	const foldsCase = runtime.GOOS == "darwin" || runtime.GOOS == "windows"
	folder = strings.TrimSuffix(folder, string(filepath.Separator))
	if len(path) < len(folder) || len(path) > len(folder) && !os.IsPathSeparator(path[len(folder)]) {
		return false
	}
	return path[:len(folder)] == folder || foldsCase && strings.EqualFold(path[:len(folder)], folder)
}

// below names path, with slashes, from a folder that contains it.
func below(folder, path string) string {
	return filepath.ToSlash(filepath.Join(".", path[len(folder):]))
}
