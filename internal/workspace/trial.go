package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/orbit/orbit/internal/checkpoint"
	"github.com/orbit/orbit/internal/sandbox"
)

func (w *Workspace) scratchDir() string { return filepath.Join(w.dir, "trials") }

// A trying is one trial, in a scratch folder of its own.
type trying struct {
	*Workspace
	files   []*proposedFile
	scratch string
	policy  sandbox.Policy
}

func (w *Workspace) trial(ctx context.Context, args TrialArgs) (results []CheckResult, err error) {
	if len(args.Checks) == 0 {
		return nil, nil
	}
	t, err := w.prepareTrial(CandidateArgs{args.Step, args.Candidate})
	if err != nil {
		return nil, err
	}
	defer func() { _ = sandbox.RemoveScratch(t.scratch) }() // or the next drive does
	if results, err = t.inOverlay(ctx, args.Checks); errors.Is(err, sandbox.ErrNoOverlay) {
		results, err = t.inCopy(ctx, args.Checks)
	}
	return results, err
}

func (w *Workspace) prepareTrial(candidate CandidateArgs) (*trying, error) {
	return w.holding(func() (*trying, error) {
		proposal, err := w.loadProposal(candidate)
		if err == nil && !w.walked {
			err = w.settle()
		}
		if err = errors.Join(err, w.clearScratch(), os.MkdirAll(w.scratchDir(), 0o700)); err != nil {
			return nil, err
		}
		scratch, err := os.MkdirTemp(w.scratchDir(), "")
		return &trying{Workspace: w, files: proposal.Files, scratch: scratch}, err
	})
}

func (t *trying) confine(root string) error {
	return t.locked(func() error {
		t.policy = t.Workspace.policy(root, false)
		t.policy.AllowGit, t.policy.GitCredentials = false, false
		return nil
	})
}

func (t *trying) run(ctx context.Context, specs []CheckSpec) (_ []CheckResult, err error) {
	results := make([]CheckResult, len(specs))
	for i, spec := range specs {
		policy := t.policy
		policy.Network = policy.Network || spec.Network
		if results[i], err = t.runCheck(ctx, policy, spec.Command); err != nil {
			return nil, err
		}
	}
	return results, nil
}

func (t *trying) inOverlay(ctx context.Context, specs []CheckSpec) ([]CheckResult, error) {
	if err := t.confine(t.config.Root); err != nil {
		return nil, err
	}
	t.policy.Overlay = filepath.Join(t.scratch, "overlay")
	if err := t.write(sandbox.OverlayFiles(t.policy.Overlay)); err != nil {
		return nil, err
	}
	// Only the kernel can mark a file of the layer below as deleted.
	remove := []string{"rm", "-f", "--"}
	for _, f := range t.files {
		if f.Delete {
			remove = append(remove, f.Path)
		}
	}
	if len(remove) > 3 {
		code, output, _, err := execute(ctx, t.policy, remove)
		if err != nil {
			return nil, err
		} else if code != 0 {
			return nil, fmt.Errorf("%w: %s", sandbox.ErrNoOverlay, output)
		}
	}
	return t.run(ctx, specs)
}

func (t *trying) inCopy(ctx context.Context, specs []CheckSpec) ([]CheckResult, error) {
	// Some tools name things after the project's folder.
	root := filepath.Join(t.scratch, "copy", filepath.Base(t.config.Root))
	if err := t.copyTree(ctx, root); err != nil {
		return nil, fmt.Errorf("copy the workspace for a trial: %w", err)
	}
	if err := errors.Join(t.write(root), t.confine(root)); err != nil {
		return nil, err
	}
	return t.run(ctx, specs)
}

// write applies the proposal to a folder that stands in for the workspace.
func (t *trying) write(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, f := range t.files {
		err := root.RemoveAll(f.Path)
		if !f.Delete {
			for _, folder := range checkpoint.Lineage(path.Dir(f.Path)) {
				mode := fs.ModePerm
				if info, err := os.Stat(t.abs(folder)); err == nil {
					mode = info.Mode().Perm() | 0o700
				}
				err = errors.Join(err, root.MkdirAll(folder, mode))
			}
			err = errors.Join(err, root.WriteFile(f.Path, f.Content, 0o600), root.Chmod(f.Path, modeFor(f.Base)))
		}
		if err != nil {
			return fmt.Errorf("set up a trial: %w", err)
		}
	}
	return nil
}

// copyTree copies all that a check may need, ignored files included. It shares
// no file with the workspace, and no link in it leads back there.
func (t *trying) copyTree(ctx context.Context, to string) error {
	return filepath.WalkDir(t.config.Root, func(name string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		rel := strings.TrimPrefix(name, t.config.Root)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
		case filepath.ToSlash(rel) == "/.cx" && info.IsDir():
			return filepath.SkipDir
		case info.IsDir():
			err = os.MkdirAll(to+rel, info.Mode().Perm()|0o700)
		case info.Mode().Type() == fs.ModeSymlink:
			err = t.copyLink(name, to, rel)
		case entry.Name() == ".git" && t.config.Sandbox.Disabled:
			// It points at the real repository, which nothing would protect.
		case info.Mode().IsRegular():
			err = copyFile(name, to+rel, info)
		}
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
			return nil // a check could not have read it either
		}
		return err
	})
}

func (t *trying) copyLink(name, to, rel string) error {
	target, err := os.Readlink(name)
	if err != nil {
		return err
	}
	resolved := target
	if !filepath.IsAbs(target) {
		resolved = filepath.Join(filepath.Dir(name), target)
	}
	inside, err := filepath.Rel(t.config.Root, resolved)
	if err != nil || !filepath.IsLocal(inside) {
		target = resolved
	} else if filepath.IsAbs(target) {
		target = filepath.Join(to, inside)
	}
	return os.Symlink(target, to+rel)
}

// copyFile keeps the modification time, by which build tools judge what is stale.
func copyFile(from, to string, info fs.FileInfo) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Chmod(info.Mode().Perm()), target.Close(), os.Chtimes(to, info.ModTime(), info.ModTime()))
}
