package workspace

import (
	"fmt"
	"strings"

	"github.com/orbit/orbit/internal/sandbox"
)

// An activity is a command, or what commands left running. While it lasts,
// every change is the step's.
type activity struct {
	span   *span
	verify func() (notice string)
}

// CommandStarted opens a span in which every change is the current step's. done
// returns anything that the model should be told, and ends the span as soon as
// no process that a command left behind is alive.
func (w *Workspace) CommandStarted() (done func() (notice string)) {
	command, err := w.holding(func() (*activity, error) {
		w.passed = passedChecks{}
		running, err := w.ledger.start(w.ledger.current.Step)
		if err != nil {
			return nil, err
		}
		return &activity{running, watch(w.box, w.boxPolicy)}, nil
	})
	return func() string {
		w.mu.Lock()
		defer w.mu.Unlock()
		if err == nil {
			err = w.commandEnded(command)
		}
		if err != nil {
			w.tell(fmt.Sprintf("Orbit may be unable to undo this command: %v", err))
		}
		notice := w.notice
		w.notice = ""
		return notice
	}
}

func (w *Workspace) commandEnded(command *activity) error {
	w.tell(command.verify())
	if ended(command.span) { // with its step
		return nil
	}
	// This command's span reaches back into that of earlier leftovers, and takes over.
	if err := w.endLeftovers(); err != nil {
		return err
	}
	var gone <-chan struct{}
	if w.box != nil {
		gone = w.box.Leftovers()
	}
	if gone == nil {
		defer w.awaitPause()
		return w.ledger.end(command.span)
	}
	leftovers := &activity{command.span, watch(w.box, w.boxPolicy)}
	w.leftovers = leftovers
	go func() {
		<-gone
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.leftovers == leftovers {
			_ = w.endLeftovers() // a ledger that cannot be written fails the next call
			w.awaitPause()
		}
	}()
	return nil
}

func (w *Workspace) endLeftovers() error {
	leftovers := w.leftovers
	if leftovers == nil {
		return nil
	}
	w.leftovers = nil
	w.tell(leftovers.verify())
	return w.ledger.end(leftovers.span)
}

// tell keeps a notice for the end of the next command.
func (w *Workspace) tell(notice string) { w.notice = strings.TrimSpace(w.notice + " " + notice) }

// watch guards, over one activity, what Landlock alone leaves writable.
func watch(box *sandbox.Box, policy sandbox.Policy) (verify func() string) {
	if box == nil || box.Level() != sandbox.Landlock {
		return func() string { return "" }
	}
	return sandbox.Watch(policy).Verify
}
