//go:build unix

package workspace

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/orbit/orbit/internal/checkpoint/treetest"
)

func whole(name, content string) FileChange { return FileChange{Path: name, Content: &content} }

func (s *site) offer(candidate int, changes ...FileChange) Proposal {
	s.Helper()
	proposal, err := Propose(s.Context(), s.stream, ProposeArgs{Step: "P0", Candidate: candidate, Changes: changes})
	must(s, err)
	return proposal
}

func TestProposeRefuses(t *testing.T) {
	var long strings.Builder
	var many []FileChange
	for i := range 300 {
		fmt.Fprintf(&long, "func f%d() {}\n", i)
		many = append(many, whole(fmt.Sprint("f", i), "x"))
	}
	s := newSite(t, func(c *Config) { c.Scope.Protect = []string{"go.mod"} }, "a", "1\n", "dir/b", "2\n", "tests/t", "t\n", "long.go", long.String())
	must(t, os.Symlink("dir", s.root+"/door"))
	want := s.snapshot()
	for _, c := range []struct {
		want    string
		changes []FileChange
	}{
		{"outside", []FileChange{whole("fine", "x"), whole("dir/../../x", "x")}},
		{"outside", []FileChange{whole(s.root+"/x", "x")}},
		{"outside", []FileChange{whole(`..\x`, "x")}},
		{"usable", []FileChange{whole("", "x")}},
		{"usable", []FileChange{whole("a\x00b", "x")}},
		{"usable", []FileChange{whole(strings.Repeat("n", 256), "x")}},
		{"symbolic link", []FileChange{whole("door/b", "x")}},
		{"symbolic link", []FileChange{whole("door", "x")}},
		{".cx", []FileChange{whole(".cx/state.json", "x")}},
		{".git", []FileChange{whole("dir/.git/hooks/pre-commit", "x")}},
		{".env", []FileChange{whole(".env", "x")}},
		{"--protect", []FileChange{whole("go.mod", "x")}},
		{"existing test", []FileChange{{Path: "tests/t", Delete: true}}},
		{"is a folder", []FileChange{whole("dir", "x")}},
		{"not a folder", []FileChange{whole("a/b", "x")}},
		{"file and as a folder", []FileChange{whole("n", "x"), whole("n/m", "x")}},
		{"long.go", []FileChange{whole("long.go", "func f0() {}\n// rest unchanged\n")}},
		{"no such file", []FileChange{{Path: "missing", Edits: []Edit{{"a", "b"}}}}},
		{"a: ", []FileChange{{Path: "a", Edits: []Edit{{"absent", "b"}}}}},
		{"2 MiB", []FileChange{whole("big", strings.Repeat("x", maxProposalFile+1))}},
		{"64 files", many},
		{"secret", []FileChange{whole("a", "[REDACTED]\n")}},
		{"changes nothing", []FileChange{whole("a", "1\n"), {Path: "missing", Delete: true}}},
		{"changes nothing", nil},
	} {
		same(t, s.offer(1, whole("a", "an earlier round\n")).Files, "a")
		proposal := s.offer(1, c.changes...)
		contains(t, proposal.Refusal, c.want)
		same(t, proposal.Files)
		contains(t, s.promoted(1).Refusal, "no usable proposal")
	}
	treetest.Equal(t, s.root, want)
}

func TestOnlyAFileThatWasShownIsReplacedWhole(t *testing.T) {
	s := newSite(t, nil, "a", "1\n", ".hidden", "kept\n", "empty", "")
	_, err := Excerpts(s.Context(), s.stream, ExcerptArgs{Budget: 1000})
	must(t, err)
	contains(t, s.offer(1, whole("a", "2\n"), whole("./.hidden", "lost\n")).Refusal, ".hidden, which exists")
	edited := FileChange{Path: ".hidden", Edits: []Edit{{"kept", "edited"}}}
	same(t, s.offer(1, whole("a", "2\n"), whole("empty", "x"), whole("new", "x"), edited).Files, ".hidden", "a", "empty", "new")
}

func TestAnEditOfNothingCreatesAFile(t *testing.T) {
	s := newSite(t, nil, "a", "1\n")
	contains(t, s.offer(1, FileChange{Path: "new", Edits: []Edit{{"", "made"}}}).Diff, "+made\n")
	contains(t, s.offer(1, FileChange{Path: "a", Edits: []Edit{{"", "lost"}}}).Refusal, "the old text is empty")
}

func TestOutputStaysInsideCx(t *testing.T) {
	for _, link := range []string{".cx", ".cx/moa"} {
		s, outside := newSite(t, nil), treetest.Dir(t)
		if link != ".cx" {
			must(t, os.Mkdir(s.root+"/.cx", 0o700))
		}
		must(t, os.Symlink(outside, s.root+"/"+link))
		want := treetest.Read(t, outside)
		_, err := Propose(t.Context(), s.stream, ProposeArgs{Step: "P0", Candidate: 1, Changes: []FileChange{whole("a", "x")}})
		fails(t, err)
		treetest.Equal(t, outside, want)
	}
}

