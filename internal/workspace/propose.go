package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/internal/checkpoint"
	"github.com/orbit/orbit/internal/edit"
	"github.com/orbit/orbit/internal/text"
)

const (
	// MaxProposalFiles is the most files that one proposal may change.
	MaxProposalFiles = 64
	maxProposalFile  = 2 << 20
)

// A refusal is a fault of the proposal, as opposed to one of the machine.
type refusal struct{ error }

func refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

// asRefusal splits an error into the reason for a refusal and a real failure.
func asRefusal(err error) (string, error) {
	if r, ok := errors.AsType[refusal](err); ok {
		return r.Error(), nil
	}
	return "", err
}

// A proposedFile is a resolved change, with the state that it was made for.
type proposedFile struct {
	Path    string           `json:"path"`
	Content []byte           `json:"content,omitempty"`
	Delete  bool             `json:"delete,omitempty"`
	Base    checkpoint.Entry `json:"base"`
}

// done reports whether a path is in the state that f proposes.
func (f *proposedFile) done(entry checkpoint.Entry) bool {
	if f.Delete {
		return entry.Kind == checkpoint.Absent
	}
	return entry.Holds(f.Content)
}

func (w *Workspace) propose(args ProposeArgs) (Proposal, error) {
	candidate := CandidateArgs{args.Step, args.Candidate}
	files, err := w.resolveChanges(args.Step, args.Changes)
	files = slices.DeleteFunc(files, func(f *proposedFile) bool { return f.done(f.Base) })
	if name := w.replacedUnseen(args.Changes, files); name != "" {
		files, err = nil, refuse("it replaces all of %s, which exists and which it has not seen", name)
	}
	if err == nil && len(files) == 0 {
		err = refuse("the proposal changes nothing")
	}
	if failure := w.publish(candidate, files); failure != nil {
		return Proposal{}, failure
	}
	return w.keep(candidate, files, err)
}

// replacedUnseen names a file whose content a proposal would lose without having been shown it.
func (w *Workspace) replacedUnseen(changes []FileChange, files []*proposedFile) string {
	for _, f := range files {
		if _, seen := w.shown[f.Path]; seen || w.shown == nil || f.Base.Kind != checkpoint.File || f.Base.Holds(nil) {
			continue
		}
		if slices.ContainsFunc(changes, func(change FileChange) bool {
			name, _ := cleanPath(change.Path)
			return name == f.Path && change.Content != nil
		}) {
			return f.Path
		}
	}
	return ""
}

// adoptProposal accepts files that are already in place, since the run that left
// them may have been promoting when it ended.
func (w *Workspace) adoptProposal(args CandidateArgs) (Proposal, error) {
	var files []*proposedFile
	changes, err := w.published(args)
	if err == nil {
		files, err = w.resolveChanges(args.Step, changes)
	}
	return w.keep(args, files, err)
}

// keep stores a proposal and describes it. A refused one takes the place of any
// earlier one too, so that a failed revision cannot be promoted.
func (w *Workspace) keep(candidate CandidateArgs, files []*proposedFile, fault error) (proposal Proposal, err error) {
	if proposal.Refusal, err = asRefusal(fault); err != nil {
		return proposal, err
	}
	var patches []string
	for _, f := range files {
		before, err := w.version(f.Path, f.Base)
		if err != nil {
			return Proposal{}, err
		}
		var after version
		if !f.Delete {
			after = version{mode: fmt.Sprintf("100%03o", modeFor(f.Base).Perm()), content: f.Content}
		}
		proposal.Files, patches = append(proposal.Files, f.Path), append(patches, patch(f.Path, before, after))
	}
	proposal.Diff = joinFairly(patches)
	return proposal, w.saveProposal(candidate, &storedProposal{Files: files})
}

