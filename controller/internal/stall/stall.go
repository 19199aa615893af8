// Package stall tells a model that has gone quiet from one that is at work.
package stall

import (
	"sync"
	"time"
)

// A Clock measures how long a stream has waited for its model since it last
// made progress. Tools and the pauses between retries do not count. Looking for
// progress costs a walk of the tree, so it is done only when the time is up.
type Clock struct {
	Limit        time.Duration             // 0: none
	LastProgress func() (time.Time, error) // may be nil

	mu     sync.Mutex
	waits  []span
	waited time.Duration // the sum of waits
	from   time.Time     // when the present wait began, or will
	timer  *time.Timer   // nil between calls
	calls  int           // tells a late timer from the present call's
}

type span struct{ from, to time.Time }

// Start calls expire, from another goroutine, if the time runs out before Stop.
func (c *Clock) Start(expire func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.from = time.Now(); c.Limit > 0 {
		c.calls++
		call := c.calls
		c.timer = time.AfterFunc(c.Limit-c.waited, func() {
			if c.expired(call) {
				expire()
			}
		})
	}
}

// Excuse stops the clock for the length of a pause.
func (c *Clock) Excuse(pause time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.timer != nil {
		c.lap()
		c.from = c.from.Add(pause)
		c.timer.Reset(pause + c.Limit - c.waited)
	}
}

// Stop ends the present wait.
func (c *Clock) Stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.timer != nil {
		c.timer.Stop()
		c.lap()
		c.timer = nil
	}
}

func (c *Clock) lap() {
	if now := time.Now(); now.After(c.from) {
		c.waits, c.waited, c.from = append(c.waits, span{c.from, now}), c.waited+now.Sub(c.from), now
	}
}

func (c *Clock) expired(call int) bool {
	var progress time.Time
	if c.LastProgress != nil {
		progress, _ = c.LastProgress() // a tree that cannot be read has not changed
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.timer == nil || call != c.calls {
		return false
	}
	c.lap()
	waits := c.waits
	c.waits, c.waited = nil, 0
	for _, wait := range waits {
		// A file dated in the future is no progress.
		if progress.After(wait.from) && !progress.After(time.Now()) {
			wait.from = progress
		}
		if wait.to.After(wait.from) {
			c.waits, c.waited = append(c.waits, wait), c.waited+wait.to.Sub(wait.from)
		}
	}
	if c.waited < c.Limit {
		c.timer.Reset(time.Until(c.from) + c.Limit - c.waited)
		return false
	}
	c.waits, c.waited, c.timer = nil, 0, nil
	return true
}
