package guards

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// CheckWritePath refuses a write to Orbit's records, to any .git and to secret
// .env files. rel is relative to the workspace, with its links resolved.
func CheckWritePath(rel string) *Denial {
	parts := segments(rel)
	switch {
	case parts[0] == ".cx":
		return denyStateWrite()
	case slices.Contains(parts, ".git"):
		return &Denial{CodeGitWrite, "Files under .git are not edited directly. Change the working files, and tell the user if the repository itself needs a change."}
	case SecretFile(rel):
		return &Denial{CodeSecret, "This file holds the user's secrets and is read-only. Put new variable names in .env.example, and tell the user what to set."}
	}
	return nil
}

func denyStateWrite() *Denial {
	return &Denial{CodeStateWrite, ".cx holds Orbit's own records and is read-only. Leave it alone, and keep your files elsewhere in the workspace."}
}

// SecretFile reports whether rel names a .env file with real values, such as
// .env, .env.local or prod.env, rather than a template such as .env.example.
func SecretFile(rel string) bool {
	name := foldName(path.Base(slashed(rel)))
	if !strings.HasPrefix(name, ".env.") && !strings.HasSuffix(name, ".env") {
		return false
	}
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		switch word {
		case "example", "examples", "sample", "template", "tmpl", "tpl", "dist", "default", "defaults", "schema",
			"js", "mjs", "cjs", "ts", "md", "go":
			return false
		}
	}
	return true
}

// IsRunnerFile reports whether rel decides which tests run and how, so that a
// change to it deserves the reviewer's eye.
func IsRunnerFile(rel string) bool {
	name := strings.ToLower(path.Base(slashed(rel)))
	switch name {
	case "makefile", "gnumakefile", "justfile", "taskfile.yml", "taskfile.yaml", "cmakelists.txt",
		"package.json", "deno.json", "bunfig.toml", "cargo.toml", "rakefile", ".rspec", "mix.exs",
		"conftest.py", "pytest.ini", "tox.ini", "noxfile.py", "setup.cfg", "pyproject.toml", "pom.xml":
		return true
	}
	return hasAnyPrefix(name, "jest.config.", "vitest.config.", "playwright.config.", "cypress.config.",
		"karma.conf.", ".mocharc.", "build.gradle", "phpunit.xml")
}

func slashed(name string) string { return path.Clean(strings.ReplaceAll(name, `\`, "/")) }

func segments(rel string) []string {
	parts := strings.Split(slashed(rel), "/")
	for i, part := range parts {
		parts[i] = foldName(part)
	}
	return parts
}

// foldName drops what some file system ignores in a name: case, invisible
// characters (HFS+), and trailing dots, spaces and stream names (NTFS).
func foldName(name string) string {
	name, _, _ = strings.Cut(name, ":")
	name = strings.TrimRight(strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name), ". ")
	switch name {
	case "git~1", "cx~1", "env~1": // Windows short names
		return "." + strings.TrimSuffix(name, "~1")
	}
	return name
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}
