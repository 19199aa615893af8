package search

import (
	"context"
	"fmt"
	"go/build"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/orbit/orbit/internal/property"
	"github.com/orbit/orbit/internal/testenv"
)

func openTree(t testing.TB, dir string) Tree {
	t.Helper()
	root, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { root.Close() })
	return Tree{Root: root, Start: ".", Skip: func(rel string) bool { return rel == ".git" }}
}

func newTree(t *testing.T, files map[string]string) Tree {
	t.Helper()
	tree := openTree(t, t.TempDir())
	for name, content := range files {
		if err := tree.Root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := tree.Root.WriteFile(name, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return tree
}

func list(t *testing.T, tree Tree) []string {
	var names []string
	for file := range tree.Files(t.Context()) {
		names = append(names, file.Path)
	}
	slices.Sort(names)
	return names
}

func grep(t *testing.T, tree Tree, expression string) []Match {
	t.Helper()
	pattern, err := Compile(expression)
	if err != nil {
		t.Fatal(err)
	}
	matches, err := tree.Grep(t.Context(), Query{Pattern: pattern, Limit: 1000})
	if err != nil {
		t.Fatal(err)
	}
	return matches
}

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	files := map[string]string{
		".gitignore":     "\uFEFF*.log\r\n!keep.log\r\n# note\n/top\nbuild/\ndoc/*.html\na/**/z\nout/**\n!out/kept\n{x,y}\n\\#hash\nspace\\ \ntrail  \n[0-9].txt\n**/gen\n",
		"sub/.gitignore": "!*.log\n/local\ndeep/one\n",
	}
	for _, name := range []string{
		"a.log", "keep.log", "top", "sub/top", "build/x", "sub/build", "doc/a.html", "doc/in/a.html", "a/z", "a/b/c/z", "out/gone",
		"out/kept", "x", "{x,y}", "#hash", "space ", "trail", "1.txt", "11.txt", "gen", "sub/gen/x", "sub/a.log", "sub/local", "sub/in/local",
		"sub/deep/one", "deep/one", ".hidden", "excluded",
	} {
		files[name] = ""
	}
	tree := newTree(t, files)
	git := func(args ...string) string {
		command := exec.Command("git", append([]string{"-c", "core.excludesFile=" + os.DevNull}, args...)...)
		command.Dir = tree.Root.Name()
		output, err := command.Output()
		if err != nil {
			t.Fatal(err)
		}
		return string(output)
	}
	git("init", "-q")
	if err := tree.Root.WriteFile(".git/info/exclude", []byte("excluded\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	want := strings.Split(strings.TrimSuffix(git("ls-files", "-z", "--others", "--exclude-standard"), "\x00"), "\x00")
	if got := list(t, tree); !slices.Equal(got, want) {
		t.Errorf("walked %q\ngit has %q", got, want)
	}
	for start, want := range map[string]string{"doc": "doc/in/a.html", "build": "build/x", "a.log": "a.log"} {
		tree.Start = start
		if got := list(t, tree); !slices.Equal(got, []string{want}) {
			t.Errorf("from %s: %q, want %s", start, got, want)
		}
	}
}

func TestGrepReadsFilesAsTheyAreSaved(t *testing.T) {
	tree := newTree(t, map[string]string{
		"binary": "hit\n\x00", "bom": "\uFEFFhit\n", "crlf": "miss\r\nhit\r\n", "last": "\nhit",
		"long":  strings.Repeat("filler line\n", 100_000) + "hit\n",
		"utf16": "\xFF\xFEh\x00i\x00t\x00\r\x00\n\x00",
	})
	want := []Match{{"bom", 1, "hit"}, {"crlf", 2, "hit"}, {"last", 2, "hit"}, {"long", 100_001, "hit"}, {"utf16", 1, "hit"}}
	if got := grep(t, tree, "^hit$"); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestGrepShowsTheMatchInAHugeLine(t *testing.T) {
	padding := strings.Repeat("word ", longestLine/4)
	got := grep(t, newTree(t, map[string]string{"min.js": "first\n" + padding + "NEEDLE " + padding + "\nNEEDLE\n"}), "NEEDLE")
	if len(got) != 2 || got[0].Line != 2 || got[1].Line != 3 || !strings.Contains(got[0].Text, "word NEEDLE word") || len(got[0].Text) > 2*excerptWidth {
		t.Errorf("got %.600v", got)
	}
}

func TestExcerptDoesNotCutThroughAToken(t *testing.T) {
	token := strings.Repeat("S3cr", 10)
	for padding := 60; padding < 110; padding++ {
		got := Excerpt([]byte(strings.Repeat("é", padding)+" "+token+" "+strings.Repeat("x ", 50)), 0, 100)
		if !utf8.ValidString(got) || strings.Contains(got, "S") && !strings.Contains(got, token) {
			t.Fatalf("after %d characters: %q", padding, got)
		}
	}
}

func joined(most int, pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, most), func(s []string) string { return strings.Join(s, "") })
}

var (
	expressions = joined(5, "ab", "K", "s", "é", "(?i)", "|", "(ab|Ks)", "b*", "a+", "b?", "a{2}", ".", `\w`, `\W`, `\s`, `\b`, `\B`, "^", "$", "[^a]", `\x{FFFD}`, "[&~-]", "()")
	contents    = joined(12, "a", "b", "AB", "k", "K", "\u212A", "s", "\u017F", "é", "É", " ", "-", "\n", "\r\n", "\xd6")
)

// plainly is what a search means: the expression tried on every line.
func plainly(expression, content string) []int {
	var numbers []int
	for i, line := range slices.Collect(strings.Lines(content)) {
		if regexp.MustCompile(expression).MatchString(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")) {
			numbers = append(numbers, i+1)
		}
	}
	return numbers
}

func checkScan(t rapid.TB, expression, content string) {
	pattern, err := Compile(expression)
	if err != nil {
		return
	}
	matches, err := newScanner(pattern).scan(context.Background(), strings.NewReader(content), len(content)+1)
	var got []int
	for _, match := range matches {
		got = append(got, match.Line)
	}
	if want := plainly(expression, content); err != nil || !slices.Equal(got, want) {
		t.Fatalf("%q in %q: lines %v, %v; want %v", expression, content, got, err, want)
	}
}

func TestThePrefilterLosesNoMatch(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		expression := expressions.Draw(t, "expression")
		for range 10 {
			checkScan(t, expression, contents.Draw(t, "content"))
		}
	})
}

