package llm

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"
)

const (
	maxRetries = 5
	firstDelay = 500 * time.Millisecond
	// MaxRetryAfter is the longest wait that Retrying sits out. A Fault that
	// asks for more is returned at once, so that the caller can pause visibly.
	MaxRetryAfter = 2 * time.Minute
)

// Retrying returns a Model that tries again after a passing Fault, five times
// at most. It waits as long as the provider asks, or else half a second,
// doubling each time. There is no jitter, so that runs are reproducible.
func Retrying(model Model) Model { return retrying{model} }

type retrying struct{ model Model }

func (r retrying) Complete(ctx context.Context, req Request) (Reply, error) {
	for attempt := 1; ; attempt++ {
		reply, err := r.model.Complete(ctx, req)
		fault, ok := errors.AsType[*Fault](err)
		if !ok || !fault.Passing() || attempt > maxRetries || fault.RetryAfter > MaxRetryAfter {
			return reply, err
		}
		delay := cmp.Or(max(fault.RetryAfter, 0), firstDelay<<(attempt-1))
		if req.OnWait != nil {
			req.OnWait(Wait{Delay: delay, Attempt: attempt, Fault: fault})
		}
		select {
		case <-ctx.Done():
			return Reply{}, ctx.Err()
		case <-time.After(delay):
		}
	}
}

// retryAfter reads the wait that a response asks for; 0 if there is none.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if wait := cmp.Or(duration(header.Get("Retry-After-Ms"), time.Millisecond), duration(value, time.Second)); wait > 0 {
		return wait
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	// Measuring by the server's own clock makes ours irrelevant.
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(until.Sub(now), 0)
}

func duration(count string, unit time.Duration) time.Duration {
	const longest = 365 * 24 * time.Hour
	if n, err := strconv.ParseFloat(count, 64); err == nil && n > 0 {
		return time.Duration(min(n*float64(unit), float64(longest)))
	}
	return 0
}
