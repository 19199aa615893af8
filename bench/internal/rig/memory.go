//go:build linux

package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
)

// Memory is peak resident memory, in MiB.
type Memory struct {
	Main float64
	// WithHelpers adds the peaks of the descendants that were alive at a request.
	// Pages that they share with the main process are counted again.
	WithHelpers float64
}

// peaks reads /proc, since the figure that wait returns starts from the memory
// of the process that forked.
type peaks struct {
	mu            sync.Mutex
	main, helpers float64
}

// noteMain reports whether the process is still alive.
func (p *peaks) noteMain(pid int) bool {
	peak := highWater(pid)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.main = max(p.main, peak)
	return peak > 0
}

func (p *peaks) note(pid int) {
	p.noteMain(pid)
	sum := descendantsHighWater(pid)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.helpers = max(p.helpers, sum)
}

func (p *peaks) memory() Memory {
	p.mu.Lock()
	defer p.mu.Unlock()
	return Memory{p.main, p.main + p.helpers}
}

// highWater is 0 for a process that has ended.
func highWater(pid int) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kib float64
	_, _ = fmt.Sscan(rest, &kib)
	return kib / 1024
}

func descendantsHighWater(pid int) (sum float64) {
	statuses, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, file := range statuses {
		if status, _ := os.ReadFile(file); pid != 0 && strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", pid)) {
			child, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			sum += highWater(child) + descendantsHighWater(child)
		}
	}
	return sum
}
