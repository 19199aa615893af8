//go:build unix

package checkpoint

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/orbit/orbit/internal/checkpoint/treetest"
)

var must, put, git = treetest.Must, treetest.Put, treetest.Git

func run(Change) string { return "run" }

func open(t testing.TB, config Config) *Store {
	t.Helper()
	if config.Dir == "" {
		config.Dir = filepath.Join(t.TempDir(), "run")
	}
	s, err := Open(config)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

// take returns the paths that changed.
func take(t testing.TB, s *Store) (names []string) {
	t.Helper()
	changes, err := s.Take(run)
	must(t, err)
	for _, change := range changes {
		names = append(names, change.Path)
	}
	return names
}

func same(t testing.TB, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func covered(s *Store) (names []string) {
	for name, entry := range s.Entries() {
		if entry.HasContent() {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// survivesLoss checks that a reopened store can rebuild the whole tree.
func survivesLoss(t *testing.T, config Config, want map[string]string) {
	t.Helper()
	s := open(t, config)
	targets := maps.Collect(s.Entries())
	for name := range targets {
		must(t, os.RemoveAll(s.abs(name)))
	}
	must(t, s.Restore(targets))
	treetest.Equal(t, s.Root, want)
}

func TestBytesModesAndLinksSurvive(t *testing.T) {
	root := treetest.Dir(t)
	put(t, root, "crlf.txt", "a\r\nb\n", "empty", "", "bin/tool", "\x00\xff", "odd \n\"name\"", "x", "sub/.git/config", "nested", "sub/file", "y", "locked/file", "z")
	must(t, os.Chmod(root+"/bin/tool", 0o751))
	must(t, os.Chmod(root+"/bin", 0o750))
	must(t, os.Symlink("/nowhere", root+"/dangling"))
	must(t, os.Symlink("bin", root+"/door"))
	must(t, os.Mkdir(root+"/hollow", 0o700))
	s := open(t, Config{Root: root})
	take(t, s)
	same(t, s.Landmarks().Repositories, "sub/.git")
	must(t, os.RemoveAll(root+"/sub/.git"))
	survivesLoss(t, s.Config, treetest.Read(t, root))
}

func TestAChangeThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	root := treetest.Dir(t)
	s := open(t, Config{Root: root})
	put(t, root, "f", "000")
	info, err := os.Stat(root + "/f")
	must(t, err)
	take(t, s)
	for i := 1; i < 200; i++ { // many of these fall within one tick of the clock
		put(t, root, "f", fmt.Sprintf("%03d", i))
		must(t, os.Chtimes(root+"/f", info.ModTime(), info.ModTime()))
		same(t, take(t, s), "f")
	}
	put(t, root, "f", "199")
	same(t, take(t, s))
}

func TestLimitsAndSpecialFiles(t *testing.T) {
	root := treetest.Dir(t)
	put(t, root, "large", strings.Repeat("x", 101), "small", "x")
	must(t, syscall.Mkfifo(root+"/pipe", 0o600))
	s := open(t, Config{Root: root, MaxFile: 100, MaxTotal: 150})
	take(t, s)
	same(t, covered(s), "small")
	put(t, root, "a", strings.Repeat("a", 90), "large", strings.Repeat("y", 102))
	same(t, take(t, s), "a", "large")
	put(t, root, "b", strings.Repeat("b", 30), "tiny", "ttt") // both fit the total, but b not the share of large files
	take(t, s)
	same(t, covered(s), "a", "small", "tiny")
	if err := s.Restore(map[string]Entry{"b": s.Entry("b")}); err == nil {
		t.Fatal("restored a file that was never stored")
	}
}

func TestDigestFollowsTheTree(t *testing.T) {
	root := treetest.Dir(t)
	put(t, root, ".gitignore", "*.log\n", "f", "1")
	s := open(t, Config{Root: root})
	take(t, s)
	digest := func() string {
		d, err := s.Digest()
		must(t, err)
		return d
	}
	first := digest()
	put(t, root, "f", "2")
	second := digest()
	take(t, s)
	put(t, root, "x.log", "noise")
	if first == second || digest() != second {
		t.Fatal("the digest must change with a covered file, and with nothing else")
	}
	if put(t, root, "f", "1"); digest() != first {
		t.Fatal("the same tree has another digest")
	}
}

func TestALogCutAnywhereOpensAndGoesOn(t *testing.T) {
	root := treetest.Dir(t)
	s := open(t, Config{Root: root})
	put(t, root, "f", "1")
	take(t, s)
	put(t, root, "f", "2")
	take(t, s)
	whole, err := os.ReadFile(s.log.path)
	must(t, err)
	for cut := 0; cut < len(whole); cut += 13 {
		must(t, os.WriteFile(s.log.path, whole[:cut], 0o600))
		torn := open(t, s.Config)
		take(t, torn)
		must(t, torn.Close())
		again := open(t, s.Config)
		if content, err := again.Read("f", again.Entry("f")); string(content) != "2" {
			t.Fatalf("cut at %d: read %q, %v", cut, content, err)
		}
	}

	for want, damaged := range map[string][]byte{
		"damaged at byte": slices.Concat(whole[:60], []byte{^whole[60]}, whole[61:]),
		"version 1":       []byte(strings.Replace(string(whole), "checkpoints 1", "checkpoints 2", 1)),
	} {
		must(t, os.WriteFile(s.log.path, damaged, 0o600))
		if _, err := Open(s.Config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestDamagedContentRestoresNothing(t *testing.T) {
	root := treetest.Dir(t)
	put(t, root, "z", "original")
	s := open(t, Config{Root: root})
	take(t, s)
	put(t, root, "a", "new", "z", "changed")
	must(t, os.Truncate(filepath.Join(s.Dir, s.blobs.name), 10))
	want := treetest.Read(t, root)
	if err := s.Restore(map[string]Entry{"a": {}, "z": s.Entry("z")}); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Fatalf("got %v", err)
	}
	treetest.Equal(t, root, want)
}

func TestRestoreFollowsNoLinkAndLosesNothing(t *testing.T) {
	root, outside := treetest.Dir(t), treetest.Dir(t)
	put(t, root, "dir/f", "mine", "file", "mine")
	put(t, outside, "f", "theirs", "g", "theirs")
	s := open(t, Config{Root: root})
	take(t, s)
	must(t, os.RemoveAll(root+"/dir"))
	must(t, os.Symlink(outside, root+"/dir"))
	must(t, os.Remove(root+"/file"))
	put(t, root, "file/precious", "keep")
	want := treetest.Read(t, outside)
	must(t, s.Restore(map[string]Entry{"dir/f": s.Entry("dir/f"), "dir/g": {}, "file": s.Entry("file")}))
	treetest.Equal(t, outside, want)
	tree := treetest.Read(t, root)
	aside, _ := filepath.Glob(root + "/file.displaced-*/precious")
	if !strings.Contains(tree["dir/f"], "mine") || !strings.Contains(tree["file"], "mine") || len(aside) != 1 {
		t.Fatalf("the tree is %v", tree)
	}
}

func BenchmarkSmallTree(b *testing.B) {
	root := treetest.Dir(b)
	for i := range 20 {
		put(b, root, fmt.Sprintf("d%d/f%d", i%3, i), strings.Repeat(fmt.Sprint(i), 500))
	}
	treetest.Commit(b, root)
	benchmarkTree(b, root, "d0/f0")
}

func BenchmarkGoSource(b *testing.B) { benchmarkTree(b, treetest.GoSource(b), "untracked.txt") }

// BenchmarkFirstWithoutPacks takes the first checkpoint of the same files when git
// has no pack to lend.
func BenchmarkFirstWithoutPacks(b *testing.B) {
	root := treetest.Dir(b)
	treetest.CopyGoSource(b, root)
	syscall.Sync()
	b.Run("no repository", func(b *testing.B) { benchmarkFirst(b, root) })
	git(b, root, "init", "-q")
	git(b, root, "add", "-A")
	syscall.Sync()
	b.Run("loose objects", func(b *testing.B) { benchmarkFirst(b, root) })
}

func benchmarkFirst(b *testing.B, root string) {
	for b.Loop() {
		s := open(b, Config{Root: root})
		take(b, s)
		must(b, s.Sync())
		must(b, s.Close())
	}
}

func benchmarkTree(b *testing.B, root, file string) {
	b.Run("first", func(b *testing.B) { benchmarkFirst(b, root) })
	s := open(b, Config{Root: root})
	take(b, s)
	b.Run("unchanged", func(b *testing.B) {
		for b.Loop() {
			take(b, s)
		}
	})
	edits := 0
	b.Run("one file", func(b *testing.B) {
		for b.Loop() {
			edits++
			put(b, root, file, fmt.Sprint("edit ", edits))
			same(b, take(b, s), file)
		}
	})
	b.Run("reopened", func(b *testing.B) {
		for b.Loop() {
			take(b, open(b, s.Config))
		}
	})
}
