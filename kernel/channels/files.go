package channels

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/orbit/orbit/internal/durable"
	"github.com/orbit/orbit/kernel"
)

// CodeFile is the code of a file operation that the system or the root refused.
// It is an answer, not a fault of the channel.
const CodeFile = "file"

// MaxFileSize bounds the text that one call reads or writes.
const MaxFileSize = 8 << 20

// A Stat is what statPath returns for a path that exists.
type Stat struct {
	Exists      bool  `json:"exists"`
	IsFile      bool  `json:"isFile"`
	IsDirectory bool  `json:"isDirectory"`
	Size        int64 `json:"size"`
	ModifiedMs  int64 `json:"mtimeMs"`
}

type files struct {
	root  *os.Root
	guard func(name string, writes bool) error
}

// Files gives access to a folder, which neither ".." nor a link can leave:
//
//	readTextFile(path)         the text, or null if there is no such file
//	listDir(path?)             the sorted names
//	statPath(path)             a [Stat], or null
//	writeTextFile(path, text)  replaces the file whole, and makes its folders
//	appendTextFile(path, text)
//	makeDir(path)              with its parents
//	removePath(path)           with its contents
//
// If guard is not nil, it may refuse a path. It is given the absolute one, with
// links resolved.
func Files(root *os.Root, guard func(path string, writes bool) error) kernel.Channel {
	f := files{root, guard}
	const read, write = false, true
	appendText := f.method(write, 2, f.append)
	appendText.Effect = kernel.AtMostOnce
	return kernel.Channel{Name: FilesName, Methods: map[string]kernel.Method{
		"readTextFile":   f.method(read, 1, f.read),
		"listDir":        f.method(read, 0, f.list),
		"statPath":       f.method(read, 1, f.stat),
		"writeTextFile":  f.method(write, 2, f.write),
		"appendTextFile": appendText,
		"makeDir":        f.method(write, 1, func(name, _ string) (any, error) { return nil, root.MkdirAll(name, 0o777) }),
		"removePath":     f.method(write, 1, f.remove),
	}}
}

func (f files) method(writes bool, required int, do func(name, text string) (any, error)) kernel.Method {
	return kernel.Method{Writes: writes, Unmetered: true, Run: func(_ context.Context, request kernel.Request) (any, error) {
		var path, text string
		if err := request.Positional(required, []any{&path, &text}[:max(1, required)]...); err != nil {
			return nil, err
		}
		name, err := f.admit(path, writes)
		if err != nil {
			return nil, kernel.Errorf(kernel.CodeDenied, "%s: %v", path, err)
		}
		if len(text) > MaxFileSize {
			return nil, kernel.Errorf(CodeFile, "%s: %v", path, errTooLarge)
		}
		result, err := do(name, text)
		if err != nil {
			return nil, kernel.Errorf(CodeFile, "%s: %v", path, err)
		}
		return result, nil
	}}
}

var errTooLarge = errors.New("the limit for one call is 8 MiB")

// admit returns a path relative to the root. The root enforces the jail; this
// only words the plain refusals, and asks the guard.
func (f files) admit(path string, writes bool) (string, error) {
	name := filepath.Clean(path)
	base, err := filepath.Abs(f.root.Name())
	if err == nil && filepath.IsAbs(name) {
		name, err = filepath.Rel(base, name)
	}
	if err != nil || !filepath.IsLocal(name) {
		return "", errors.New("it is outside the root folder")
	}
	if f.guard != nil {
		err = f.guard(resolve(filepath.Join(base, name)), writes)
	}
	return name, err
}

// resolve follows the links in as much of a path as exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}

// regular returns nil for a missing file, and refuses what is not a plain
// file: opening a pipe would block for ever.
func (f files) regular(name string) (fs.FileInfo, error) {
	info, err := f.root.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err == nil && !info.Mode().IsRegular() {
		err = errors.New("it is not a regular file")
	}
	return info, err
}

func (f files) read(name, _ string) (any, error) {
	if info, err := f.regular(name); info == nil || err != nil {
		return nil, err
	}
	file, err := f.root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	if len(data) > MaxFileSize {
		err = errTooLarge
	}
	return string(data), err
}

func (f files) list(name, _ string) (any, error) {
	if info, err := f.root.Stat(name); err == nil && !info.IsDir() {
		return nil, errors.New("it is not a folder")
	}
	folder, err := f.root.Open(name)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	slices.SortFunc(names, strings.Compare)
	return append([]string{}, names...), err
}

func (f files) stat(name, _ string) (any, error) {
	info, err := f.root.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return Stat{true, info.Mode().IsRegular(), info.IsDir(), info.Size(), info.ModTime().UnixMilli()}, nil
}

// prepare makes a file's folders, and returns the mode that it should have.
func (f files) prepare(name string) (fs.FileMode, error) {
	info, err := f.regular(name)
	if err != nil {
		return 0, err
	} else if info != nil {
		return info.Mode().Perm(), nil
	}
	if _, err := f.root.Lstat(name); err == nil {
		return 0, errors.New("it is a link to nothing")
	}
	return 0o644, f.root.MkdirAll(filepath.Dir(name), 0o777)
}

func (f files) write(name, text string) (any, error) {
	mode, err := f.prepare(name)
	if err != nil {
		return nil, err
	}
	if _, err := f.root.Readlink(name); err == nil {
		return nil, f.root.WriteFile(name, []byte(text), mode) // a rename would replace the link
	}
	return nil, durable.WriteIn(f.root, name, []byte(text), mode)
}

func (f files) append(name, text string) (any, error) {
	mode, err := f.prepare(name)
	if err != nil {
		return nil, err
	}
	file, err := f.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, mode)
	if err != nil {
		return nil, err
	}
	_, err = file.WriteString(text)
	return nil, errors.Join(err, file.Close())
}

func (f files) remove(name, _ string) (any, error) {
	if name == "." {
		return nil, errors.New("the root folder itself cannot be removed")
	}
	return nil, f.root.RemoveAll(name)
}
