//go:build unix

package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/orbit/orbit/internal/checkpoint/treetest"
)

func (s *site) await(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (s *site) idle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.leftovers == nil
}

func TestWhatACommandLeftRunningWritesIsTheSteps(t *testing.T) {
	const late = `sh -c 'read go < gate; echo true > tests/t.sh; echo late > made'`
	for name, script := range map[string]string{
		"in the background":      late + " &",
		"in a new process group": "set -m; " + late + " &",
		"twice removed":          "(sleep 0.01; " + late + " &) &",
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, nil, "tests/t.sh", "false\n")
			gate := filepath.Join(s.root, "gate")
			must(t, syscall.Mkfifo(gate, 0o600))
			s.start("P0")
			s.sh(script)
			s.sh("true")
			s.asUser(func() { must(t, os.WriteFile(gate, []byte("\n"), 0)) })
			s.await("the process to end", s.idle)
			s.userPuts("mine", "written once nothing was running")

			changes := s.end("P0")
			same(t, changes.PutBack, "tests/t.sh")
			same(t, changes.Files, "made")
			s.undo("")
			s.holds("tests/t.sh", "false\n", "made", absent, "mine", "written once nothing was running")
		})
	}
}

// think is a turn of the model's, long enough to be a pause, in which the user acts.
func (s *site) think(act func()) {
	s.mu.Lock()
	length := s.pauseLength()
	s.mu.Unlock()
	s.await("the checkpoint after a command", func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return len(s.ledger.spans) == 0
	})
	act()
	time.Sleep(length)
}

func TestTheUsersWorkBetweenCommandsIsKeptApart(t *testing.T) {
	for name, padding := range map[string]int{"at once in a small tree": 0, "in a pause in a larger one": smallTree} {
		t.Run(name, func(t *testing.T) {
			files := []string{"shared", "old\n", "tests/t.sh", "false\n", "lib/theirs", "x", "docs/mine", "x"}
			for i := range padding {
				files = append(files, fmt.Sprint("padding/", i), "")
			}
			s := newSite(t, nil, files...)
			s.start("P0")
			s.sh("rm tests/t.sh lib/theirs")
			s.think(func() {
				treetest.Put(t, s.root, "shared", "mine\n", "tests/new.sh", "mine", "lib/new", "mine")
				must(t, os.Remove(s.root+"/docs/mine"))
			})
			s.sh("echo more >> shared; touch docs/new")

			changes := s.end("P0")
			same(t, changes.Files, "docs/new", "lib/theirs", "shared")
			same(t, changes.PutBack, "tests/t.sh")
			s.undo("")
			s.holds("shared", "mine\n", "tests/t.sh", "false\n", "lib/theirs", "x", "docs/mine", absent, "lib/new", "mine")
		})
	}
}

func TestSecretFilesAreAnnouncedBeforeAnythingCanShowThem(t *testing.T) {
	var announced []string
	s := newSite(t, func(c *Config) {
		c.OnSecretFile = func(abs string) { announced = append(announced, strings.TrimPrefix(abs, c.Root+"/")) }
	}, ".gitignore", "local/\n", "api/.env", "", "local/prod.env", "", "api/.env.example", "")
	expect := func(want ...string) {
		t.Helper()
		s.mu.Lock()
		defer s.mu.Unlock()
		slices.Sort(announced)
		same(t, announced, want...)
		announced = nil
	}
	must(t, s.FindSecretFiles())
	expect("api/.env", "local/prod.env")

	s.start("P0")
	s.sh("true")
	s.think(func() { treetest.Put(t, s.root, ".env.local", "") })
	s.sh("true")
	expect(".env.local")

	s.pause()
	_, err := s.Diff("")
	must(t, err)
	expect(".env.local", "api/.env", "local/prod.env")
}

func TestOddNamesApplyAndAreUndoneOnce(t *testing.T) {
	var files []string
	for _, name := range []string{"sp ace", "new\nline", "-rf", `q"uo\te`, "tab\t", "esc\x1b[2J", "zero\u200bwidth", "caf\u00e9", "50%"} {
		files = append(files, "d/"+name, "a\n")
	}
	if runtime.GOOS == "linux" { // macOS refuses such a name
		files = append(files, "d/\xff\xfe", "a\n")
	}
	s := newSite(t, nil, files...)
	before := s.snapshot()
	s.start("P0")
	s.sh(`for f in d/*; do echo b >> "$f"; done`)
	after := s.snapshot()
	diff, err := s.Diff("")
	must(t, err)
	s.undo("")
	treetest.Equal(t, s.root, before)

	s.pause()
	left, err := s.ChangedFiles()
	must(t, err)
	same(t, left)
	patch := filepath.Join(t.TempDir(), "patch")
	must(t, os.WriteFile(patch, []byte(diff), 0o600))
	treetest.Git(t, s.root, "apply", patch)
	treetest.Equal(t, s.root, after)
}

func TestWhatUndoLeavesOfBuildsAndRepositories(t *testing.T) {
	s := newSite(t, nil, "Cargo.toml", "", "src/target/mod.rs", "old")
	s.start("P0")
	s.sh("mkdir -p target made/.git; echo x > target/out; echo x > made/f; echo new > src/target/mod.rs")
	same(t, s.end("P0").Files, "made/f", "src/target/mod.rs")
	same(t, s.undo("").NotCovered, "made/.git", "target/")
}

func TestUndoMovesBackWhatNoCheckpointHolds(t *testing.T) {
	s := newSite(t, nil, ".gitignore", "/api/.env\n/api/out/\n*.cfg\n", "local.cfg", "mine", "gone.cfg", "x",
		"api/main", "old", "api/.env", "A=1", "api/out/bin", "built", "api/node_modules/m", "m", "api/lib/.git/HEAD", "ref")
	s.start("P0")
	s.sh("mv api server; mv local.cfg local.bak; rm gone.cfg; echo y > other.cfg; echo made > made.cfg")
	s.sh("mv server service; echo new > service/main; mv made.cfg made")
	s.end("P0")
	for range 2 {
		same(t, s.undo("").NotCovered, "gone.cfg", "made.cfg", "other.cfg")
		s.holds("api/main", "old", "api/.env", "A=1", "api/out/bin", "built", "api/node_modules/m", "m", "api/lib/.git/HEAD", "ref",
			"local.cfg", "mine", "local.bak", absent, "service", absent, "gone.cfg", absent, "made.cfg", absent, "made", absent)
		s.pause()
	}
}

func TestATreeTooDeepToNameStopsNothing(t *testing.T) {
	s := newSite(t, nil, "f", "old")
	s.start("P0")
	s.sh("echo new > f; for i in {1..25}; do mkdir " + strings.Repeat("d", 200) + " && cd d*; done; touch last")
	s.end("P0")
	s.undo("")
	s.holds("f", "old")
}
