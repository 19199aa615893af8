package kernel

import (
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
