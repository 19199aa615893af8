package search

import (
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/orbit/orbit/internal/text"
)

const maxIgnoreFile = 1 << 20

// ignoreFiles are read in each folder; a later one overrides an earlier one.
var ignoreFiles = []string{".gitignore", ".ignore"}

// A rule is one line of an ignore file, as gitignore(5) defines it.
type rule struct {
	prefix   string // of the paths in the ignore file's folder
	glob     string
	suffix   string // plain text that every match ends with: a quick way to rule most paths out
	negated  bool
	anchored bool // the glob is matched against the path, not the name
	dirOnly  bool
}

type rules []rule

// with adds the rules of a file in dir, if it can be read.
func (r rules) with(root *os.Root, dir, name string) rules {
	file, err := OpenRegular(root, path.Join(dir, name))
	if err != nil {
		return r
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, maxIgnoreFile))
	return append(slices.Clip(r), parseRules(folderPrefix(dir), text.Decode(content))...)
}

func parseRules(prefix, content string) rules {
	var parsed rules
	for line := range strings.Lines(content) {
		line = strings.TrimRight(line, "\r\n")
		glob := strings.TrimRight(line, " ")
		if strings.HasSuffix(glob, `\`) && glob != line {
			glob += " "
		}
		if strings.HasPrefix(glob, "#") {
			continue
		}
		r := rule{prefix: prefix}
		glob, r.negated = strings.CutPrefix(glob, "!")
		glob, r.dirOnly = strings.CutSuffix(glob, "/")
		r.anchored = strings.Contains(glob, "/")
		glob = strings.TrimPrefix(glob, "/")
		// Unlike doublestar, git has no {a,b}, and its dir/** leaves out dir itself.
		glob = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`).Replace(glob)
		if strings.HasSuffix(glob, "/**") {
			glob += "/*"
		}
		if glob != "" && doublestar.ValidatePattern(glob) {
			r.glob, r.suffix = glob, glob[strings.LastIndexAny(glob, `*?]\/`)+1:]
			parsed = append(parsed, r)
		}
	}
	return parsed
}

// ignore applies the last rule that matches.
func (r rules) ignore(rel string, isDir bool) bool {
	for _, rule := range slices.Backward(r) {
		if rule.dirOnly && !isDir || !strings.HasSuffix(rel, rule.suffix) {
			continue
		}
		subject := path.Base(rel)
		if rule.anchored {
			subject = strings.TrimPrefix(rel, rule.prefix)
		}
		if doublestar.MatchUnvalidated(rule.glob, subject) {
			return !rule.negated
		}
	}
	return false
}
