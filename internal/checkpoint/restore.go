package checkpoint

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/orbit/orbit/internal/durable"
)

// Restore gives each path its target state, following no link on the way. Each
// file is replaced atomically, and repeating the call finishes one that was cut
// short. A folder that still holds something is never removed: it stays, or is
// renamed if a file needs its place, and so is a file in the place of a folder.
func (s *Store) Restore(targets map[string]Entry) (err error) {
	names := slices.Sorted(maps.Keys(targets))
	for _, name := range names { // damage is found before anything is touched
		if !targets[name].Covered() {
			return fmt.Errorf("no checkpoint covers %s", name)
		}
		if _, err := s.Read(name, targets[name]); err != nil {
			return err
		}
	}
	root, err := os.OpenRoot(s.Root)
	if err != nil {
		return err
	}
	r := restorer{Store: s, root: root, modes: map[string]fs.FileMode{}}
	defer func() { err = errors.Join(err, r.setFolderModes(), root.Close()) }()
	for _, name := range slices.Backward(names) {
		if err := r.clear(name, targets[name]); err != nil {
			return fmt.Errorf("restore %s: %w", name, err)
		}
	}
	for _, name := range names {
		if err := r.place(name, targets[name]); err != nil {
			return fmt.Errorf("restore %s: %w", name, err)
		}
	}
	return nil
}

// Move renames what no checkpoint holds, and makes the folders above its new
// place. It does nothing, and reports false, if it is gone or something is in the way.
func (s *Store) Move(from, to string) (moved bool, err error) {
	root, err := os.OpenRoot(s.Root)
	if err != nil {
		return false, err
	}
	r := restorer{Store: s, root: root, modes: map[string]fs.FileMode{}}
	defer func() { err = errors.Join(err, r.setFolderModes(), root.Close()) }()
	for _, name := range Lineage(to) {
		if info, err := root.Lstat(name); err == nil && (name == to || !info.IsDir()) {
			return false, nil
		}
	}
	if reachable, err := r.enter(from, false); !reachable {
		return false, err
	}
	if _, err := root.Lstat(from); gone(err) {
		return false, nil
	}
	if _, err := r.enter(to, true); err != nil {
		return false, err
	}
	err = root.Rename(from, to)
	return err == nil, err
}

type restorer struct {
	*Store
	root *os.Root
	// modes are set last, so that read-only folders can be filled.
	modes map[string]fs.FileMode
}

// enter makes the folders above a path writable. It reports whether they all
// exist, and makes them if asked to.
func (r restorer) enter(name string, create bool) (bool, error) {
	for _, folder := range Lineage(path.Dir(name)) {
		info, err := r.root.Lstat(folder)
		switch {
		case err != nil && !gone(err):
			return false, err
		case err == nil && info.IsDir():
			if info.Mode()&0o700 != 0o700 {
				r.modes[folder] = info.Mode()
				err = r.root.Chmod(folder, info.Mode()|0o700)
			}
		case !create:
			return false, nil
		default:
			if err == nil {
				if err := r.moveAside(folder); err != nil {
					return false, err
				}
			}
			err = r.root.Mkdir(folder, 0o777)
		}
		if err != nil {
			return false, err
		}
	}
	return true, nil
}

// clear removes what is at a path, unless the target can simply replace it.
func (r restorer) clear(name string, target Entry) error {
	if reachable, err := r.enter(name, false); !reachable {
		return err
	}
	info, err := r.root.Lstat(name)
	if gone(err) {
		return nil
	} else if err != nil {
		return err
	}
	if target.Kind != Absent && info.IsDir() == (target.Kind == Folder) {
		return nil
	}
	err = r.root.Remove(name)
	switch {
	case !errors.Is(err, fs.ErrExist): // which is how "not empty" compares
		delete(r.modes, name)
		return err
	case target.Kind == Absent:
		return nil
	}
	return r.moveAside(name)
}

func (r restorer) moveAside(name string) error {
	delete(r.modes, name)
	return r.root.Rename(name, name+".displaced-"+rand.Text()[:6])
}

func (r restorer) place(name string, target Entry) error {
	if target.Kind == Absent {
		return nil
	}
	if target.Kind == Folder {
		_, err := r.enter(name+"/child", true)
		r.modes[name] = target.Mode
		return err
	}
	if _, err := r.enter(name, true); err != nil {
		return err
	}
	content, err := r.Read(name, target)
	if err != nil {
		return err
	}
	if target.Kind == File {
		return durable.WriteIn(r.root, name, content, target.Mode)
	}
	temp := path.Join(path.Dir(name), durable.TempName())
	if err := r.root.Symlink(string(content), temp); err != nil {
		return err
	}
	return r.root.Rename(temp, name)
}

func (r restorer) setFolderModes() (err error) {
	for _, folder := range slices.Backward(slices.Sorted(maps.Keys(r.modes))) {
		if failure := r.root.Chmod(folder, r.modes[folder]); !gone(failure) {
			err = errors.Join(err, failure)
		}
	}
	return err
}