func TestAdoptProposal(t *testing.T) {
	const dir = ".cx/moa/run-1/P0/"
	s := newSite(t, nil, "done", "same\n", dir+"candidate-1/pkg/new.go", "package pkg\n", dir+"candidate-1/done", "same\n", dir+"candidate-2/.git/config", "x", dir+"candidate-3/ok", "x")
	must(t, os.Symlink("ok", s.root+"/"+dir+"candidate-3/link"))
	for candidate, want := range []string{"unusable", "", ".git", "regular files"} {
		proposal, err := AdoptProposal(t.Context(), s.stream, CandidateArgs{"P0", candidate})
		must(t, err)
		if contains(t, proposal.Refusal, want); want == "" {
			same(t, proposal.Files, "done", "pkg/new.go")
		}
	}
	same(t, []string{s.promoted(1).Refusal}, "")
	s.holds("pkg/new.go", "package pkg\n")
}

func TestExcerpts(t *testing.T) {
	outside := treetest.Dir(t)
	treetest.Put(t, outside, "f", "OUTSIDE")
	s := newSite(t, nil, "src/main.rs", "fn main() {}\r\n", "src/near.zig", "near\n", "far/away.hs", "far\n", "logo.png", "\x89PNG\x00", ".env", "KEY=SECRET\n",
		"server.key", "SECRET\n", "big", strings.Repeat("0123456789\n", 2000))
	must(t, os.Symlink(".env", s.root+"/alias"))
	must(t, os.Symlink(outside, s.root+"/door"))
	describe := func(budget int, files ...string) (all []string) {
		excerpts, err := Excerpts(t.Context(), s.stream, ExcerptArgs{Files: files, Budget: budget})
		must(t, err)
		for _, e := range excerpts {
			contains(t, e.Text, "!SECRET", "!OUTSIDE", "!.env", "!\r")
			if budget -= len(e.Text); budget < 0 {
				t.Fatal("over the budget")
			}
			all = append(all, e.Path+map[bool]string{true: " partial"}[e.Partial]+map[bool]string{true: " missing"}[e.Missing])
		}
		return all
	}
	same(t, describe(1000, "./src/main.rs", ".env", "alias", "door/f", "../x", "logo.png", "new.rs", s.root+"/src/main.rs"),
		"src/main.rs", "logo.png partial", "new.rs missing", ".", "src/near.zig", "far/away.hs")
	same(t, describe(1000), ".", "far/away.hs", "src/main.rs", "src/near.zig")
	same(t, describe(110, "big", "far/away.hs"), "big partial", "far/away.hs partial")

	describe(1000, "src/main.rs")
	s.userPuts("src/main.rs", "the user's edit while candidates think\n")
	contains(t, s.offer(1, whole("src/main.rs", "stale\n")).Refusal, "has changed")
}

func TestTrialsAreParallelAndPrivate(t *testing.T) {
	for name, disabled := range map[string]bool{"sandboxed": false, "unconfined copy": true} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, func(c *Config) { c.Sandbox.Disabled = c.Sandbox.Disabled || disabled },
				"bin/answer", "echo 0\n", "dir/old", "x", "dir/stays", "x", "node_modules/dep", "x")
			must(t, os.Chmod(s.root+"/bin/answer", 0o755))
			must(t, os.Symlink(s.root+"/dir/stays", s.root+"/absolute"))
			want := s.snapshot()
			var trials sync.WaitGroup
			results, errs := make([][]CheckResult, 3), make([]error, 3)
			for i := range results {
				s.offer(i, whole("bin/answer", fmt.Sprintln("echo", i+1)), whole("new/file", "x"), FileChange{Path: "dir/old", Delete: true})
			}
			s.pause()
			for i := range results {
				trials.Go(func() {
					results[i], errs[i] = s.trial(t.Context(), TrialArgs{"P0", i, specs(
						"test $(bin/answer) = 2",
						"ls new/file node_modules/dep && test ! -e dir/old && test ! -e litter && touch litter && echo x >> absolute",
						"rm litter && grep xx dir/stays")})
				})
			}
			trials.Wait()
			for i, first := range []string{"1 false", "0 true", "1 false"} {
				must(t, errs[i])
				same(t, verdicts(results[i]), first, "0 true", "0 true")
			}
			treetest.Equal(t, s.root, want)
			if left, err := os.ReadDir(s.scratchDir()); len(left) > 0 || err != nil {
				t.Fatalf("left %v, %v", left, err)
			}
		})
	}
}

// BenchmarkTrialInGoSource measures a whole trial whose check does nothing.
func BenchmarkTrialInGoSource(b *testing.B) {
	s := &site{TB: b, root: treetest.GoSource(b)}
	s.open(testConfig(s.root, treetest.Dir(b)))
	same(b, s.offer(1, whole("fmt/extra.go", "package fmt\n")).Files, "fmt/extra.go")
	for b.Loop() {
		results, err := Trial(b.Context(), s.stream, TrialArgs{"P0", 1, specs("test -e fmt/extra.go")})
		must(b, err)
		same(b, verdicts(results), "0 true")
	}
}
