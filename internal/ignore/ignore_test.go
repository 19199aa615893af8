package ignore

import (
	"strings"
	"testing"
)

// Packages checkpoint and search compare their walks with git's own answer.

func TestExcludes(t *testing.T) {
	var none *Rules
	rules := none.With("", File{Text: "/app/gen\n", Above: "app/"}, File{Text: "\uFEFF*.log\r\nout/\n{a,b}\n\\{c\\}\n"}).With("sub/", File{Text: "!keep.log\n/local\n"})
	for path, want := range map[string]bool{
		"sub/a.log": true, "sub/keep.log": false, "sub/local": true, "sub/in/local": false, "sub/gen": false,
		"sub/out": false, "sub/out/": true, "sub/a": false, "sub/{a,b}": true, "sub/{c}": true,
	} {
		name, isFolder := strings.CutSuffix(path, "/")
		if got := rules.Excludes(name, isFolder); got != want || none.Excludes(name, isFolder) {
			t.Errorf("%s: excluded is %v, want %v", path, got, want)
		}
	}
	if !rules.parent.Excludes("gen", false) {
		t.Error("a rule from above the tree was not applied")
	}
}

func FuzzRules(f *testing.F) {
	f.Add("!/a/**/[b-c]*\\ \r\n{x}/", "a/q/b ")
	f.Fuzz(func(t *testing.T, content, name string) {
		if len(content)+len(name) > 60 {
			return
		}
		rules := (*Rules)(nil).With("", File{Text: content})
		if rules.With("", File{Text: "#" + strings.ReplaceAll(content, "\n", "")}).Excludes(name, true) != rules.Excludes(name, true) {
			t.Fatal("a comment changed the verdict")
		}
		if rules.With("", File{Text: "!*"}).Excludes(name+"x", false) {
			t.Fatal("a final !* did not win")
		}
	})
}
