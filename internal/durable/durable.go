// Package durable replaces files so that a crash leaves the old content or the
// new, never a mixture.
package durable

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
)

const tempPrefix, tempLetters, tempSuffix = ".orbit-", 10, ".tmp"

// TempName returns a fresh name for a file that is about to be renamed.
func TempName() string { return tempPrefix + rand.Text()[:tempLetters] + tempSuffix }

// IsTempName reports whether a file's name has the form that [TempName] gives.
func IsTempName(name string) bool {
	return len(name) == len(tempPrefix)+tempLetters+len(tempSuffix) && strings.HasPrefix(name, tempPrefix) && strings.HasSuffix(name, tempSuffix)
}

// WriteFile replaces a file, whose folder must exist.
func WriteFile(file string, data []byte, perm fs.FileMode) error {
	root, err := os.OpenRoot(filepath.Dir(file))
	if err != nil {
		return err
	}
	return errors.Join(WriteIn(root, filepath.Base(file), data, perm), root.Close())
}

// WriteIn replaces the named file under root. The file gets exactly perm,
// whatever the umask.
func WriteIn(root *os.Root, name string, data []byte, perm fs.FileMode) error {
	dir := filepath.Dir(name)
	temp := filepath.Join(dir, TempName())
	file, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return fmt.Errorf("write %s: %w", name, err)
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Chmod(perm), file.Sync(), file.Close()); err == nil {
		err = root.Rename(temp, name)
	}
	if err != nil {
		_ = root.Remove(temp)
		return fmt.Errorf("write %s: %w", name, err)
	}
	return SyncDir(root, dir)
}

// Sweep removes what a crash in the middle of a write left in a folder under
// root. Nobody may be writing there.
func Sweep(root *os.Root, dir string) {
	litter, _ := fs.Glob(root.FS(), path.Join(dir, tempPrefix+"*"+tempSuffix)) // the pattern is valid
	for _, name := range litter {
		_ = root.Remove(name) // what stays does no harm
	}
}

// SyncDir makes the entries of a folder under root survive a power cut.
func SyncDir(root *os.Root, dir string) error {
	if runtime.GOOS == "windows" {
		return nil // folders cannot be synced there
	}
	folder, err := root.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
