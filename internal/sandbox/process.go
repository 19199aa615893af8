package sandbox

import (
	"context"
	"time"
)

const (
	// termGrace is how long a command has between TERM and KILL.
	termGrace = time.Second
	// lateOutput is how long a command's children may go on printing once it
	// has exited, as the tee of `make > >(tee log)` does.
	lateOutput = 50 * time.Millisecond
	// killPatience bounds the wait for killed processes, since one that is stuck
	// in the kernel may never die.
	killPatience = 5 * time.Second
)

// Process is a started command.
type Process struct {
	signalGroup func(kill bool)

	done chan struct{} // closed when the command has exited and its output is drained
	code int
	err  error
}

// Wait returns the exit code, which is 128 plus the number of a fatal signal,
// once the command has exited and its output is drained. Children that it left
// behind live on until the Box closes, and what they print is discarded.
//
// If ctx ends first, the command's process group gets TERM and then KILL, and
// the error is ctx's. Wait may be called more than once, and concurrently.
func (p *Process) Wait(ctx context.Context) (exitCode int, err error) {
	select {
	case <-p.done:
	case <-ctx.Done():
	}
	select {
	case <-p.done:
		return p.code, p.err
	default:
	}
	p.signalGroup(false)
	closedWithin(p.done, termGrace)
	p.signalGroup(true) // also if the leader has gone: its children may ignore TERM
	if !closedWithin(p.done, killPatience) {
		return -1, ctx.Err()
	}
	return p.code, ctx.Err()
}

func closedWithin(done <-chan struct{}, limit time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

// MaxArgument is just under Linux's limit, in bytes, for one argument of a program.
const MaxArgument = 130_000
