package moa

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/orbit/orbit/internal/workspace"
)

var syntax = sync.OnceValue(func() (s struct{ fence, attribute, heading, deletion *regexp.Regexp }) {
	s.fence = regexp.MustCompile("^ {0,3}(`{3,}|~{3,})([^`]*)$")
	s.attribute = regexp.MustCompile(`(?i)(?:^|\s)(?:file|path|filepath)=(?:"([^"]+)"|'([^']+)'|(\S+))`)
	s.heading = regexp.MustCompile(`^#* *\**File:\** *(\S.*?)\**$`)
	s.deletion = regexp.MustCompile(`^DELETE_FILE: *(\S.*)$`)
	return s
})

// parse reads the changes that a candidate's reply proposes. The workspace
// judges their paths.
func parse(reply string) ([]workspace.FileChange, error) {
	var (
		changes []workspace.FileChange
		heading string
		err     error
	)
	lines := strings.Split(strings.ReplaceAll(reply, "\r\n", "\n"), "\n")
	for at := 0; at < len(lines) && err == nil; at++ {
		line := strings.TrimRight(lines[at], " \t")
		if opening := syntax().fence.FindStringSubmatch(line); opening != nil {
			name := heading
			if attribute := syntax().attribute.FindStringSubmatch(opening[2]); attribute != nil {
				name = cmp.Or(attribute[1:]...)
			}
			length, closed := blockLength(lines[at+1:], opening[1])
			if name != "" && !closed {
				return nil, fmt.Errorf("the block for %s never ends", name)
			} else if name != "" {
				changes, err = addBlock(changes, tidy(name), unindent(lines[at+1:at+1+length], strings.Index(line, opening[1])))
			}
			at, heading = at+length+1, ""
		} else if match := syntax().deletion.FindStringSubmatch(line); match != nil {
			changes, err = add(changes, workspace.FileChange{Path: tidy(match[1]), Delete: true})
		} else if match := syntax().heading.FindStringSubmatch(line); match != nil {
			heading = match[1]
		} else if line != "" {
			heading = ""
		}
	}
	if err == nil && len(changes) == 0 {
		err = errors.New("it proposes no file")
	}
	return changes, err
}

// blockLength finds the line that closes a fence. Models often nest a block with
// a language in a fence of the same length, so such a block is stepped over
// instead of cutting the file short.
func blockLength(lines []string, fence string) (length int, closed bool) {
	nested := false
	for i, line := range lines {
		match := syntax().fence.FindStringSubmatch(strings.TrimRight(line, " \t"))
		switch {
		case match == nil || !strings.HasPrefix(match[1], fence):
		case match[2] != "" || nested:
			nested = match[2] != ""
		default:
			return i, true
		}
	}
	return len(lines), false
}

// unindent removes the indentation that a block shares with its fence, as in a list.
func unindent(lines []string, width int) []string {
	margin, bare := strings.Repeat(" ", width), make([]string, len(lines))
	for i, line := range lines {
		var indented bool
		if bare[i], indented = strings.CutPrefix(line, margin); !indented && strings.TrimSpace(line) != "" {
			return lines
		}
	}
	return bare
}

func tidy(name string) string {
	return path.Clean(strings.ReplaceAll(strings.Trim(name, "`\"' "), `\`, "/"))
}

const (
	searchMark  = "<<<<<<< SEARCH"
	dividerMark = "======="
	replaceMark = ">>>>>>> REPLACE"
)

func addBlock(changes []workspace.FileChange, name string, lines []string) ([]workspace.FileChange, error) {
	if find(lines, searchMark) < 0 {
		return add(changes, workspace.FileChange{Path: name, Content: new(joined(lines))})
	}
	change := workspace.FileChange{Path: name}
	for start := find(lines, searchMark); start >= 0; start = find(lines, searchMark) {
		lines = lines[start+1:]
		divider, end := find(lines, dividerMark), find(lines, replaceMark)
		if divider < 0 || end < divider {
			return nil, fmt.Errorf("an edit of %s lacks its %s or %s line", name, dividerMark, replaceMark)
		}
		if find(lines[divider+1:end], dividerMark) >= 0 {
			return nil, fmt.Errorf("an edit of %s has two %s lines, so it is unclear where its old text ends", name, dividerMark)
		}
		// Without their last newline, edits also match a part of a line or a file's end.
		edit := workspace.Edit{Old: strings.Join(lines[:divider], "\n"), New: strings.Join(lines[divider+1:end], "\n")}
		change.Edits, lines = append(change.Edits, edit), lines[end+1:]
	}
	return add(changes, change)
}

// find forgives spaces after a mark, since an edit that went unnoticed would be
// written out as the whole file.
func find(lines []string, mark string) int {
	return slices.IndexFunc(lines, func(line string) bool { return strings.TrimRight(line, " \t") == mark })
}

func joined(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}

// add applies edits to what went before them. Of two whole files, the first stands.
func add(changes []workspace.FileChange, change workspace.FileChange) ([]workspace.FileChange, error) {
	switch i := slices.IndexFunc(changes, func(c workspace.FileChange) bool { return c.Path == change.Path }); {
	case i < 0 && len(changes) == workspace.MaxProposalFiles:
		return nil, fmt.Errorf("it changes more than %d files", workspace.MaxProposalFiles)
	case i < 0:
		return append(changes, change), nil
	case changes[i].Delete != change.Delete:
		return nil, fmt.Errorf("it both deletes and writes %s", change.Path)
	default:
		changes[i].Edits = append(changes[i].Edits, change.Edits...)
	}
	return changes, nil
}
