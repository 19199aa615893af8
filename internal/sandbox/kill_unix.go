//go:build unix

package sandbox

import (
	"os"
	"syscall"
	"time"
)

// killAll returns once every process that descends from a command is dead, or
// is beyond the helper's right to kill.
func (h *helper) killAll() {
	h.reportExits() // the parent reports the rest as ended by the Box
	pause := 50 * time.Microsecond
	for deadline := time.Now().Add(2 * killPatience); time.Now().Before(deadline); {
		_, hasChildren := h.reap()
		killed := false
		for _, group := range h.groups {
			killed = syscall.Kill(-group, syscall.SIGKILL) == nil || killed
		}
		if !h.killStrays(hasChildren) && !killed {
			if h.endMark != nil {
				_, _ = h.endMark.WriteString("\n") // its reader copes without it
			}
			return
		}
		time.Sleep(pause)
		pause = min(2*pause, 10*time.Millisecond)
	}
}

// killStrays kills processes that left their command's group, and reports
// whether it found any.
func (h *helper) killStrays(hasChildren bool) (found bool) {
	if adoptsOrphans && !hasChildren {
		return false
	}
	if h.plan.Mounts != nil && os.Getpid() == 1 {
		_ = syscall.Kill(-1, syscall.SIGKILL) // all of this PID namespace, and nothing else
		return true
	}
	// Killing a child hands its children to the helper for the next round.
	for _, pid := range descendants() {
		found = syscall.Kill(pid, syscall.SIGKILL) == nil || found
	}
	return found
}
