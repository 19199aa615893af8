package kernel

import (
	"sync"
	"time"
)

// An account is what one plugin has used of its tier's limits.
type account struct {
	breaker *Breaker

	mu     sync.Mutex
	opened time.Time // when the rate window began
	calls  int       // in that window
	tokens int
}

func (g *Gateway) account(id string) *account {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.accounts[id] == nil {
		g.accounts[id] = &account{breaker: NewBreaker(g.tier.TripFailures, g.tier.Cooldown)}
	}
	return g.accounts[id]
}

// take counts a call against the rate limit, or says how long it must wait.
func (a *account) take(tier *Tier, now time.Time) (wait time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if now.Sub(a.opened) >= tier.RateWindow {
		a.opened, a.calls = now, 0
	}
	if tier.RateCalls > 0 && a.calls >= tier.RateCalls {
		return tier.RateWindow - now.Sub(a.opened)
	}
	a.calls++
	return 0
}

// spend adds to the tokens spent, and returns their total.
func (a *account) spend(tokens int) int {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.tokens += tokens
	return a.tokens
}

// recall charges a call that an earlier process made.
func (a *account) recall(record *Record, tier *Tier) {
	ended := time.UnixMilli(record.At)
	a.take(tier, time.UnixMilli(record.At-record.Millis))
	a.spend(record.Decision.Tokens)
	a.breaker.leave(record.Decision.Trip, record.err(), func() time.Time { return ended })
}

// err is the record's Error as an error that can be nil.
func (r *Record) err() error {
	if r.Error == nil {
		return nil
	}
	return r.Error
}
