// Package workspace is the Supervisor's channel to the project folder: it runs
// checks, gathers each step's diff, enforces scope, tries and promotes
// proposals, and undoes a run.
//
// It tells the run's changes from the user's by time. A ledger holds the spans
// in which commands ran and files were written, and each change that a
// checkpoint finds belongs to the step whose span it falls in, or to nobody.
package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/internal/checkpoint"
	"github.com/orbit/orbit/internal/sandbox"
	"github.com/orbit/orbit/kernel"
)

// Config describes one run on one project folder.
type Config struct {
	Root string
	// Store is this workspace's folder under Orbit's state home.
	Store string
	RunID string
	Scope guards.Scope
	// Sandbox is the policy that steps, checks and trials start from.
	Sandbox sandbox.Policy
	// CheckTimeout bounds each check. Zero means no bound.
	CheckTimeout time.Duration
	// OnSecretFile is told of each secret .env file before any command runs, and
	// again when it has changed. It may be nil.
	OnSecretFile func(abs string)
}

// A Workspace is safe for concurrent use. Only the holder of the fence may use
// anything but Diff and LastChange.
type Workspace struct {
	config Config
	dir    string // the run's folder in the store

	mu        sync.Mutex
	store     *checkpoint.Store // loaded at first use, with the ledger
	ledger    *ledger
	walked    bool // this process has taken a checkpoint
	secrets   map[string]checkpoint.Stamp
	warned    bool
	box       *sandbox.Box
	boxPolicy sandbox.Policy
	leftovers *activity
	notice    string // for the model, at the end of the next command
	writing   map[string]*span
	passed    passedChecks
	shown     map[string]string // the SHA-256 of each file as last excerpted
	// watchedUntil is the end of the last walk or command.
	watchedUntil time.Time
	// clearScratch removes, once, what killed trials left.
	clearScratch func() error
	// failpoint lets tests fail or die between the writes of a promotion.
	failpoint func() error
}

// Open checks the configuration. It reads and writes no checkpoint.
func Open(config Config) (*Workspace, error) {
	dir, err := runDir(config.Store, config.RunID)
	if err != nil {
		return nil, err
	}
	if config.Root, err = filepath.Abs(config.Root); err == nil {
		config.Root, err = filepath.EvalSymlinks(config.Root)
	}
	if err != nil {
		return nil, fmt.Errorf("open the workspace: %w", err)
	}
	if err := errors.Join(CheckRoot(config.Root, config.Store), config.Scope.Validate()); err != nil {
		return nil, err
	}
	w := &Workspace{config: config, dir: dir, secrets: map[string]checkpoint.Stamp{}, writing: map[string]*span{}}
	w.clearScratch = sync.OnceValue(func() error { return sandbox.RemoveScratch(w.scratchDir()) })
	w.failpoint = func() error { return nil }
	return w, nil
}

// CheckRoot refuses a folder that is too much to hand to a run: the root of the
// file system, the home folder, or one that holds Orbit's own store.
func CheckRoot(root, store string) error {
	info, err := os.Stat(root)
	if err != nil {
		return fmt.Errorf("open the workspace: %w", err)
	}
	is := func(dir string) bool {
		other, err := os.Stat(dir)
		return err == nil && os.SameFile(info, other)
	}
	const remedy = "run Orbit in a project's folder, or name one with -C"
	home, _ := os.UserHomeDir()
	switch {
	case !info.IsDir():
		return fmt.Errorf("%s is not a folder; %s", root, remedy)
	case is(root + string(os.PathSeparator) + ".."):
		return fmt.Errorf("%s is the root of the file system; %s", root, remedy)
	case is(home):
		return fmt.Errorf("%s is your home folder; %s", root, remedy)
	}
	for dir := store; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if is(dir) {
			return fmt.Errorf("%s holds Orbit's checkpoints (%s); %s, or set XDG_STATE_HOME to a folder outside it", root, store, remedy)
		}
	}
	return nil
}

// Close ends the step's processes and records what they left, so that whatever
// the user changes during a pause is known to be the user's.
func (w *Workspace) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.store == nil {
		return nil
	}
	var err error
	if w.ledger.written() && (w.box != nil || len(w.ledger.spans) > 0) {
		err = w.account()
	}
	err = errors.Join(err, w.ledger.close(), w.store.Close())
	w.store, w.ledger, w.leftovers, w.walked, w.passed = nil, nil, nil, false, passedChecks{}
	return err
}

// Forget drops a run's checkpoints and frees their disk.
func Forget(store, runID string) error {
	dir, err := runDir(store, runID)
	if err != nil {
		return err
	}
	return sandbox.RemoveScratch(dir)
}

