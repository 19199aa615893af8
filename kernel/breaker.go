package kernel

import (
	"context"
	"errors"
	"sync"
	"time"
)

// A Breaker stops calls to something that keeps failing. After so many faults
// in a row it is [Tripped]. Once it has cooled down, one call goes through as a
// [Probe]: a fault trips it again, and an answer makes it [Normal]. It is safe
// for concurrent use.
type Breaker struct {
	threshold int
	cooldown  time.Duration

	mu      sync.Mutex
	faults  int
	until   time.Time // the end of the cooldown
	probing bool
}

// NewBreaker returns a breaker that never trips if threshold is 0.
func NewBreaker(threshold int, cooldown time.Duration) *Breaker {
	return &Breaker{threshold: threshold, cooldown: cooldown}
}

// Enter asks to make a call. Unless the answer is [Tripped], make the call and
// then pass the answer to [Breaker.Leave].
func (b *Breaker) Enter() BreakerState {
	b.mu.Lock()
	defer b.mu.Unlock()
	state := b.state()
	b.probing = b.probing || state == Probe
	return state
}

// State is what Enter would answer now.
func (b *Breaker) State() BreakerState {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.state()
}

func (b *Breaker) state() BreakerState {
	switch {
	case !b.open():
		return Normal
	case b.probing || !time.Now().After(b.until):
		return Tripped
	}
	return Probe
}

func (b *Breaker) open() bool { return b.threshold > 0 && b.faults >= b.threshold }

// Leave reports how a call ended. Only an error that [IsFault] counts against
// the breaker, and a cancelled call counts neither way.
func (b *Breaker) Leave(entered BreakerState, err error) { b.leave(entered, err, time.Now) }

func (b *Breaker) leave(entered BreakerState, err error, now func() time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if entered == Probe {
		b.probing = false
	}
	switch {
	case entered == Tripped || entered == Normal && b.open(): // it began before the trip
	case IsFault(err):
		b.faults, b.until = b.faults+1, now().Add(b.cooldown)
	case !cancelled(err):
		b.faults = 0
	}
}

func cancelled(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Code == CodeCancelled || errors.Is(err, context.Canceled)
}
