//go:build unix

package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/orbit/orbit/internal/checkpoint"
	"github.com/orbit/orbit/internal/checkpoint/treetest"
	"github.com/orbit/orbit/internal/property"
	"github.com/orbit/orbit/internal/sandbox"
)

// mutate makes one random change under root. One that is impossible there does nothing.
func mutate(t *rapid.T, root *os.Root, write func(name string, act func())) {
	names := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 3), func(parts []string) string { return strings.Join(parts, "/") })
	name := names.Draw(t, "path")
	content := []byte(rapid.SampledFrom([]string{"", "x", "y", "x\r\n", "\x00\xff"}).Draw(t, "content"))
	put := func() {
		_ = root.MkdirAll(filepath.Dir(name), 0o755)
		_ = root.WriteFile(name, content, 0o644)
	}
	switch rapid.SampledFrom([]string{"write", "write", "tool", "tool", "remove", "mkdir", "chmod", "symlink", "rename", "link"}).Draw(t, "action") {
	case "write":
		put()
	case "tool":
		write(name, put)
	case "remove":
		_ = root.RemoveAll(name)
	case "mkdir":
		_ = root.MkdirAll(name, 0o750)
	case "chmod":
		if info, err := root.Stat(name); err == nil && !os.SameFile(info, stat(root)) {
			_ = root.Chmod(name, rapid.SampledFrom([]fs.FileMode{0o700, 0o755, 0o555, 0o711 | fs.ModeSetgid}).Draw(t, "mode"))
		}
	case "symlink":
		_ = root.Symlink(names.Draw(t, "target"), name)
	case "rename":
		_ = root.Rename(name, names.Draw(t, "to"))
	case "link":
		_ = root.Link(name, names.Draw(t, "to"))
	}
}

func stat(root *os.Root) fs.FileInfo {
	info, _ := root.Stat(".")
	return info
}

func TestUndoRestoresAnyTreeByteForByte(t *testing.T) {
	parent := treetest.Dir(t)
	property.Check(t, func(r *rapid.T) {
		dir, err := os.MkdirTemp(parent, "")
		must(r, err)
		defer func() { must(r, sandbox.RemoveScratch(dir)) }()
		config := Config{Root: dir + "/ws", Store: dir + "/store", RunID: "r"}
		must(r, os.Mkdir(config.Root, 0o755))
		root, err := os.OpenRoot(config.Root)
		must(r, err)
		defer root.Close()
		for range rapid.IntRange(0, 10).Draw(r, "files") {
			mutate(r, root, func(_ string, act func()) { act() })
		}
		w, err := Open(config)
		must(r, err)
		defer func() { must(r, w.Close()) }()

		var before []map[string]string
		for i := range rapid.IntRange(1, 3).Draw(r, "steps") {
			before = append(before, treetest.Read(r, config.Root))
			w.warned = true // no sandbox is needed
			_, err := w.holding(func() (Begun, error) { return w.begin(BeginArgs{Step: fmt.Sprint(i), Changes: true}) })
			must(r, err)
			for range rapid.IntRange(1, 8).Draw(r, "changes") {
				done := w.CommandStarted()
				mutate(r, root, func(name string, act func()) {
					must(r, w.BeforeWrite(name))
					act()
					must(r, w.AfterWrite(name))
				})
				done()
			}
			if rapid.Bool().Draw(r, "pause") {
				must(r, w.Close())
			}
		}
		from := rapid.IntRange(0, len(before)-1).Draw(r, "from")
		_, err = w.Undo(fmt.Sprint(from), false)
		must(r, err)
		treetest.Equal(r, config.Root, before[from])
		for range 2 {
			_, err = w.Undo("", false)
			must(r, err)
			treetest.Equal(r, config.Root, before[0])
		}
	})
}

func TestUndoSparesTheUsersEdits(t *testing.T) {
	s := newSite(t, nil, "later", "1\n", "between", "1\n", "plain", "1\n")
	s.start("P0")
	s.sh("echo 2 | tee later between plain; mkdir -p made/empty shared; touch shared/run")
	s.end("P0")
	s.userPuts("between", "mine\n")
	s.start("P1")
	s.sh("echo 3 >> between")
	s.end("P1")
	s.userPuts("later", "mine\n", "shared/user", "mine\n")

	want := s.snapshot()
	_, err := s.Undo("", false)
	conflict, ok := errors.AsType[*ConflictError](err)
	if !ok {
		t.Fatalf("got %v, want a conflict", err)
	}
	same(t, conflict.Paths, "between", "later")
	treetest.Equal(t, s.root, want)

	same(t, s.undo("P1").Files, "between")
	s.holds("between", "mine\n")
	undone, err := s.Undo("", true)
	must(t, err)
	s.holds("later", "1\n", "between", "1\n", "plain", "1\n", "made", absent, "shared/run", absent, "shared/user", "mine\n")
	if kept, err := os.ReadFile(undone.Displaced + "/later"); string(kept) != "mine\n" {
		t.Fatalf("the displaced file holds %q, %v", kept, err)
	}
	if diff, err := s.Diff(""); diff != "" || err != nil {
		t.Fatalf("after undo the diff is %q, %v", diff, err)
	}
}

func TestUndoFinishesOneThatWasCutShort(t *testing.T) {
	s := newSite(t, nil, "a", "1", "b", "1", "swap", "file")
	want := s.snapshot()
	s.start("P0")
	s.sh("echo 2 | tee a b; rm swap; mkdir swap; touch swap/x")
	s.end("P0")
	must(t, s.store.Restore(map[string]checkpoint.Entry{"a": s.store.Original("a"), "swap/x": {}, "swap": {}}))
	treetest.Put(t, s.root, ".orbit-ABCDEFGHIJ.tmp", "half")
	s.crash()
	s.undo("")
	treetest.Equal(t, s.root, want)
}

func TestUndoOfARunWithNoCheckpoints(t *testing.T) {
	s := newSite(t, nil, "a", "1")
	same(t, s.undo("").Files)
	if _, err := s.Undo("P0", false); !errors.Is(err, ErrUnknownStep) {
		t.Fatalf("got %v", err)
	}
	if made, _ := os.ReadDir(s.config.Store); len(made) > 0 {
		t.Fatalf("made %v", made)
	}
}
