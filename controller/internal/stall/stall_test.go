package stall_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/orbit/orbit/controller/internal/stall"
)

func TestOnlyWaitingWithoutProgressCounts(t *testing.T) {
	const s = time.Second
	wait := func(clock *stall.Clock, length time.Duration) {
		clock.Start(func() { t.Error("the time ran out early") })
		time.Sleep(length)
		clock.Stop()
	}
	changedIn := func(clock *stall.Clock, delay time.Duration) {
		at := time.Now().Add(delay)
		clock.LastProgress = func() (time.Time, error) { return at, nil }
	}
	for name, c := range map[string]struct {
		before       func(*stall.Clock)
		pause, lasts time.Duration
	}{
		"a first call":                 {func(*stall.Clock) {}, 0, 10 * s},
		"earlier calls add up":         {func(c *stall.Clock) { wait(c, 3*s); wait(c, 4*s) }, 0, 3 * s},
		"a tool's time is left out":    {func(c *stall.Clock) { wait(c, 3*s); time.Sleep(time.Hour) }, 0, 7 * s},
		"so is a pause before retry":   {func(c *stall.Clock) { wait(c, 3*s) }, time.Minute, 67 * s},
		"a change starts it again":     {func(c *stall.Clock) { wait(c, 9*s); changedIn(c, 0); wait(c, 2*s) }, 0, 8 * s},
		"also in the middle of a call": {func(c *stall.Clock) { changedIn(c, 6*s) }, 0, 16 * s},
		"a future date is no change":   {func(c *stall.Clock) { changedIn(c, time.Hour) }, 0, 10 * s},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				clock := &stall.Clock{Limit: 10 * s}
				c.before(clock)
				start, expired := time.Now(), make(chan struct{})
				clock.Start(func() { close(expired) })
				clock.Excuse(c.pause)
				if <-expired; time.Since(start) != c.lasts {
					t.Errorf("the call had %v, want %v", time.Since(start), c.lasts)
				}
				clock.Stop()
				clock.LastProgress = nil
				wait(clock, 9*s) // after a stall, the next call has the whole limit
			})
		})
	}
}
