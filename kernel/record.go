package kernel

import (
	"encoding/json"
	"fmt"
)

// FormatVersion is the version of the journal format, which each journal
// states in its first record.
const FormatVersion = 1

// RecordType tells the kinds of record apart.
type RecordType string

const (
	// Window opens the span of records that one process writes. Args holds that
	// process's inputs.
	Window RecordType = "window"
	// Intent announces a call that is about to run.
	Intent RecordType = "intent"
	// Outcome ends a call that ran, with its Result or Error.
	Outcome RecordType = "outcome"
	// Refusal ends a call that did not run.
	Refusal RecordType = "refusal"
	// Seal closes a window, and signs every record before it.
	Seal RecordType = "seal"
	// Snapshot holds, in Args, what a program knew at that point.
	Snapshot RecordType = "snapshot"
	// Anchor is the first line of a pruned journal, and stands for the records
	// that were dropped.
	Anchor RecordType = "anchor"
)

// A Record is one line of a journal. Nobody changes it once it is appended.
type Record struct {
	Seq     int        `json:"seq"`         // from 1; the line number, unless the journal was pruned
	Version int        `json:"v,omitempty"` // on the first line only
	Type    RecordType `json:"type"`
	At      int64      `json:"at"`           // when it was appended, in Unix milliseconds
	Millis  int64      `json:"ms,omitempty"` // how long the call ran
	Stream  string     `json:"stream,omitempty"`
	Index   int        `json:"index"` // of the call in its stream; an intent shares its outcome's
	Channel string     `json:"channel,omitempty"`
	Method  string     `json:"method,omitempty"`
	Plugin  string     `json:"plugin,omitempty"`
	Agent   string     `json:"agent,omitempty"`
	Trace   string     `json:"trace,omitempty"`
	// Decision is nil unless a plugin made or served the call.
	Decision *Decision       `json:"decision,omitempty"`
	Args     json.RawMessage `json:"args,omitempty"`
	Result   json.RawMessage `json:"result,omitempty"`
	Error    *Error          `json:"error,omitempty"`
	Hash     string          `json:"hash"`
	// Saved is the number of bytes that compression saved at rest.
	Saved int `json:"-"`
}

// Ends reports whether the record ends a call.
func (r *Record) Ends() bool { return r.Type == Outcome || r.Type == Refusal }

// Decode returns the result of a finished call, or its recorded [*Error].
func (r *Record) Decode[R any]() (R, error) {
	var result R
	if r.Error != nil {
		return result, r.Error
	}
	if err := json.Unmarshal(r.Result, &result); err != nil {
		return result, fmt.Errorf("record %d: result of %s.%s: %w", r.Seq, r.Channel, r.Method, err)
	}
	return result, nil
}
