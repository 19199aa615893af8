package sandbox

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// recordWatch is a Sentinel's view of .cx, which the driver goes on writing: it
// appends to one journal, replaces state.json by renaming, and adds and removes
// files in the folders below.
type recordWatch struct {
	dir   string
	shape map[string]fs.FileInfo
	small map[string][]byte // the files at the top, by path
	// held keeps those and the journal open, so that deleting one neither loses
	// its bytes nor frees its inode for another file.
	held map[string]*os.File

	journal string // the one written last
}

var errNoCopy = errors.New("no copy was kept")

// driverNames are what the driver and its front ends may add at the top of .cx.
var driverNames = []string{".gitignore", "state.json", "runs", "moa", "driver.lock"}

func watchRecords(dir string) *recordWatch {
	w := &recordWatch{dir: dir, shape: recordShape(dir), small: map[string][]byte{}, held: map[string]*os.File{}}
	if info := w.shape[dir]; info == nil || !info.IsDir() {
		return nil
	}
	for path, info := range w.shape {
		switch {
		case !info.Mode().IsRegular():
		case filepath.Dir(path) == dir && slices.Contains(driverNames, info.Name()):
			if file, err := os.Open(path); err == nil {
				w.held[path] = file
				w.small[path], _ = io.ReadAll(file)
			}
		case isJournal(path) && (w.journal == "" || info.ModTime().After(w.shape[w.journal].ModTime())):
			w.journal = path
		}
	}
	if w.journal != "" {
		w.held[w.journal], _ = os.Open(w.journal)
	}
	return w
}

func isJournal(path string) bool { return filepath.Base(path) == "journal.jsonl" }

// recordShape lists the top of .cx, its runs and their journals.
func recordShape(dir string) map[string]fs.FileInfo {
	shape := map[string]fs.FileInfo{}
	runs := filepath.Join(dir, "runs")
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		parent := filepath.Dir(path)
		leadsToJournal := path == dir || path == runs || parent == runs
		temporary := strings.HasSuffix(path, ".tmp")
		if (leadsToJournal || parent == dir || isJournal(path)) && !temporary {
			if info, err := entry.Info(); err == nil {
				shape[path] = info
			}
		}
		if entry.IsDir() && !leadsToJournal {
			return filepath.SkipDir
		}
		return nil
	})
	return shape
}

func (w *recordWatch) verify(report func(path, what string, err error)) {
	if w == nil {
		return
	}
	defer func() {
		for _, file := range w.held {
			file.Close()
		}
	}()
	now := recordShape(w.dir)
	for _, path := range slices.Sorted(maps.Keys(now)) {
		foreign := filepath.Dir(path) == w.dir && !slices.Contains(driverNames, filepath.Base(path))
		if w.shape[path] == nil && (foreign || now[path].Mode().Type() == fs.ModeSymlink) {
			report(path, "added", RemoveScratch(path))
		}
	}
	for _, path := range slices.Sorted(maps.Keys(w.shape)) {
		before, after := w.shape[path], now[path]
		switch {
		case after == nil:
			report(path, "removed", w.restore(path))
		case after.Mode().Type() != before.Mode().Type(), isJournal(path) && !os.SameFile(before, after):
			report(path, "replaced", w.restore(path))
		case isJournal(path) && after.Size() < before.Size():
			report(path, "cut short", errNoCopy)
		case w.small[path] != nil && w.editedInPlace(path):
			report(path, "changed", w.restore(path))
		}
	}
}

// editedInPlace tells a command's edit from the driver's, which makes a new file.
func (w *recordWatch) editedInPlace(path string) bool {
	held := w.held[path]
	data, err := io.ReadAll(io.NewSectionReader(held, 0, int64(len(w.small[path]))+1))
	return err == nil && !bytes.Equal(data, w.small[path]) && isAt(held, path)
}

func isAt(file *os.File, path string) bool {
	held, err := file.Stat()
	if err != nil {
		return false
	}
	there, err := os.Lstat(path)
	return err == nil && os.SameFile(held, there)
}

func (w *recordWatch) restore(path string) error {
	saved := savedFile{mode: w.shape[path].Mode(), data: w.small[path]}
	if path == w.journal {
		var err error
		if saved.data, err = io.ReadAll(w.held[path]); err != nil {
			return err
		}
	} else if !saved.mode.IsDir() && saved.data == nil {
		return errNoCopy
	}
	return saved.restore(path) // the driver notices a journal that is a copy, and moves over
}
