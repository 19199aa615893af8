//go:build unix

package sandbox

import (
	"maps"
	"slices"
	"time"
)

// leftoverPoll is how often a helper looks for leftovers whose end no signal
// announces, as on systems where it cannot adopt them.
const leftoverPoll = 250 * time.Millisecond

// reportExits tells the parent which commands have ended, and whether anything
// that they started lives on.
func (h *helper) reportExits() {
	exits, hasChildren := h.reap()
	before := h.leftovers
	if h.leftovers = h.hasLeftovers(hasChildren); len(exits) == 0 && before != h.leftovers {
		exits = []event{{}}
	}
	for _, exit := range exits {
		exit.Leftovers = h.leftovers
		_ = h.parent.send(exit) // if the parent has gone, receive notices
	}
}

func (h *helper) hasLeftovers(hasChildren bool) bool {
	if len(h.running) == 0 && hasChildren {
		return true
	}
	if adoptsOrphans {
		return hasChildren && slices.ContainsFunc(descendants(), func(pid int) bool { return h.running[pid] == 0 })
	}
	// Only with no command running is every marked process an orphan.
	return len(h.running) == 0 && len(descendants()) > 0 ||
		slices.ContainsFunc(slices.Collect(maps.Values(h.groups)), func(leader int) bool { return h.running[leader] == 0 })
}

// noteLeftovers follows the helper's reports. The caller holds r.mu.
func (r *runner) noteLeftovers(alive bool) {
	switch {
	case alive && r.gone == nil:
		r.gone = make(chan struct{})
	case !alive && r.gone != nil:
		close(r.gone)
		r.gone = nil
	}
}

func (r *runner) leftovers() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.gone
}
