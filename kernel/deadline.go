package kernel

import (
	"context"
	"sync"
	"time"
)

var errTimeout = &Error{Code: CodeTimeout, Message: "the call outlasted its time limit, and was cancelled"}

// A lazyDeadline is a context with a deadline whose timer starts only once
// someone looks at it. Quick methods never do, and a timer would be much of
// their cost.
type lazyDeadline struct {
	parent context.Context
	at     time.Time

	mu    sync.Mutex
	ctx   context.Context
	stop  context.CancelFunc
	ended bool
}

func (l *lazyDeadline) started() context.Context {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ctx == nil {
		if l.ctx, l.stop = context.WithDeadlineCause(l.parent, l.at, errTimeout); l.ended {
			l.stop()
		}
	}
	return l.ctx
}

func (l *lazyDeadline) cancel() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended = true; l.stop != nil {
		l.stop()
	}
}

func (l *lazyDeadline) Deadline() (time.Time, bool) { return l.started().Deadline() }
func (l *lazyDeadline) Done() <-chan struct{}       { return l.started().Done() }
func (l *lazyDeadline) Err() error                  { return l.started().Err() }
func (l *lazyDeadline) Value(key any) any           { return l.started().Value(key) }
