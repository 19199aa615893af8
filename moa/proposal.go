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

var syntax = sync.OnceValue(func() (s struct{ fence, attribute, heading, deletion, diff *regexp.Regexp }) {
	s.fence = regexp.MustCompile("^ {0,3}(`{3,}|~{3,})([^`]*)$")
	s.attribute = regexp.MustCompile(`(?i)(?:^|\s)(?:file|path|filepath)=(?:"([^"]+)"|'([^']+)'|(\S+))`)
	s.heading = regexp.MustCompile(`^#* *\**File:\** *(\S.*?)\**$`)
	s.deletion = regexp.MustCompile("^[-*` \t]*(?:\\d+\\. [*`]*)?DELETE_FILE[*`]*:[*` ]*([^*` ].*?)[*`\\s]*$")
	s.diff = regexp.MustCompile(`^(?:diff --git |--- .*\n\+\+\+ |@@[ \n]|\*\*\* Begin Patch)`)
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
			block := unindent(lines[at+1:at+1+length], strings.Index(line, opening[1]))
			switch doomed := deletions(block); {
			case name != "" && !closed:
				return nil, fmt.Errorf("the block for %s never ends", name)
			case len(doomed) > 0:
				for i := 0; i < len(doomed) && err == nil; i++ {
					changes, err = add(changes, workspace.FileChange{Path: doomed[i], Delete: true})
				}
			case name == "":
			case find(block, searchMark) >= 0:
				changes, err = addEdits(changes, tidy(name), block)
			case endsEarly(tidy(name), opening[1], lines[at+length+2:]):
				return nil, fmt.Errorf("it is unclear where the block for %s ends; a file that holds fences needs a longer one", name)
			case isDiff(tidy(name), opening[2], block):
				return nil, fmt.Errorf("it gives %s as a diff, which would be saved in place of the file", name)
			default:
				changes, err = add(changes, workspace.FileChange{Path: tidy(name), Content: new(joined(block))})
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

// endsEarly reports whether the fence that closed a file may really have opened a
// block inside it. The sign is a bare fence in the rest that belongs to no file.
func endsEarly(name, fence string, rest []string) bool {
	prose := slices.Contains([]string{".md", ".mdx", ".markdown"}, strings.ToLower(path.Ext(name)))
	for i, line := range rest {
		line = strings.TrimRight(line, " \t")
		if match := syntax().fence.FindStringSubmatch(line); match != nil && strings.HasPrefix(match[1], fence) {
			return match[2] == "" && i > 0 && (prose || strings.TrimSpace(rest[0]) != "")
		} else if syntax().heading.MatchString(line) {
			break
		}
	}
	return false
}

// isDiff tells a patch to a file from a file that is a patch.
func isDiff(name, info string, block []string) bool {
	if ext := path.Ext(name); ext == ".diff" || ext == ".patch" {
		return false
	}
	language, _, _ := strings.Cut(strings.TrimSpace(info), " ")
	return language == "diff" || language == "patch" || syntax().diff.MatchString(joined(block[:min(len(block), 2)]))
}

// deletions returns the paths of a block that holds nothing but deletions.
func deletions(block []string) (paths []string) {
	for _, line := range block {
		if match := syntax().deletion.FindStringSubmatch(line); match != nil {
			paths = append(paths, tidy(match[1]))
		} else if strings.TrimSpace(line) != "" {
			return nil
		}
	}
	return paths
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

func addEdits(changes []workspace.FileChange, name string, lines []string) ([]workspace.FileChange, error) {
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