// Channel serves the calls of this package's typed functions. Each is safe to
// repeat after a crash at any point. Checks and trials can be slow, so an intent
// shows that they are running.
func (w *Workspace) Channel() kernel.Channel {
	return kernel.Channel{Name: ChannelName, Methods: map[string]kernel.Method{
		"begin":          {Run: w.serve(w.begin)},
		"finish":         {Run: w.serve(w.finish), Writes: true},
		"check":          {Run: kernel.Handle(w.check), Writes: true, Effect: kernel.Counted},
		"tree":           {Run: w.serve(w.tree)},
		"excerpts":       {Run: w.serve(w.excerpts)},
		"propose":        {Run: w.serve(w.propose)},
		"adopt_proposal": {Run: w.serve(w.adoptProposal)},
		"trial":          {Run: kernel.Handle(w.trial), Effect: kernel.Counted},
		"promote":        {Run: w.serve(w.promote), Writes: true},
	}}
}

func (w *Workspace) serve[A, R any](method func(A) (R, error)) func(context.Context, kernel.Request) (any, error) {
	return kernel.Handle(func(_ context.Context, args A) (R, error) {
		return w.holding(func() (R, error) { return method(args) })
	})
}

// holding runs work with the lock held and the store loaded. Every method that
// does not call it, or locked, expects its caller to have done so.
func (w *Workspace) holding[R any](work func() (R, error)) (result R, err error) {
	err = w.locked(func() error {
		result, err = work()
		return err
	})
	return result, err
}

func (w *Workspace) locked(work func() error) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.store == nil {
		store, err := checkpoint.Open(checkpoint.Config{Root: w.config.Root, Dir: w.dir, Keep: w.protects, Notice: guards.SecretFile})
		if err != nil {
			return err
		}
		if w.ledger, err = readLedger(filepath.Join(w.dir, "ledger")); err != nil {
			return err
		}
		w.store = store
	}
	return work()
}

// LastChange returns when the tree last changed, ignored paths aside.
func (w *Workspace) LastChange() (time.Time, error) {
	return w.holding(func() (time.Time, error) { return w.store.LastChange() })
}

func (w *Workspace) tree(struct{}) (string, error) {
	if w.store.Number() == 0 {
		if err := w.settle(); err != nil {
			return "", err
		}
	}
	return w.store.Digest()
}

// settle takes a checkpoint, which decides whose each change since the last is.
func (w *Workspace) settle() error {
	if _, err := w.store.Take(w.ledger.owner); err != nil {
		return err
	}
	w.walked = true
	w.announceSecrets(w.store.Landmarks())
	return w.ledger.settled()
}

// account makes sure that the checkpoints hold all that the run has done. File
// tools record their own writes, so only commands cost a walk of the tree.
func (w *Workspace) account() error {
	unrecorded := func(s *span) bool { return s.Paths == nil || !ended(s) }
	if w.walked && w.box == nil && !slices.ContainsFunc(w.ledger.spans, unrecorded) {
		return w.ledger.settled()
	}
	return w.quiesce()
}

// quiesce ends everything that the run has going, and then settles.
func (w *Workspace) quiesce() error {
	if w.box != nil {
		box := w.box
		w.box = nil
		if err := box.Close(); err != nil {
			return fmt.Errorf("end the step's processes: %w", err)
		}
	}
	clear(w.writing)
	err := errors.Join(w.endLeftovers(), w.ledger.endAll())
	if w.notice = ""; err != nil {
		return err
	}
	if err := w.settle(); err != nil {
		return err
	}
	// The mark must not pass for the end of a later check.
	if err := os.Remove(w.ledger.endMark()); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	for _, name := range w.store.Landmarks().Litter {
		_ = os.Remove(w.abs(name)) // what stays is tried again next time
	}
	return nil
}

func (w *Workspace) abs(name string) string {
	return filepath.Join(w.config.Root, filepath.FromSlash(name))
}

func runDir(store, runID string) (string, error) {
	if !filepath.IsAbs(store) || runID == "" {
		return "", fmt.Errorf("checkpoints need an absolute store and a run id, not %q and %q", store, runID)
	}
	return filepath.Join(store, "checkpoints", segment(runID)), nil
}

// segment turns an id into a file name, as dsh-orbit does for .cx/moa.
func segment(id string) string {
	name := strings.Map(func(r rune) rune {
		if r == '.' || r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, id)
	if name = name[:min(len(name), 120)]; strings.Trim(name, ".") == "" {
		return "_" + name
	}
	return name
}
