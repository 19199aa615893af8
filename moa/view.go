package moa

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/orbit/orbit/internal/workspace"
)

const (
	excerptBudget   = 64 << 10
	maxChangedShown = 50
)

// A view is what the candidates are shown of the project.
type view []workspace.Excerpt

// look returns the view, and names the round of conversations that have it. If a
// file in it changed between two drives, a new round begins: a proposal for the
// old content would overwrite that change.
func (j Job) look(ctx context.Context) (seen view, round string, err error) {
	round = j.Current().ID
	stream := j.Gateway.Stream("excerpts/" + round)
	var views []view
	for _, record := range stream.Past() {
		if earlier, err := record.Decode[view](); err == nil {
			views = append(views, earlier)
		}
	}
	wanted := slices.Concat(j.Current().Files, j.ChangedFiles[:min(len(j.ChangedFiles), maxChangedShown)])
	now, err := workspace.Excerpts(ctx, stream, workspace.ExcerptArgs{Files: wanted, Budget: excerptBudget})
	if err != nil {
		return nil, "", err
	}
	for i, later := range append(views, now) {
		if i == 0 {
			seen = later
		} else if slices.ContainsFunc(seen, func(x workspace.Excerpt) bool { return later.of(x.Path).SHA256 != x.SHA256 }) {
			seen, round = later, fmt.Sprint(j.Current().ID, ".", i+1)
		}
	}
	return seen, round + j.replied(), nil
}

// replied tells apart the conversations that begin after each of the user's replies
// during the step. One that began before has not heard it.
func (j Job) replied() string {
	if len(j.Child.Messages) == 0 {
		return ""
	}
	return fmt.Sprint(".r", len(j.Child.Messages))
}

// of returns the excerpt of a file, which is empty if the file was not shown.
func (v view) of(path string) workspace.Excerpt {
	if i := slices.IndexFunc(v, func(x workspace.Excerpt) bool { return x.Path == path }); i >= 0 {
		return v[i]
	}
	return workspace.Excerpt{}
}

// stub matches a comment that says nothing but that code was left out. The
// workspace refuses vaguer ones too, but only in a file that shrinks.
var stub = sync.OnceValue(func() *regexp.Regexp {
	const filler = `(?:[ \t.…()\[\]]|\b(?:the|rest|of|existing|remaining|other|everything|else|file|code|content|is|remains?)\b)*`
	return regexp.MustCompile(`(?im)^[ \t]*(?://|#|/\*|<!--|--)` + filler + `(?:unchanged|\.\.\. *existing code)` + filler + `(?:\*/|-->)?$`)
})

// strayMark matches a mark of an edit that the parser did not take for one.
var strayMark = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)^[ \t]*(?:<{3,} *SEARCH|>{3,} *REPLACE)\b.*$`)
})

// fit reads changes in the light of what their candidate saw, and refuses those
// that would lose a part of a file.
func (v view) fit(changes []workspace.FileChange) error {
	for i := range changes {
		change := &changes[i]
		if rooted := strings.TrimLeft(change.Path, "/"); v.of(rooted).Path != "" {
			change.Path = rooted
		}
		seen := v.of(change.Path)
		for n, edit := range change.Edits {
			if edit.New == "" && strings.Contains("\n"+seen.Text, "\n"+edit.Old+"\n") {
				change.Edits[n].Old += "\n" // whole lines go without leaving a blank one
			}
		}
		if change.Content == nil {
			continue
		}
		if seen.Partial {
			return fmt.Errorf("it replaces all of %s, having seen only a part", change.Path)
		}
		if mark := strings.TrimSpace(strayMark().FindString(*change.Content)); !strings.Contains(seen.Text, mark) {
			return fmt.Errorf("an edit of %s has the malformed line %q", change.Path, mark)
		}
		for _, comment := range stub().FindAllString(*change.Content, -1) {
			if comment = strings.TrimSpace(comment); !strings.Contains(seen.Text, comment) {
				return fmt.Errorf("it leaves a part of %s out, with %q", change.Path, comment)
			}
		}
	}
	return nil
}