func TestAlternationsArePrefiltered(t *testing.T) {
	pattern, err := Compile(`\b(alpha|beta\d+)\s`)
	if err != nil || len(pattern.needles) != 2 || string(pattern.needles[0].text) != "alpha" || string(pattern.needles[1].text) != "beta" {
		t.Errorf("needles %v, %v", pattern.needles, err)
	}
}

func TestRipgrepChangesNoResult(t *testing.T) {
	testenv.Need(t, "rg")
	files := map[string]string{"-": "ab\n", "wide": "\xFF\xFEa\x00b\x00", "marked": "\uFEFFab\r\n"}
	for i := range 2 * fewestForRipgrep {
		files[fmt.Sprintf("d%d/f%d", i%5, i)] = contents.Example(i)
	}
	tree := newTree(t, files)
	for seed := range 60 {
		expression := expressions.Example(seed)
		pattern, err := Compile(expression)
		if err != nil {
			continue
		}
		query := Query{Pattern: pattern, Limit: 1000, Ripgrep: "rg"}
		if _, err := tree.shortlist(t.Context(), query, []string{"-"}); err != nil {
			t.Errorf("ripgrep refused %q as %q: %v", expression, loosen(pattern.tree), err)
		}
		for _, query.Ripgrep = range []string{"rg", "/no/such/program"} {
			got, err := tree.Grep(t.Context(), query)
			if want := grep(t, tree, expression); err != nil || !slices.Equal(got, want) {
				t.Errorf("%q with %s: %v, %v\nwant %v", expression, query.Ripgrep, got, err, want)
			}
		}
	}
}

func FuzzScan(f *testing.F) {
	f.Add(`(?i)ab|\bk$`, "xAB\r\n\u212A\n")
	f.Fuzz(func(t *testing.T, expression, content string) {
		if !strings.Contains(content, "\x00") {
			checkScan(t, expression, "\n"+content)
		}
	})
}

func BenchmarkGrepStandardLibrary(b *testing.B) {
	tree := openTree(b, filepath.Join(build.Default.GOROOT, "src"))
	engines := map[string]string{"go": ""}
	if program, err := exec.LookPath("rg"); err == nil {
		engines["ripgrep"] = program
	}
	for _, expression := range []string{`ErrShortWrite`, `func \w+Context\(`, `(?i)deadline exceeded`, `ErrShortWrite|ErrNoProgress`, `[g-z]{22}\d`} {
		pattern, err := Compile(expression)
		if err != nil {
			b.Fatal(err)
		}
		for engine, program := range engines {
			b.Run(engine+"/"+expression, func(b *testing.B) {
				for b.Loop() {
					if _, err := tree.Grep(b.Context(), Query{Pattern: pattern, Limit: 251, Ripgrep: program}); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
