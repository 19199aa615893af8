// Package sandbox runs commands that the operating system confines.
//
// A Box keeps one helper process: the running binary, executed again and taken
// over by this package's init. The helper confines itself once and then forks
// each command, so a command costs a fork and a server outlives the command
// that started it. When its socket closes, whether by Close or because the
// parent died, the helper kills everything that it started.
package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
)

// Level names the mechanism that confines a Box.
type Level string

// The levels. docs/sandbox.md says what each confines.
const (
	Namespaces Level = "namespaces"
	Landlock   Level = "landlock"
	Seatbelt   Level = "seatbelt"
	None       Level = "none"
)

var (
	// ErrUnavailable means that this system cannot confine commands.
	ErrUnavailable = errors.New("no sandbox is available on this system; pass --no-sandbox to run commands unconfined")
	// ErrNoOverlay means that Policy.Overlay cannot be honoured, so the caller
	// has to copy the workspace.
	ErrNoOverlay = errors.New("the workspace cannot be overlaid here")
	// ErrClosed means that the Box ended, and its processes with it.
	ErrClosed = errors.New("the sandbox has closed")
)

// Policy says what the commands of a Box may do.
type Policy struct {
	// Workspace is the commands' folder. It may be empty if ReadOnly is set.
	Workspace string
	// ReadOnly leaves nothing writable, the workspace included, but a temporary
	// folder that ends with the Box.
	ReadOnly bool
	// Network shares the host's network in place of a private loopback.
	Network bool
	// AllowGit makes the repository writable, except its hooks and config.
	AllowGit bool
	// GitCredentials uncovers the keys, tokens and agent that git push uses.
	GitCredentials bool
	// Disabled confines nothing. Processes still end with the Box.
	Disabled bool

	// Writable lists more folders to write. Missing ones are created.
	Writable []string
	// Readable lists paths to show although they lie in a private or hidden
	// folder, such as a script under /tmp.
	Readable []string
	// Hidden lists paths to hide, beyond CredentialPaths.
	Hidden []string
	// Protected lists paths in the workspace that stay read-only, beyond its
	// own .cx and .git.
	Protected []string

	// Env is the whole environment, already free of secrets.
	Env []string
	// CacheDir keeps what commands add to build caches for later boxes, which
	// may run at once. Without it the additions end with the Box.
	CacheDir string
	// Overlay is a scratch folder that takes the writes to the workspace, which
	// commands still see at its own path. See OverlayFiles and RemoveScratch.
	Overlay string
}

// Command is a program to run in a Box.
type Command struct {
	// Argv[0] is looked up inside the Box, on the command's own PATH.
	Argv []string
	// Dir is absolute or relative to the workspace.
	Dir string
	// Env adds to the Box's environment or, with OnlyEnv, replaces it.
	Env     []string
	OnlyEnv bool
	// Stdin is the null device if nil.
	Stdin *os.File
	// Stdout discards if nil. A nil Stderr shares Stdout's pipe, which keeps the
	// two in order. Neither is written once Wait has returned, unless it is an
	// *os.File, which the command inherits.
	Stdout, Stderr io.Writer
	// ExtraFiles become descriptors 3 and up.
	ExtraFiles []*os.File
}

// Box is a running sandbox. Its methods are safe for concurrent use.
type Box struct {
	policy  Policy
	level   Level
	detail  string
	env     environ
	runner  *runner
	release func()

	closing  sync.Once
	closeErr error
}

// Open starts the strongest sandbox that the system allows.
func Open(policy Policy) (*Box, error) {
	if policy.Workspace == "" && !policy.ReadOnly && !policy.Disabled {
		return nil, errors.New("sandbox: the policy names no workspace")
	}
	if policy.Workspace != "" {
		var err error
		if policy.Workspace, err = filepath.Abs(policy.Workspace); err == nil {
			_, err = os.Stat(policy.Workspace)
		}
		if err != nil {
			return nil, fmt.Errorf("sandbox: open the workspace: %w", err)
		}
	}
	box := &Box{policy: policy, level: None, env: commandEnviron(policy), release: func() {}}
	var err error
	switch {
	case !policy.Disabled:
		if err = box.confine(); err == nil {
			reached.Store(&outcome{box.level, box.detail})
		}
	case policy.Overlay != "":
		err = ErrNoOverlay
	default:
		box.runner, err = startUnconfined()
	}
	if err != nil {
		return nil, err
	}
	return box, nil
}

type outcome struct {
	level  Level
	detail string
}

// reached is how the latest confined Box came out.
var reached atomic.Pointer[outcome]

// Probe reports the level that Open reaches here, with a sentence for the user.
// Unless a Box has been opened already, the first call opens one to find out.
func Probe() (level Level, detail string) {
	if reached.Load() == nil {
		if err := tryOpen(); err != nil {
			return None, err.Error()
		}
	}
	latest := reached.Load()
	return latest.level, latest.detail
}

var tryOpen = sync.OnceValue(func() error {
	box, err := Open(Policy{ReadOnly: true})
	if err != nil {
		return err
	}
	return box.Close()
})

// Level reports how the Box is confined.
func (b *Box) Level() Level { return b.level }

// Start runs a command, in a session of its own with no terminal.
func (b *Box) Start(command Command) (*Process, error) {
	if len(command.Argv) == 0 {
		return nil, errors.New("sandbox: the command is empty")
	}
	if !filepath.IsAbs(command.Dir) {
		command.Dir = filepath.Join(b.policy.Workspace, command.Dir)
	}
	env := slices.Clone(b.env)
	if command.Dir != "" {
		env.set("PWD", command.Dir)
	}
	if command.OnlyEnv {
		env = environ{}
	}
	env.merge(command.Env)
	command.Env = env
	process, err := b.runner.start(command)
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", command.Argv[0], err)
	}
	return process, nil
}

// Leftovers returns nil if no process has outlived the command that started it,
// and else a channel that is closed when the last of them has ended. It counts
// every command whose Wait has returned. On Windows it is always nil.
func (b *Box) Leftovers() <-chan struct{} { return b.runner.leftovers() }

// MarkEnd empties a file, which gets a byte as soon as the Box has ended and its
// processes are dead, even if this process has died first. On Windows it stays empty.
func (b *Box) MarkEnd(name string) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(b.runner.markEnd(file), file.Close())
}

// Close kills every process of the Box and returns once they are dead.
func (b *Box) Close() error {
	b.closing.Do(func() {
		b.closeErr = b.runner.close()
		b.release()
	})
	return b.closeErr
}
