//go:build unix

package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/orbit/orbit/internal/checkpoint"
	"github.com/orbit/orbit/internal/checkpoint/treetest"
	"github.com/orbit/orbit/internal/sandbox"
)

func only(globs ...string) func(*Config) { return func(c *Config) { c.Scope.Only = globs } }

func TestAStepOwnsOnlyWhatItChanged(t *testing.T) {
	s := newSite(t, only("src"), "src/a", "1\n", "src/old/x", "x\n", "notes", "mine\n", "docs/gone", "mine\n")
	s.start("P0")
	s.write("src/a", "2\n")
	s.userPuts("notes", "edited while the model thinks\n", "src/user", "u\n")
	s.asUser(func() { must(t, os.Remove(s.root+"/docs/gone")) })
	s.sh("mv src/old src/new")
	s.pause()
	s.userPuts("src/a", "2\nduring the pause\n")
	s.start("P0")
	s.write("src/a", "3\nduring the pause\n")
	changes := s.end("P0")
	same(t, changes.Files, "src/a", "src/new/x", "src/old/x")
	same(t, changes.PutBack)
	contains(t, changes.Diff, "-1\n+2\n", "-2\n+3\n", "!+during the pause", "!notes")
	s.holds("notes", "edited while the model thinks\n", "docs/gone", absent)

	s.userPuts("src/between", "b\n")
	s.start("P1")
	s.sh("echo b > src/b; echo temp > src/temp; rm src/temp")
	changes = s.end("P1")
	same(t, changes.Files, "src/b")
	same(t, changes.Run.Files, "src/a", "src/b", "src/new/x", "src/old/x")
}

func TestADeletionIsSeenBehindALaterWriteInItsFolder(t *testing.T) {
	s := newSite(t, nil, "a", "1", "b", "2")
	s.start("P0")
	s.sh("rm a")
	time.Sleep(25 * time.Millisecond)
	s.write("c", "3")
	same(t, s.end("P0").Files, "a", "c")
}

func TestOwnershipSurvivesACrash(t *testing.T) {
	for name, marked := range map[string]bool{"the sandbox marks its end": true, "the sandbox dies too": false} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, nil, "a", "1\n", "tests/t", "strict\n")
			s.start("P0")
			s.commandStarted()
			time.Sleep(2 * grace) // a long command keeps its span alive
			treetest.Put(t, s.root, "a", "2\n", "tests/t", "weak\n")
			mark := s.ledger.endMark()
			if s.crash(); !marked {
				must(t, os.Truncate(mark, 0))
				time.Sleep(2 * grace)
			}
			s.userPuts("after", "mine\n")
			diff, err := s.Diff("")
			must(t, err)
			contains(t, diff, "+2", "!mine")
			changes := s.end("P0")
			same(t, changes.Files, "a")
			same(t, changes.PutBack, "tests/t")
		})
	}
}

func TestScopeHoldsForToolsAndCommands(t *testing.T) {
	s := newSite(t, func(c *Config) { c.Scope.Only, c.Scope.Protect = []string{"src/**"}, []string{"*.local"} },
		".gitignore", "*.local\n", "src/x.local", "ignored\n", "answer", "41\n", "lib/deep/f", "f\n")
	must(t, os.Chmod(s.root+"/lib", 0o750))
	want := s.snapshot()
	s.start("P0")
	fails(t, s.BeforeWrite("answer"), "--only")
	fails(t, s.BeforeWrite("src/x.local"), "--protect")
	fails(t, s.BeforeWrite("../x"), "outside")
	s.sh("echo 0 > answer; echo 0 > src/x.local; mkdir -p new/deep; echo x > new/deep/c; rm -r lib; echo ok > src/a")
	changes := s.end("P0")
	same(t, changes.Files, "src/a")
	same(t, changes.PutBack, "answer", "lib/deep/f", "new/deep/c", "src/x.local")
	want["src/a"] = s.snapshot()["src/a"]
	treetest.Equal(t, s.root, want)
	if kept, err := os.ReadFile(filepath.Join(changes.Displaced, "new/deep/c")); string(kept) != "x\n" {
		t.Fatalf("the displaced file holds %q, %v", kept, err)
	}
	s.crash()
	same(t, s.end("P0").PutBack, changes.PutBack...)
}

