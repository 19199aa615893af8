package checkpoint

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/orbit/orbit/internal/text"
)

// builtinRules keep installed packages and interpreter caches out, also in a
// project with no .gitignore. A project's own rules can negate them.
const builtinRules = "node_modules/\n.venv/\n__pycache__/\n.pytest_cache/\n.mypy_cache/\n.ruff_cache/\n"

// An IgnoreFile is the text of a file in gitignore syntax.
type IgnoreFile struct {
	Text string
	// Above is the path from the file's folder down to the workspace, with a
	// final slash, for a file that lies outside it.
	Above string
}

type rule struct {
	// suffix is plain text that every match ends with, which rules out most paths.
	glob, suffix                   string
	negated, folderOnly, wholePath bool
}

// ruleSet is one ignore file, linked to those that it overrides.
type ruleSet struct {
	parent *ruleSet
	folder string // with a final slash, or empty for the top
	above  string
	rules  []rule
}

// with returns the rules that hold in a folder which has these ignore files.
func (set *ruleSet) with(folder string, files ...IgnoreFile) *ruleSet {
	for _, file := range files {
		set = &ruleSet{parent: set, folder: folder, above: file.Above}
		for line := range strings.Lines(text.Decode([]byte(file.Text))) {
			if parsed, ok := parseRule(line); ok {
				set.rules = append(set.rules, parsed)
			}
		}
	}
	return set
}

func parseRule(line string) (r rule, ok bool) {
	line = strings.TrimRight(line, "\r\n")
	for strings.HasSuffix(line, " ") && !strings.HasSuffix(line, `\ `) {
		line = line[:len(line)-1]
	}
	if strings.HasPrefix(line, "#") {
		return r, false
	}
	line, r.negated = strings.CutPrefix(line, "!")
	line, r.folderOnly = strings.CutSuffix(line, "/")
	r.wholePath = strings.Contains(line, "/")
	line = strings.TrimPrefix(line, "/")
	if strings.HasSuffix(line, "/**") {
		line += "/*" // to git, dir/** is what dir holds and not dir itself
	}
	r.glob = strings.ReplaceAll(strings.ReplaceAll(line, "{", `\{`), "}", `\}`)
	r.suffix = r.glob[strings.LastIndexAny(r.glob, `*?]\/`)+1:]
	return r, line != "" && doublestar.ValidatePattern(r.glob)
}

// ignores reports whether the last rule that matches the path excludes it.
func (set *ruleSet) ignores(path string, folder bool) bool {
	name := path[strings.LastIndexByte(path, '/')+1:]
	for ; set != nil; set = set.parent {
		relative := set.above + path[len(set.folder):]
		for _, r := range slices.Backward(set.rules) {
			subject := name
			if r.wholePath {
				subject = relative
			}
			if (folder || !r.folderOnly) && strings.HasSuffix(name, r.suffix) && doublestar.MatchUnvalidated(r.glob, subject) {
				return !r.negated
			}
		}
	}
	return false
}
