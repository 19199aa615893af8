// Package ignore decides which paths files in gitignore(5) syntax exclude.
package ignore

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/orbit/orbit/internal/text"
)

// MaxFile is the most bytes of an ignore file that are worth reading.
const MaxFile = 1 << 20

// A File is the text of an ignore file.
type File struct {
	Text string
	// Above is the path from the file's folder down to the top of the tree, with
	// a final slash, for a file that lies outside the tree.
	Above string
}

type rule struct {
	// suffix is plain text that every match ends with, which rules out most paths.
	glob, suffix                   string
	negated, folderOnly, wholePath bool
}

// Rules are those of one file, linked to those that it overrides. They never
// change, and nil excludes nothing.
type Rules struct {
	parent        *Rules
	folder, above string
	rules         []rule
}

// With returns the rules that hold in a folder which has these files, weakest
// first. The folder has a final slash, or is empty for the top.
func (set *Rules) With(folder string, files ...File) *Rules {
	for _, file := range files {
		set = &Rules{parent: set, folder: folder, above: file.Above}
		for line := range strings.Lines(text.Decode([]byte(file.Text))) {
			if parsed, ok := parseRule(line); ok {
				set.rules = append(set.rules, parsed)
			}
		}
	}
	return set
}

// Unlike doublestar, git has no {a,b}.
var escapeBraces = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`)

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
	r.glob = escapeBraces.Replace(line)
	r.suffix = r.glob[strings.LastIndexAny(r.glob, `*?]\/`)+1:]
	return r, line != "" && doublestar.ValidatePattern(r.glob)
}

// Excludes reports whether the last rule that matches a path excludes it. The
// path starts at the top, and lies in every folder that was given to With.
func (set *Rules) Excludes(path string, isFolder bool) bool {
	name := path[strings.LastIndexByte(path, '/')+1:]
	for ; set != nil; set = set.parent {
		relative := set.above + path[len(set.folder):]
		for _, r := range slices.Backward(set.rules) {
			subject := name
			if r.wholePath {
				subject = relative
			}
			if (isFolder || !r.folderOnly) && strings.HasSuffix(name, r.suffix) && doublestar.MatchUnvalidated(r.glob, subject) {
				return !r.negated
			}
		}
	}
	return false
}