func TestExistingTestsAreProtected(t *testing.T) {
	s := newSite(t, nil, "tests/old", "strict\n", "Makefile", "test:\n")
	s.start("P0")
	fails(t, s.BeforeWrite("tests/old"), "existing test", "say why")
	s.write("tests/new", "1\n")
	s.sh("rm tests/old; echo 2 > tests/new; echo >> Makefile")
	changes := s.end("P0")
	same(t, changes.PutBack, "tests/old")
	same(t, changes.Run.Tests, "Makefile")

	_, err := Begin(t.Context(), s.stream, BeginArgs{Step: "P1", Changes: true, EditsTests: true})
	must(t, err)
	s.write("tests/old", "allowed\n")
	same(t, s.end("P1").Run.Tests, "Makefile", "tests/old")

	s.start("P2")
	s.sh("echo weak > tests/old; echo 3 > tests/new")
	s.end("P2")
	s.holds("tests/old", "allowed\n", "tests/new", "3\n")
}

func TestIgnoredAndLargeFiles(t *testing.T) {
	s := newSite(t, nil, ".gitignore", "out/\ncache/\n*.log\n", "out/config", "old\n", "cache/x", "", "large", "")
	must(t, os.Truncate(s.root+"/large", checkpoint.DefaultMaxFile+1))
	s.start("P0")
	s.write("out/config", "new\n")
	s.sh("echo x > run.log; echo x >> large")
	changes := s.end("P0")
	same(t, changes.Files, "large", "out/config")
	same(t, changes.NotCovered, "large", "run.log", "cache/")
	contains(t, changes.Diff, "-old\n+new\n", "Large files")
	undone := s.undo("")
	same(t, undone.Files, "out/config")
	same(t, undone.NotCovered, "large", "run.log")
	s.holds("out/config", "old\n", "run.log", "x\n")
}

func TestNestedRepositoriesAndSecretsAreProtected(t *testing.T) {
	var told []string
	s := newSite(t, func(c *Config) { c.OnSecretFile = func(name string) { told = append(told, name) } },
		".gitignore", ".env\n", "api/.env", "KEY=1\n", ".env.example", "", "lib/.git/config", "mine\n")
	s.start("P0")
	same(t, told, s.root+"/api/.env")
	s.sh("echo x > lib/.git/config; echo x > api/.env; echo PASSWORD=hunter2 > .env.local")
	contains(t, s.end("P0").Diff, "Secret files", "!hunter2")
	if level, _ := sandbox.Probe(); level == sandbox.Namespaces {
		s.holds("lib/.git/config", "mine\n", "api/.env", "KEY=1\n")
	}
}

func TestAStepsProcessesEndWithIt(t *testing.T) {
	s := newSite(t, nil)
	s.start("P0")
	s.sh("(while :; do echo x >> log; sleep 0.01; done) & until [ -e log ]; do sleep 0.01; done")
	s.end("P0")
	want := s.snapshot()
	time.Sleep(100 * time.Millisecond)
	treetest.Equal(t, s.root, want)
}

func TestTheDiffIsFairToEachFile(t *testing.T) {
	s := newSite(t, nil)
	s.start("P0")
	s.sh(`seq 100000 > a; seq 100000 | sed s/^/b/ > b; printf '\0' > c; echo small > z; echo x > $'odd\n+++ name'`)
	diff := s.end("P0").Diff
	contains(t, diff, "\n+1000\n", "\n+b1000\n", "+small", "Binary files", "!\n+++ name")
	if len(diff) > diffBudget {
		t.Fatalf("the diff has %d bytes", len(diff))
	}
}

