package kernel

import (
	"context"
	"encoding/json"
	"time"
)

// A Channel is a named group of effects.
type Channel struct {
	Name    string
	Methods map[string]Method
	// Needs is what a pact must grant to declare the channel as a dependency.
	// The default is [CapabilityRead].
	Needs Capability
}

// Effect says what a crash in the middle of a call may cost.
type Effect int

const (
	// Repeatable calls leave one record when they end, and run again after a crash.
	Repeatable Effect = iota
	// Counted calls are repeatable but cost something, so an intent is recorded first.
	Counted
	// AtMostOnce calls sync their intent first. After a crash they fail with
	// [CodeInterrupted] instead of running again.
	AtMostOnce
)

// A Method is one effect. Its functions are called from as many goroutines as
// there are streams.
type Method struct {
	Effect Effect
	// Writes says that the method changes something outside the program.
	Writes bool
	// Durable syncs the call's record before any observer sees it.
	Durable bool
	// Verbatim exempts the result, though not an error, from masking.
	Verbatim bool
	// Unmetered keeps the method out of token budgets: its text is data, which
	// must never be trimmed.
	Unmetered bool
	// Timeout replaces the tier's for calls that a plugin makes.
	Timeout time.Duration
	// Admit, if set, may refuse the call before anything has happened.
	Admit func(Request) error
	// Run returns a result that can be encoded as JSON. It must return soon
	// after its context ends.
	Run func(context.Context, Request) (any, error)
}

// A Call is what a program asks of the gateway.
type Call struct {
	Channel, Method string
	// Args is recorded as JSON, and compared on replay.
	Args any
	// Input reaches the method as it is and is never recorded. It suits bulk
	// that earlier records already hold; put its digest in Args.
	Input any
	// Plugin is the caller, whose pact and limits govern the call. A call that
	// names none is the host's own, and is under no limit.
	Plugin string
	// Agent and Trace label the record, for a [Filter].
	Agent, Trace string
}

// A Request is a call as its method receives it.
type Request struct {
	Stream, Method string
	Args           json.RawMessage
	Input          any
}

// Handle makes a [Method.Run] from a function with typed arguments.
func Handle[A, R any](run func(context.Context, A) (R, error)) func(context.Context, Request) (any, error) {
	return func(ctx context.Context, request Request) (any, error) {
		var args A
		if err := json.Unmarshal(request.Args, &args); err != nil {
			return nil, Errorf(CodeBadArguments, "%s: %v", request.Method, err)
		}
		return run(ctx, args)
	}
}
