package guards

import (
	"strings"
	"testing"
)

func TestOnlyAndProtect(t *testing.T) {
	for _, test := range []struct {
		glob, rel       string
		only, protected bool
	}{
		{"src", "src/a/b.go", true, true},
		{"src/", "src/a", true, true},
		{"./src/**", "src/a/b", true, true},
		{`.\src\*.go`, "src/a.go", true, true},
		{"src", "srcs/a", false, false},
		{"src", "lib/src/a", false, true},
		{"./src", "lib/src/a", false, false},
		{"src", "SRC/a", false, true},
		{"src/**", "src/../a", false, false},
		{"*.md", "docs/a.md", true, true},
		{"./*.md", "docs/a.md", false, false},
		{"*.{md,txt}", "a.go", false, false},
		{"app/[id]/**", "app/[id]/page.tsx", true, true},
		{".", "a/b", true, true},
	} {
		globs := []string{test.glob}
		if err := (Scope{Only: globs}).Validate(); err != nil {
			t.Error(err)
		}
		if err := (Scope{Only: globs}).Check(test.rel); (err == nil) != test.only {
			t.Errorf("--only %s on %s: %v", test.glob, test.rel, err)
		}
		if err := (Scope{Only: []string{"**"}, Protect: globs}).Check(test.rel); (err != nil) != test.protected {
			t.Errorf("--protect %s on %s: %v", test.glob, test.rel, err)
		}
	}
}

func TestBadGlobs(t *testing.T) {
	for glob, want := range map[string]string{
		" ": "empty", "/etc": "absolute", `C:\a`: "absolute", "~/a": "absolute", `a\..\b`: `".."`,
		"!a": "negated", "a[": "not a valid", strings.Repeat("{a,b}", 40): "groups",
	} {
		err := Scope{Protect: []string{glob}}.Validate()
		if err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "--protect") {
			t.Errorf("%q: got %v, want %s", glob, err, want)
		}
	}
}

func TestTestsAndRunners(t *testing.T) {
	scope := Scope{TestGlobs: []string{"**/*_test.go", "**/tests/**", "*Test.java"}}
	for rel, want := range map[string]bool{"a_test.go": true, "a/tests/b/c": true, "a/BTest.java": true, "Latest.java": false, "a.go": false} {
		if scope.IsTest(rel) != want {
			t.Errorf("IsTest(%s) is not %v", rel, want)
		}
	}
	for rel, want := range map[string]bool{"Makefile": true, "web/package.json": true, "jest.config.ts": true, "main.go": false} {
		if IsRunnerFile(rel) != want {
			t.Errorf("IsRunnerFile(%s) is not %v", rel, want)
		}
	}
}

func TestCheckWritePath(t *testing.T) {
	for code, paths := range map[string][]string{
		CodeStateWrite: {".cx", "./.CX/a", `a\..\.cx\b`, ".cx./a"},
		CodeGitWrite:   {".git", "a/.Git/config", ".g\u200cit/a", "GIT~1/a", ".git::$INDEX_ALLOCATION/a"},
		CodeSecret:     {".env", "a/.ENV.local", "prod.env"},
		"":             {"", ".cxx", ".gitignore", ".github/a", ".env.example", ".env.local.sample", "env.go", ".env/bin/python"},
	} {
		for _, rel := range paths {
			if d := CheckWritePath(rel); codeOf(d) != code {
				t.Errorf("%q: got %v, want %q", rel, d, code)
			}
		}
	}
}