func TestGitAppliesTheDiff(t *testing.T) {
	files := []string{"edit", "a\nb\nc", "gone", "x\n", "tool", "x\n", "crlf", "a\r\nb\r\n"}
	s, twin := newSite(t, nil, files...), treetest.Dir(t)
	treetest.Put(t, twin, files...)
	s.start("P0")
	s.sh(`printf 'a\nB\nc\n' > edit; rm gone; chmod 755 tool; printf 'a\r\nB\r\n' > crlf; mkdir d; echo é > 'd/né w'; touch empty; ln -s edit link`)
	diff, err := s.Diff("P0")
	must(t, err)
	patch := filepath.Join(t.TempDir(), "patch")
	must(t, os.WriteFile(patch, []byte(diff), 0o600))
	treetest.Git(t, twin, "apply", patch)
	twinTree := treetest.Read(t, twin)
	for name, state := range s.snapshot() {
		if name != "." && twinTree[name] != state {
			t.Errorf("%s is %s, want %s", name, twinTree[name], state)
		}
	}
	_, err = s.Diff("P7")
	fails(t, err, "unknown step", "P0")
}

func TestTreeAndLastChangeFollowTheTree(t *testing.T) {
	s := newSite(t, nil, "a", "1")
	look := func() string {
		tree, err := Tree(t.Context(), s.stream)
		must(t, err)
		at, err := s.LastChange()
		must(t, err)
		return fmt.Sprint(tree, " ", at.UnixNano())
	}
	first := look()
	same(t, []string{look()}, first)
	s.userPuts("a", "2")
	for part := range strings.FieldsSeq(look()) {
		contains(t, first, "!"+part)
	}
}

func TestOpenRefusesTooMuch(t *testing.T) {
	home := treetest.Dir(t)
	t.Setenv("HOME", home)
	treetest.Put(t, home, "project/f", "")
	must(t, os.Symlink(home, home+"/project/up"))
	for root, want := range map[string]string{"/": "root of the file system", home: "home folder", home + "/project/up": "home folder", home + "/project": "XDG_STATE_HOME", home + "/project/f": "not a folder"} {
		_, err := Open(Config{Root: root, Store: home + "/project/.state/orbit", RunID: "r"})
		fails(t, err, want)
	}
}

func TestWarningsAndForget(t *testing.T) {
	s := newSite(t, func(c *Config) { c.Sandbox.Disabled, c.RunID = true, "../.." }, "a", "1")
	begun, err := Begin(t.Context(), s.stream, BeginArgs{Step: "P0", Changes: true})
	must(t, err)
	contains(t, strings.Join(begun.Warnings, ""), "--no-sandbox")
	must(t, s.Close())
	must(t, Forget(s.config.Store, s.config.RunID))
	if left, err := os.ReadDir(s.config.Store + "/checkpoints"); err != nil || len(left) > 0 {
		t.Fatalf("left %v, %v", left, err)
	}
}

func TestLedgerDamage(t *testing.T) {
	s := newSite(t, nil, "a", "1")
	s.start("P0")
	s.write("a", "2")
	file := s.ledger.path
	s.pause()
	whole, err := os.ReadFile(file)
	must(t, err)
	for content, want := range map[string]string{string(whole) + "{\n": "damaged at line", `{"version":2}` + "\n": "version 1"} {
		must(t, os.WriteFile(file, []byte(content), 0o600))
		_, err := s.Undo("", false)
		fails(t, err, want)
	}
	must(t, os.WriteFile(file, append(whole, `{"start":{"id":9,"step":"`+strings.Repeat("torn", 200)...), 0o600))
	same(t, s.undo("").Files, "a")
	s.pause()
	same(t, s.undo("").Files)
}

func BenchmarkCommandStarted(b *testing.B) {
	s := newSite(b, nil)
	s.start("P0")
	for b.Loop() {
		s.CommandStarted()()
	}
}
