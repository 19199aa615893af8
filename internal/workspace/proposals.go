package workspace

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/orbit/orbit/internal/durable"
)

const proposalVersion = 1

// A storedProposal lives in the store, which a cloned repository cannot write.
// What .cx/moa holds is a copy for people to read.
type storedProposal struct {
	Version int             `json:"version"`
	Files   []*proposedFile `json:"files,omitempty"`
	// Promoting is set before a promotion first touches the tree.
	Promoting *promoting `json:"promoting,omitempty"`
}

type promoting struct {
	After   int      `json:"after"`             // the last checkpoint before it
	Folders []string `json:"folders,omitempty"` // those that it makes
	At      string   `json:"at"`
	// Unfinished holds until every file is in place.
	Unfinished bool `json:"unfinished,omitempty"`
}

func (w *Workspace) proposalFile(c CandidateArgs) string {
	return filepath.Join(w.dir, "proposals", segment(c.Step), fmt.Sprint(c.Candidate, ".json"))
}

func (w *Workspace) saveProposal(c CandidateArgs, proposal *storedProposal) error {
	proposal.Version = proposalVersion
	data, err := json.Marshal(proposal)
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(w.proposalFile(c)), 0o700)); err != nil {
		return err
	}
	return durable.WriteFile(w.proposalFile(c), data, 0o600)
}

func (w *Workspace) loadProposal(c CandidateArgs) (*storedProposal, error) {
	var proposal storedProposal
	data, err := os.ReadFile(w.proposalFile(c))
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return nil, err
	case json.Unmarshal(data, &proposal) != nil || proposal.Version != proposalVersion:
		return nil, fmt.Errorf("%s is damaged, or not in version %d of the format", w.proposalFile(c), proposalVersion)
	}
	if len(proposal.Files) == 0 {
		return nil, refuse("candidate %d of step %s has no usable proposal", c.Candidate, c.Step)
	}
	return &proposal, nil
}

// inOutput runs work on .cx, which must be a real folder, with the step's path in it.
func (w *Workspace) inOutput(step string, work func(cx *os.Root, dir string) error) error {
	name := w.abs(".cx")
	if err := os.Mkdir(name, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if info, err := os.Lstat(name); err != nil || !info.IsDir() {
		return fmt.Errorf("%s is not a real folder; remove it", name)
	}
	cx, err := os.OpenRoot(name)
	if err != nil {
		return err
	}
	defer cx.Close()
	return work(cx, path.Join("moa", segment(w.config.RunID), segment(step)))
}

func candidateDir(stepDir string, c CandidateArgs) string {
	return fmt.Sprintf("%s/candidate-%d", stepDir, c.Candidate)
}

// publish replaces a candidate's folder in .cx/moa.
func (w *Workspace) publish(c CandidateArgs, files []*proposedFile) error {
	return w.inOutput(c.Step, func(cx *os.Root, dir string) error {
		err := cx.RemoveAll(candidateDir(dir, c))
		for _, f := range files {
			if name := path.Join(candidateDir(dir, c), f.Path); err == nil && !f.Delete {
				err = errors.Join(cx.MkdirAll(path.Dir(name), 0o700), cx.WriteFile(name, f.Content, 0o600))
			}
		}
		return err
	})
}

// published reads a candidate's folder in .cx/moa, which nothing vouches for.
func (w *Workspace) published(c CandidateArgs) (changes []FileChange, err error) {
	err = w.inOutput(c.Step, func(cx *os.Root, dir string) error {
		dir = candidateDir(dir, c)
		err := fs.WalkDir(cx.FS(), dir, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			if info, err := entry.Info(); err != nil || !info.Mode().IsRegular() || info.Size() > maxProposalFile || len(changes) == MaxProposalFiles {
				return fmt.Errorf("%s is not one of at most %d regular files of at most %d MiB", name, MaxProposalFiles, maxProposalFile>>20)
			}
			content, err := cx.ReadFile(name)
			changes = append(changes, FileChange{Path: strings.TrimPrefix(name, dir+"/"), Content: new(string(content))})
			return err
		})
		if err == nil && changes == nil {
			err = errors.New("it holds no files")
		}
		if err != nil {
			return refuse("the proposal in .cx/%s is unusable: %w", dir, err)
		}
		return nil
	})
	return changes, err
}

// writeReceipt writes promotion.json in the form that dsh-orbit gave it.
func (w *Workspace) writeReceipt(step string, promotion Promotion) error {
	files := make([]map[string]string, len(promotion.Files))
	for i, f := range promotion.Files {
		files[i] = map[string]string{"path": f.Path, "candidate_sha256": f.SHA256, "promoted_sha256": f.SHA256}
	}
	data, err := json.MarshalIndent(map[string]any{"files": files, "promoted_at": promotion.At}, "", "  ")
	return w.inOutput(step, func(cx *os.Root, dir string) error {
		if err = errors.Join(err, cx.MkdirAll(dir, 0o700)); err != nil {
			return err
		}
		return durable.WriteIn(cx, dir+"/promotion.json", data, 0o600)
	})
}
