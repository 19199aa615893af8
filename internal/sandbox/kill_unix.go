//go:build unix

package sandbox

import (
	"syscall"
	"time"
)

// killAll returns once every process that descends from a command is dead, or
// is beyond the helper's right to kill.
func (h *helper) killAll() {
	h.reap()
	clear(h.running) // the parent reports these as ended by the Box, not by an exit
	pause := 50 * time.Microsecond
	for deadline := time.Now().Add(2 * killPatience); time.Now().Before(deadline); {
		hasChildren, killed := h.reap(), false
		for _, group := range h.groups {
			killed = syscall.Kill(-group, syscall.SIGKILL) == nil || killed
		}
		if !killStrays(h.plan, hasChildren) && !killed {
			return
		}
		time.Sleep(pause)
		pause = min(2*pause, 10*time.Millisecond)
	}
}
