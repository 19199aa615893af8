//go:build unix

package checkpoint

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/orbit/orbit/internal/checkpoint/treetest"
)

// putMany writes enough similar files for git to make deltas and a store to borrow.
func putMany(t testing.TB, root string) {
	var body strings.Builder
	for i := range smallTreeFiles {
		fmt.Fprintf(&body, "line %d of a text that grows\n", i)
		put(t, root, fmt.Sprintf("pkg%d/file%d.txt", i%4, i), body.String())
	}
	time.Sleep(2 * time.Duration(clockLag)) // or every stamp is too fresh to trust
}

func storedBytes(s *Store) int64 { return s.blobs.end }

func TestBorrowedContentIsExactAndOutlivesTheRepository(t *testing.T) {
	for name, prepare := range map[string]func(t *testing.T, top string) (root string){
		"clone": func(_ *testing.T, top string) string { return top },
		"deltas by id, index version 4": func(t *testing.T, top string) string {
			git(t, top, "-c", "repack.useDeltaBaseOffset=false", "repack", "-adfq")
			git(t, top, "update-index", "--index-version", "4")
			return top
		},
		"edits hidden from git": func(t *testing.T, top string) string {
			git(t, top, "update-index", "--assume-unchanged", "sub/pkg0/file0.txt")
			git(t, top, "update-index", "--skip-worktree", "sub/pkg1/file1.txt")
			put(t, top, "sub/pkg0/file0.txt", "LINE 0 of a text that grows\n", "sub/pkg1/file1.txt", "dirty")
			return top
		},
		"a filter that keeps the size": func(t *testing.T, top string) string {
			put(t, top, "sub/.gitattributes", "*.up filter=upper\n", "sub/a.up", "lower case\n")
			git(t, top, "config", "filter.upper.clean", "tr a-z A-Z")
			time.Sleep(2 * time.Duration(clockLag))
			treetest.Commit(t, top)
			return top
		},
		"loose objects, never committed": func(t *testing.T, top string) string {
			must(t, os.RemoveAll(top+"/.git"))
			git(t, top, "init", "-q")
			git(t, top, "add", "-A")
			return top
		},
		"subfolder": func(_ *testing.T, top string) string { return top + "/sub" },
		"worktree": func(t *testing.T, top string) string {
			root := treetest.Dir(t) + "/tree"
			git(t, top, "worktree", "add", "-q", root)
			return root + "/sub"
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			top := treetest.Dir(t)
			put(t, top, ".gitattributes", "* text=auto\n", "sub/mixed.txt", "one\r\ntwo\n")
			putMany(t, top+"/sub")
			treetest.Commit(t, top)
			root := prepare(t, top)
			want, repository := treetest.Read(t, root), treetest.Read(t, top+"/.git")

			s := open(t, Config{Root: root})
			take(t, s)
			if storedBytes(s) > 200 {
				t.Errorf("stored %d bytes that git has", storedBytes(s))
			}
			treetest.Equal(t, top+"/.git", repository)

			git(t, top, "commit", "-q", "--allow-empty", "-m", "so that gc writes a new pack")
			git(t, top, "gc", "-q", "--prune=now")
			must(t, os.RemoveAll(top+"/.git/objects"))
			survivesLoss(t, s.Config, want)
		})
	}
}

func TestARepositoryThatCannotLendIsCopied(t *testing.T) {
	for name, spoil := range map[string]func(root string){
		"sha256": func(root string) { git(t, root, "init", "-q", "--object-format=sha256"); treetest.Commit(t, root) },
		"rubbish": func(root string) {
			put(t, root, ".git/index", "DIRC\x00\x00\x00\x02\xff\xff\xff\xff", ".git/objects/pack/p.pack", "x", ".git/objects/pack/p.idx", indexHeader)
		},
	} {
		t.Log(name)
		root := treetest.Dir(t)
		putMany(t, root)
		spoil(root)
		s := open(t, Config{Root: root})
		take(t, s)
		for name, entry := range s.Entries() {
			want, _ := os.ReadFile(s.abs(name))
			if got, err := s.Read(name, entry); err != nil || string(got) != string(want) || entry.HasContent() && entry.Pack != s.blobs.name {
				t.Fatalf("%s: read %q from %q, %v", name, got, entry.Pack, err)
			}
		}
	}
}

func TestARunSharesContentWithTheOneBefore(t *testing.T) {
	root, runs := treetest.Dir(t), t.TempDir()
	putMany(t, root)
	first := open(t, Config{Root: root, Dir: runs + "/first"})
	take(t, first)
	put(t, root, "pkg0/file0.txt", "edited between the runs")
	second := open(t, Config{Root: root, Dir: runs + "/second"})
	take(t, second)
	if storedBytes(second) > 100 {
		t.Errorf("the second run stored %d bytes", storedBytes(second))
	}
	must(t, os.RemoveAll(first.Dir))
	survivesLoss(t, second.Config, treetest.Read(t, root))
}

func FuzzGitFormats(f *testing.F) {
	root := treetest.Dir(f)
	put(f, root, "a", strings.Repeat("some text\n", 30), "dir/b", strings.Repeat("some text\n", 31))
	treetest.Commit(f, root)
	files, _ := filepath.Glob(root + "/.git/objects/pack/*")
	for _, file := range append(files, root+"/.git/index") {
		data, err := os.ReadFile(file)
		must(f, err)
		f.Add(data, uint16(12))
	}
	f.Add([]byte("\x04\x05\x90\x04\x01!"), uint16(0))
	name := filepath.Join(f.TempDir(), "fuzz.pack")
	f.Fuzz(func(t *testing.T, data []byte, offset uint16) {
		if entries := parseIndex(data, ""); len(entries) > len(data)/62 {
			t.Fatalf("%d entries from %d bytes", len(entries), len(data))
		}
		findInIndex(data, ID{byte(offset)})
		if out, err := applyDelta([]byte("base"), data); err == nil {
			if size, _ := deltaSizes(data); size != int64(len(out)) {
				t.Fatalf("a delta of size %d made %d bytes", size, len(out))
			}
		}
		must(t, os.WriteFile(name, data, 0o600))
		_, _ = readPacked(name, int64(offset))
	})
}
