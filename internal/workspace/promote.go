package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/orbit/orbit/internal/checkpoint"
	"github.com/orbit/orbit/internal/durable"
	"github.com/orbit/orbit/internal/sandbox"
	"github.com/orbit/orbit/state"
)

// promote records its intent, stages every file beside its target, and only then
// renames them. A repeat after a crash finishes the job; a failure, or a file
// that somebody else changed in between, takes back whatever had been done.
func (w *Workspace) promote(args CandidateArgs) (promotion Promotion, err error) {
	proposal, err := w.loadProposal(args)
	if err == nil {
		promotion, err = w.promoteAll(args, proposal)
	}
	if err == nil {
		w.shown = nil
		return promotion, nil
	}
	if proposal != nil && proposal.Promoting != nil {
		if failure := w.rollBack(args, proposal); failure != nil {
			return Promotion{}, fmt.Errorf("the promotion failed (%s) and could not be taken back: %w", err.Error(), failure)
		}
	}
	reason, err := asRefusal(err)
	return Promotion{Refusal: reason}, err
}

func (w *Workspace) promoteAll(args CandidateArgs, proposal *storedProposal) (Promotion, error) {
	if err := w.quiesce(); err != nil {
		return Promotion{}, err
	}
	step, err := w.stepFor(args.Step)
	if err != nil {
		return Promotion{}, err
	}
	var promotion Promotion
	var names, folders []string
	var pending []*proposedFile
	for _, f := range proposal.Files {
		if err := w.admit(step, f.Path); err != nil {
			return Promotion{}, err
		}
		now := w.store.Entry(f.Path)
		if unchanged := now.Kind == f.Base.Kind && now.ID == f.Base.ID; !unchanged && (proposal.Promoting == nil || !f.done(now)) {
			return Promotion{}, refuse("%s has changed since it was proposed, so nothing was promoted", f.Path)
		}
		receipt := PromotedFile{Path: f.Path}
		if !f.Delete {
			receipt.SHA256 = digest(f.Content)
		}
		if promotion.Files = append(promotion.Files, receipt); f.done(now) {
			continue
		}
		f.Base, names, pending = now, append(names, f.Path), append(pending, f)
		for _, folder := range checkpoint.Lineage(f.Path) {
			if folder != f.Path && w.store.Entry(folder).Kind == checkpoint.Absent {
				folders = append(folders, folder)
			}
		}
	}
	if proposal.Promoting == nil {
		proposal.Promoting = &promoting{After: w.store.Number(), Folders: folders, At: state.Timestamp(time.Now()), Unfinished: true}
		if err := errors.Join(w.store.Sync(), w.saveProposal(args, proposal), w.failpoint()); err != nil {
			return Promotion{}, err
		}
	}
	if len(pending) > 0 {
		if _, err := w.ledger.start(step, names...); err != nil {
			return Promotion{}, err
		}
		if err := w.writeAll(pending); err != nil {
			return Promotion{}, fmt.Errorf("promote: %w", err)
		}
		if err := errors.Join(w.quiesce(), w.failpoint()); err != nil {
			return Promotion{}, err
		}
	}
	promotion.At, proposal.Promoting.Unfinished = proposal.Promoting.At, false
	return promotion, errors.Join(w.saveProposal(args, proposal), w.writeReceipt(step, promotion))
}

// abandonMixture clears up after a crash that no resume followed: it takes back
// a promotion that was cut short, and removes the copies that trials left.
func (w *Workspace) abandonMixture(step string) error {
	stored, _ := os.ReadDir(filepath.Dir(w.proposalFile(CandidateArgs{Step: step}))) // most steps have none
	for _, entry := range stored {
		args := CandidateArgs{Step: step}
		args.Candidate, _ = strconv.Atoi(strings.TrimSuffix(entry.Name(), ".json"))
		if proposal, err := w.loadProposal(args); err == nil && proposal.Promoting != nil && proposal.Promoting.Unfinished {
			if err := w.rollBack(args, proposal); err != nil {
				return err
			}
		}
	}
	if len(stored) > 0 {
		_ = sandbox.RemoveScratch(w.scratchDir()) // or the run's removal does
	}
	return nil
}

func (w *Workspace) writeAll(files []*proposedFile) error {
	root, err := os.OpenRoot(w.config.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	// Checkpoints know such names as litter, and quiesce removes them.
	staged := func(i int) string { return path.Join(path.Dir(files[i].Path), fmt.Sprintf(".orbit-stage%05d.tmp", i)) }
	var folders []string
	for i, f := range files {
		if folders = append(folders, path.Dir(f.Path)); f.Delete {
			continue
		}
		if err := root.MkdirAll(path.Dir(f.Path), 0o777); err != nil {
			return err
		}
		if err := errors.Join(durable.WriteIn(root, staged(i), f.Content, modeFor(f.Base)), w.failpoint()); err != nil {
			return err
		}
	}
	for i, f := range files {
		if f.Delete {
			err = root.Remove(f.Path)
		} else {
			err = root.Rename(staged(i), f.Path)
		}
		if err = errors.Join(err, w.failpoint()); err != nil {
			return err
		}
	}
	slices.Sort(folders)
	for _, folder := range slices.Compact(folders) {
		err = errors.Join(err, durable.SyncDir(root, folder))
	}
	return err
}

func modeFor(base checkpoint.Entry) fs.FileMode {
	if base.Kind == checkpoint.File {
		return base.Mode
	}
	return 0o644
}

// rollBack restores each file that holds what the promotion wrote.
func (w *Workspace) rollBack(args CandidateArgs, proposal *storedProposal) error {
	if err := w.quiesce(); err != nil {
		return err
	}
	from := proposal.Promoting.After + 1
	targets := map[string]checkpoint.Change{}
	for _, f := range proposal.Files {
		if f.done(w.store.Entry(f.Path)) {
			targets[f.Path] = checkpoint.Change{Before: f.Base, Checkpoint: from}
		}
	}
	for _, folder := range proposal.Promoting.Folders {
		if w.store.Entry(folder).Kind == checkpoint.Folder {
			targets[folder] = checkpoint.Change{Checkpoint: from}
		}
	}
	if _, err := w.revert(targets, ""); err != nil {
		return err
	}
	proposal.Promoting = nil
	return w.saveProposal(args, proposal)
}
