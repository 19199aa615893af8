package kernel

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// Codes of the errors that the gateway itself records.
const (
	CodeFailed       = "failed"        // a method returned a plain error
	CodePanic        = "panic"         // a method panicked
	CodeCancelled    = "cancelled"     // the context ended, with no *Error as its cause
	CodeInterrupted  = "interrupted"   // a crash cut an at-most-once call short; its effect is unknown
	CodeNoMethod     = "no_method"     // no channel offers the method
	CodeBadArguments = "bad_arguments" // the arguments do not fit the method
	CodeTimeout      = "timeout"       // a plugin's call outlasted its limit
	CodeDenied       = "denied"        // the caller's pact forbids the call
	CodeTripped      = "tripped"       // the caller or the provider has failed too often
	CodeRateLimited  = "rate_limited"  // the caller has made too many calls
	CodeOverBudget   = "over_budget"   // the caller has spent its tokens
)

// An Error is the recorded failure or refusal of a call. A method may return
// one, and a context may be cancelled with one as its cause.
type Error struct {
	Code    string          `json:"code"`
	Message string          `json:"message,omitempty"`
	Data    json.RawMessage `json:"data,omitempty"`
}

// Errorf returns an [*Error] with a formatted message.
func Errorf(code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	if e.Message == "" {
		return e.Code
	}
	return e.Code + ": " + e.Message
}

// IsFault reports whether an error is a channel's own fault, and so counts
// towards a trip: a plain error, a panic or a timeout. An [*Error] with any
// other code is an answer, such as a denial, from a channel that works.
func IsFault(err error) bool {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Code == CodeFailed || failure.Code == CodePanic || failure.Code == CodeTimeout
	}
	return err != nil && !errors.Is(err, context.Canceled)
}

// ErrEnd says that a replay asked a stream for more calls than were recorded.
// A recording that a crash cut short ends this way.
var ErrEnd = errors.New("the recording ends here")

// A Drift is the first point at which a program left its recording.
type Drift struct {
	Kind   string `json:"kind"` // DriftConfig, DriftDecision or DriftCall
	Stream string `json:"stream"`
	Index  int    `json:"index"`
	Detail string `json:"detail"`
}

// The kinds of drift.
const (
	DriftConfig   = "config"
	DriftDecision = "decision"
	DriftCall     = "call"
)

func (d *Drift) Error() string {
	if d.Stream == "" {
		return fmt.Sprintf("%s drift: %s", d.Kind, d.Detail)
	}
	return fmt.Sprintf("%s drift at %s #%d: %s", d.Kind, d.Stream, d.Index, d.Detail)
}
