package controller

import (
	"context"
	"errors"

	"github.com/orbit/orbit/internal/workspace"
	"github.com/orbit/orbit/state"
	"github.com/orbit/orbit/supervisor"
)

// An Undo reports what was taken back, or why nothing was.
type Undo struct {
	OK      bool     `json:"ok"`
	Message string   `json:"message,omitempty"`
	Files   []string `json:"files"`
	// Conflicts are the paths that the user has edited since the run changed them.
	Conflicts []string `json:"conflicts,omitempty"`
	// Displaced is the folder that keeps the files as they were before the undo.
	Displaced  string   `json:"displaced,omitempty"`
	NotCovered []string `json:"not_covered,omitempty"`
}

// Undo takes back the latest run's changes, or those from a step on, and closes
// the run. It can be repeated after a crash.
func (c *Controller) Undo(ctx context.Context, step string, force bool) (Undo, error) {
	if !c.hasCx() {
		return Undo{}, errNoRun()
	}
	h, err := c.hold()
	if err != nil {
		return Undo{}, err
	}
	defer h.release()
	if h.current.state == nil {
		return Undo{}, errNoRun()
	}
	undone, left, err := c.undoFiles(h.current.state, step, force)
	if conflict, ok := errors.AsType[*workspace.ConflictError](err); ok {
		return Undo{Message: CodeUndoConflict + ": " + conflict.Error(), Files: []string{}, Conflicts: conflict.Paths}, nil
	} else if err != nil {
		return Undo{}, err
	}
	if _, err := h.amend(ctx, c.settingsOrDefaults(), supervisor.Input{Undone: &supervisor.Undone{Left: left}}); err != nil {
		return Undo{}, err
	}
	report := Undo{OK: true, Files: append([]string{}, undone.Files...), Displaced: undone.Displaced, NotCovered: undone.NotCovered}
	if h.current.state.Foreign && step == "" {
		report.Message = "The run began on another machine or in another folder. What it changed there has no checkpoints here, and stays."
	}
	return report, nil
}

func (c *Controller) undoFiles(s *state.State, step string, force bool) (undone workspace.Undone, left []string, err error) {
	tree, err := c.checkpoints(s.RunID, nil)
	if err != nil {
		return undone, nil, err
	}
	defer tree.Close()
	if kept, err := tree.HasCheckpoints(); err != nil {
		return undone, nil, err
	} else if !kept && len(s.ChangedFiles) > 0 && !s.Foreign {
		return undone, nil, refuse(CodeRunNotFound, "the checkpoints of run %s are gone from %s, so nothing can be taken back; \"orbit status\" lists what it changed", s.RunID, c.home.Store)
	}
	if undone, err = tree.Undo(step, force); err == nil {
		left, err = tree.ChangedFiles()
	}
	return undone, left, stepError(err)
}

// Changes returns the diff of a run, or of one of its steps; "" is the latest
// run. Secrets in it are masked.
func (c *Controller) Changes(run, step string) (string, error) {
	id, err := c.resolve(run)
	if err != nil {
		return "", err
	}
	masker := c.newMasker(c.settingsOrDefaults())
	tree, err := c.checkpoints(id, masker.LearnFile)
	if err != nil {
		return "", err
	}
	defer tree.Close()
	diff, err := tree.Diff(step)
	return masker.Mask(diff), stepError(err)
}

func (c *Controller) checkpoints(id string, onSecretFile func(string)) (*workspace.Workspace, error) {
	if entry, err := c.home.Entry(id); err != nil {
		return nil, refuse(CodeStorage, "%v", err)
	} else if entry == nil {
		return nil, refuse(CodeRunNotFound, "run %s has no checkpoints here: it ran on another machine, as another user or in another folder", id)
	}
	return workspace.Open(workspace.Config{Root: c.root, Store: c.home.Store, RunID: id, OnSecretFile: onSecretFile})
}

func stepError(err error) error {
	if errors.Is(err, workspace.ErrUnknownStep) {
		return refuse(CodeUsage, "%v", err)
	}
	return err
}
