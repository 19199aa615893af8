package controller

import (
	"sync"
	"time"
)

// A stallClock measures how long a stream has waited for its model since it last
// made progress. Tools and the pauses between retries do not count. Looking for
// progress costs a walk of the tree, so it is done only when the time is up.
type stallClock struct {
	limit        time.Duration             // 0: none
	lastProgress func() (time.Time, error) // may be nil

	mu     sync.Mutex
	waits  []span
	waited time.Duration // the sum of waits
	from   time.Time     // when the present wait began, or will
	timer  *time.Timer   // nil between calls
	calls  int           // tells a late timer from the present call's
}

type span struct{ from, to time.Time }

// start calls expire, from another goroutine, if the time runs out before stop.
func (c *stallClock) start(expire func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.from = time.Now(); c.limit > 0 {
		c.calls++
		call := c.calls
		c.timer = time.AfterFunc(c.limit-c.waited, func() {
			if c.expired(call) {
				expire()
			}
		})
	}
}

// excuse stops the clock for the length of a pause.
func (c *stallClock) excuse(pause time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.timer != nil {
		c.lap()
		c.from = c.from.Add(pause)
		c.timer.Reset(pause + c.limit - c.waited)
	}
}

func (c *stallClock) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.timer != nil {
		c.timer.Stop()
		c.lap()
		c.timer = nil
	}
}

func (c *stallClock) lap() {
	if now := time.Now(); now.After(c.from) {
		c.waits, c.waited, c.from = append(c.waits, span{c.from, now}), c.waited+now.Sub(c.from), now
	}
}

func (c *stallClock) expired(call int) bool {
	var progress time.Time
	if c.lastProgress != nil {
		progress, _ = c.lastProgress() // a tree that cannot be read has not changed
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
	if c.waited < c.limit {
		c.timer.Reset(time.Until(c.from) + c.limit - c.waited)
		return false
	}
	c.waits, c.waited, c.timer = nil, 0, nil
	return true
}
