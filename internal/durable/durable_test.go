package durable_test

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/orbit/orbit/internal/durable"
)

func must(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

func holdsOnly(t *testing.T, dir string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	if !slices.EqualFunc(entries, want, func(entry os.DirEntry, name string) bool { return entry.Name() == name }) {
		t.Errorf("the folder holds %v, want %v", entries, want)
	}
}

func TestAReaderSeesTheOldContentOrTheNew(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file cannot be replaced there")
	}
	file := filepath.Join(t.TempDir(), "file")
	contents := [][]byte{bytes.Repeat([]byte("a"), 1<<18), bytes.Repeat([]byte("b"), 1<<10)}
	must(t, durable.WriteFile(file, contents[0], 0o600))
	ended := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < 20 && err == nil; i++ {
			err = durable.WriteFile(file, contents[i%2], 0o666)
		}
		ended <- err
	}()
	for len(ended) == 0 {
		if got, err := os.ReadFile(file); !bytes.Equal(got, contents[0]) && !bytes.Equal(got, contents[1]) {
			t.Errorf("read %d bytes, %v", len(got), err)
			break
		}
	}
	must(t, <-ended)
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o666 {
		t.Errorf("the mode is not the one given: %v, %v", info, err)
	}
	holdsOnly(t, filepath.Dir(file), "file")
}

func TestAFailedWriteLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	must(t, os.MkdirAll(filepath.Join(dir, "folder", "inside"), 0o700))
	for _, name := range []string{"folder", "missing/file"} {
		if err := durable.WriteFile(filepath.Join(dir, name), []byte("x"), 0o600); err == nil {
			t.Errorf("%s was written", name)
		}
	}
	holdsOnly(t, dir, "folder")
}

func TestSweepRemovesOnlyItsOwnLitter(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{".orbit-ABC.tmp", "mine.tmp"} {
		must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
	}
	root, err := os.OpenRoot(dir)
	must(t, err)
	defer root.Close()
	durable.Sweep(root, ".")
	holdsOnly(t, dir, "mine.tmp")
}