// resolveChanges applies changes in order, in memory, and returns the outcome by path.
func (w *Workspace) resolveChanges(step string, changes []FileChange) ([]*proposedFile, error) {
	files := map[string]*proposedFile{}
	for _, change := range changes {
		name, err := cleanPath(change.Path)
		if err != nil {
			return nil, refusal{err}
		}
		if files[name] == nil {
			if len(files) == MaxProposalFiles {
				return nil, refuse("the proposal has more than %d files", MaxProposalFiles)
			}
			if files[name], err = w.startFrom(step, name); err != nil {
				return nil, err
			}
		}
		if err := files[name].apply(change); err != nil {
			return nil, refuse("%s: %w", name, err)
		}
	}
	var sorted []*proposedFile
	for _, name := range slices.Sorted(maps.Keys(files)) {
		for _, folder := range checkpoint.Lineage(path.Dir(name)) {
			if files[folder] != nil {
				return nil, refuse("%s is proposed both as a file and as a folder", folder)
			}
		}
		sorted = append(sorted, files[name])
	}
	return sorted, nil
}

// startFrom returns a path as it is now, if the step may change it.
func (w *Workspace) startFrom(step, name string) (*proposedFile, error) {
	if err := w.cover(name); err != nil {
		return nil, err
	}
	if err := w.admit(step, name); err != nil {
		return nil, err
	}
	base := w.store.Entry(name)
	content, err := w.store.Read(name, base)
	if seen, ok := w.shown[name]; err == nil && ok && seen != digest(content) {
		err = refuse("%s has changed since the candidate read it", name)
	}
	return &proposedFile{Path: name, Content: content, Delete: base.Kind == checkpoint.Absent, Base: base}, err
}

// admit refuses a covered path that a proposal may not write.
func (w *Workspace) admit(step, name string) error {
	if err := w.permit(step, name); err != nil {
		return refusal{err}
	}
	for _, part := range checkpoint.Lineage(name) {
		switch kind := w.store.Entry(part).Kind; {
		case kind == checkpoint.Absent:
			return nil
		case kind == checkpoint.Link:
			return refuse("%s is a symbolic link; name the real path", part)
		case part != name && kind != checkpoint.Folder:
			return refuse("%s is not a folder, so it cannot hold %s", part, name)
		case part == name && kind != checkpoint.File:
			return refuse("%s is a folder, or a file that no checkpoint can cover", name)
		}
	}
	return nil
}

func (f *proposedFile) apply(change FileChange) (err error) {
	masks := bytes.Count(f.Content, []byte(guards.Mask))
	switch {
	case change.Delete && (change.Content != nil || len(change.Edits) > 0):
		return errors.New("it is both deleted and written")
	case change.Delete:
		f.Content, f.Delete = nil, true
	case change.Content != nil:
		if f.Content, err = edit.Rewrite(f.Content, *change.Content); err != nil {
			return err
		}
		f.Delete = false
	case f.Delete && len(change.Edits) > 0 && change.Edits[0].Old == "": // a common way to give a new file
		f.Content, f.Delete, change.Edits = []byte(change.Edits[0].New+"\n"), false, change.Edits[1:]
	case f.Delete:
		return errors.New("there is no such file to edit; give its whole content")
	}
	for _, e := range change.Edits {
		if f.Content, err = edit.Replace(f.Content, e.Old, e.New, false); err != nil {
			return err
		}
	}
	switch {
	case len(f.Content) > maxProposalFile:
		return fmt.Errorf("it is larger than %d MiB", maxProposalFile>>20)
	case bytes.Count(f.Content, []byte(guards.Mask)) > masks:
		return fmt.Errorf("it would get %s in place of a secret; edit around that line", guards.Mask)
	}
	return nil
}

// cleanPath returns the usual form of a path from a model, if a run may write it.
func cleanPath(given string) (string, error) {
	name := path.Clean(strings.ReplaceAll(given, `\`, "/"))
	tooLong := len(name) > 900 || slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return len(part) > 255 })
	switch {
	case name == "." || tooLong || strings.ContainsFunc(name, unicode.IsControl):
		return "", fmt.Errorf("%q is not a usable file name", text.Line(given, 200))
	case !filepath.IsLocal(name) || strings.HasPrefix(name, "~/") || strings.HasPrefix(name[1:], ":/"):
		return "", fmt.Errorf("%s is outside the workspace; give a path relative to it", given)
	}
	if denial := guards.CheckWritePath(name); denial != nil {
		return "", denial
	}
	return name, nil
}
