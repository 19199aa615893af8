package controller

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/internal/durable"
	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/state"
)

// lockFiles are both held by a driver. The one in .cx is seen by every user of
// the folder; the one in the state home survives an unconfined `git clean`.
func (c *Controller) lockFiles() []string {
	return []string{c.cxPath(lockName), filepath.Join(c.home.Store, lockName)}
}

func (c *Controller) driverAlive() bool {
	for _, file := range c.lockFiles() {
		if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() && guards.Held(file) {
			return true
		}
	}
	return false
}

// A holder has the fence, and with it the right to write the state and the journal.
type holder struct {
	*Controller
	cx      *os.Root
	fences  []*guards.Fence
	current current
}

// hold takes the fence, and brings state.json level with the journal.
func (c *Controller) hold() (_ *holder, err error) {
	h := &holder{Controller: c}
	if h.cx, err = c.makeCx(); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			h.release()
		}
	}()
	for _, file := range c.lockFiles() {
		fence, err := guards.Acquire(file)
		if errors.Is(err, guards.ErrFenceHeld) {
			return nil, c.conflict()
		} else if err != nil {
			return nil, refuse(CodeStorage, "%v; the project's folder and XDG_STATE_HOME must be writable", err)
		}
		h.fences = append(h.fences, fence)
	}
	durable.Sweep(h.cx, ".")
	if h.current, err = c.currentIn(h.cx); err == nil && h.current.behind {
		if err := h.level(); err != nil {
			return nil, refuse(CodeStorage, "%v; the project's folder must be writable, and have room", err)
		}
	}
	return h, err
}

func (c *Controller) conflict() error {
	busy := "another Orbit is driving this folder"
	if current, _ := c.current(); current.state != nil && current.state.Phase.Running() {
		busy += fmt.Sprintf(" (run %s, %q)", current.state.RunID, text.Line(current.state.Goal, 80))
	}
	return refuse(CodeDriverConflict, "%s; watch it with \"orbit status --follow\", or end it with \"orbit stop\"", busy)
}

// level rewrites state.json from the journal, and keeps one that somebody edited.
func (h *holder) level() error {
	if h.current.edited {
		if err := h.keep(stateName, h.current.state.RunID, "state-until-%d.json"); err != nil {
			return err
		}
	}
	return state.Write(h.cx, h.current.state)
}

func (h *holder) release() {
	for _, fence := range h.fences {
		_ = fence.Release() // closing the file frees it in any case
	}
	_ = h.cx.Close()
}
