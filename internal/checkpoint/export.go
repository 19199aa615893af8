package checkpoint

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// Export writes the last recorded state of these files and links into a folder
// of the store, where a user can pick them up. It returns the folder, or "" if
// none of them exists.
func (s *Store) Export(names []string) (string, error) {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !s.head[name].HasContent() && s.head[name].Kind != Unstored
	})
	if len(names) == 0 {
		return "", nil
	}
	dir := filepath.Join(s.Dir, "displaced", fmt.Sprint(s.number))
	for _, name := range names {
		if err := s.export(name, filepath.Join(dir, filepath.FromSlash(name))); err != nil {
			return "", fmt.Errorf("keep a copy of %s: %w", name, err)
		}
	}
	return dir, nil
}

func (s *Store) export(name, target string) error {
	entry := s.head[name]
	content, err := s.Read(name, entry)
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(target), 0o700), os.RemoveAll(target)); err != nil {
		return err
	}
	switch entry.Kind {
	case Link:
		return os.Symlink(string(content), target)
	case Unstored:
		return s.exportLive(name, target)
	}
	return os.WriteFile(target, content, entry.Mode.Perm()|0o600)
}

// exportLive keeps a file that no checkpoint holds. A link costs nothing, but
// works only within one file system.
func (s *Store) exportLive(name, target string) error {
	if os.Link(s.abs(name), target) == nil {
		return nil
	}
	from, err := os.OpenInRoot(s.Root, name)
	if gone(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, s.head[name].Mode.Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Sync(), to.Close())
}
