package workspace

import (
	"path"
	"slices"
	"strings"
)

// ranNoTests reports whether a command that exited 0 is plainly one test runner
// which found nothing to run. In any doubt it answers no: a command that does
// more than test, or one that means to run none, may prove something all the same.
func ranNoTests(command, output string) bool {
	command = strings.TrimSuffix(strings.TrimSpace(command), "2>&1")
	if rest, ok := strings.CutPrefix(command, "cd "); ok {
		_, command, _ = strings.Cut(rest, "&&")
	}
	words := strings.Fields(command)
	for len(words) > 0 && strings.Contains(words[0], "=") {
		words = words[1:]
	}
	if len(words) < 2 || strings.ContainsAny(command, ";&|\n") || strings.Contains(command, "^$") {
		return false
	}
	// counts reports whether there is a summary line, and each one says zero.
	counts := func(summary func(line string) bool, zero ...string) (found bool) {
		for line := range strings.Lines(output) {
			if line = strings.TrimSpace(line); summary(line) {
				if found = slices.ContainsFunc(zero, func(s string) bool { return strings.Contains(line, s) }); !found {
					return false
				}
			}
		}
		return found
	}
	starts := func(prefixes ...string) func(string) bool {
		return func(line string) bool {
			return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(line, p) })
		}
	}
	switch program := path.Base(words[0]); {
	case program == "go" && words[1] == "test":
		otherWork := slices.ContainsFunc(words, starts("-bench", "-fuzz", "-list", "-exec")) || slices.Contains(words, "-c")
		return !otherWork && counts(starts("ok ", "ok\t", "? ", "?\t"), "[no test files]", "[no tests to run]")
	case program == "cargo" && words[1] == "test":
		return counts(starts("test result: "), " 0 passed; 0 failed; ")
	case strings.HasPrefix(program, "python") && slices.Contains(words, "unittest"):
		return counts(starts("Ran "), "Ran 0 tests ")
	case program == "node" && slices.Contains(words, "--test"):
		return counts(starts("# tests ", "ℹ tests "), " tests 0")
	}
	return false
}
