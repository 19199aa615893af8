package controller

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/orbit/orbit/state"
)

// Names under .cx.
const (
	lockName    = "driver.lock"
	stateName   = "state.json"
	runsDir     = "runs"
	journalName = "journal.jsonl"
	summaryName = "summary.json"
	inboxName   = "inbox"
)

func runDir(id string, names ...string) string {
	return path.Join(runsDir, id, path.Join(names...))
}

func (c *Controller) cxPath(names ...string) string {
	return filepath.Join(c.root, ".cx", filepath.Join(names...))
}

func (c *Controller) hasCx() bool {
	_, err := os.Lstat(c.cxPath())
	return err == nil
}

// openCx fails with fs.ErrNotExist if there is none. A repository may hold any
// .cx, so a link in its place is refused, and none inside it leads out.
func (c *Controller) openCx() (*os.Root, error) {
	if _, err := os.Lstat(c.cxPath()); err != nil {
		return nil, err
	}
	if err := cmp.Or(c.requireReal(".", fs.ModeDir), c.requireReal(runsDir, fs.ModeDir), c.requireReal(lockName, 0)); err != nil {
		return nil, err
	}
	return os.OpenRoot(c.cxPath())
}

// requireReal refuses anything under .cx that exists and is of another kind.
func (c *Controller) requireReal(name string, kind fs.FileMode) error {
	if info, err := os.Lstat(c.cxPath(name)); err == nil && info.Mode().Type() != kind {
		return refuse(state.CodeInvalid, "%s is a link, or otherwise not what Orbit keeps there; move it aside", c.cxPath(name))
	}
	return nil
}

func (c *Controller) makeCx() (*os.Root, error) {
	if err := os.Mkdir(c.cxPath(), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, refuse(CodeStorage, "%v; Orbit keeps its state in the project's folder, which must be writable", err)
	}
	cx, err := c.openCx()
	if err != nil {
		return nil, err
	}
	if info, err := cx.Lstat(".gitignore"); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		_ = cx.Remove(".gitignore") // writing to a FIFO would block
		if err := cx.WriteFile(".gitignore", []byte("*\n"), 0o600); err != nil {
			return nil, errors.Join(refuse(CodeStorage, "%v", err), cx.Close())
		}
	}
	return cx, nil
}

// openRegular opens a file under .cx, unless it is a link or would block.
func openRegular(cx *os.Root, name string, flag int) (*os.File, error) {
	if info, err := cx.Lstat(name); err == nil && !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "open", Path: name, Err: errors.New("not a regular file")}
	}
	return cx.OpenFile(name, flag, 0o600)
}

// entries lists a folder under .cx. Anything else in its place is empty, and is
// not opened, since a FIFO would block.
func entries(cx *os.Root, dir string) []fs.DirEntry {
	if info, err := cx.Lstat(dir); err != nil || !info.IsDir() {
		return nil
	}
	found, _ := fs.ReadDir(cx.FS(), dir)
	return found
}
