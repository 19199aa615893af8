//go:build unix

package checkpoint

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/orbit/orbit/internal/checkpoint/treetest"
	"github.com/orbit/orbit/internal/property"
)

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	root := treetest.Dir(t)
	git(t, root, "init", "-q")
	for _, folder := range []string{"", "a/", "a/b/", "a/b/a/", "b/", "{a,b}/"} {
		for _, name := range []string{"x", "x.log", "y.c", "#z", "sp ", ".h"} {
			put(t, root, folder+name, "")
		}
	}
	part := rapid.SampledFrom([]string{"a", "b", "x", "*", "**", "*.log", "?.c", "[xy]*", "[!x]", `\#z`, "#z", `sp\ `, "{a,b}", "x*"})
	line := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", "", "!", "/", "!/"}).Draw(t, "prefix") +
			strings.Join(rapid.SliceOfN(part, 1, 3).Draw(t, "parts"), "/") +
			rapid.SampledFrom([]string{"", "", "/", "  ", "\r"}).Draw(t, "suffix")
	})
	file := rapid.Map(rapid.SliceOfN(line, 0, 4), func(lines []string) string { return strings.Join(lines, "\n") + "\n" })
	property.Check(t, func(r *rapid.T) {
		put(r, root, ".gitignore", file.Draw(r, "top"), "a/.gitignore", file.Draw(r, "inner"), ".git/info/exclude", file.Draw(r, "exclude"))
		want := strings.FieldsFunc(git(r, root, "ls-files", "-z", "--others", "--exclude-standard"), func(c rune) bool { return c == 0 })
		slices.Sort(want)
		s := open(t, Config{Root: root})
		take(t, s)
		if got := covered(s); !slices.Equal(got, want) {
			r.Fatalf("covered %q\ngit lists %q", got, want)
		}
	})
}

func TestIgnoreRulesAreFrozen(t *testing.T) {
	root := treetest.Dir(t)
	put(t, root, ".gitignore", "\ufeff*.log\r\n", "a.log", "", "node_modules/x/index.js", "")
	s := open(t, Config{Root: root})
	take(t, s)
	put(t, root, ".gitignore", "hidden\n", "hidden", "x", "sub/.gitignore", "*\n", "sub/f", "")
	s = open(t, s.Config)
	take(t, s)
	same(t, covered(s), ".gitignore", "hidden", "sub/.gitignore", "sub/f")
}

func TestIgnoredPathsThatAreCoveredAllTheSame(t *testing.T) {
	root := treetest.Dir(t)
	put(t, root, ".gitignore", "out/\n*.local\n", "out/deep/tracked", "", "out/written", "old", "out/other", "", "kept.local", "", "not.local", "")
	git(t, root, "init", "-q")
	git(t, root, "add", "-f", "out/deep/tracked")
	s := open(t, Config{Root: root, Keep: func(name string) bool { return name == "kept.local" }})
	take(t, s)
	must(t, s.Cover(run, "out/written"))
	if len(s.History()) > 0 {
		t.Fatalf("covering a file counted as a change: %v", s.History())
	}
	s = open(t, s.Config)
	put(t, root, "out/written", "new", "out/deep/tracked", "new")
	same(t, take(t, s), "out/deep/tracked", "out/written")
	same(t, covered(s), ".gitignore", "kept.local", "out/deep/tracked", "out/written")
}

func TestRulesFromAboveTheTree(t *testing.T) {
	top := treetest.Dir(t)
	git(t, top, "init", "-q")
	put(t, top, ".gitignore", "*.log\n/mono/a/gen\n/f\nscratch/\n", "mono/.gitignore", "a/tmp\n")
	for _, root := range []string{"/mono/a", "/scratch"} {
		put(t, top+root, "f", "", "x.log", "", "gen", "", "tmp", "")
	}
	for root, want := range map[string][]string{"/mono/a": {"f"}, "/scratch": {"f", "gen", "tmp", "x.log"}} {
		s := open(t, Config{Root: top + root})
		take(t, s)
		same(t, covered(s), want...)
	}
}
