package kernel

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
)

// A Stream is a sequence of calls made by one goroutine at a time. Streams are
// recorded and replayed independently, so they may run in parallel.
type Stream struct {
	gateway *Gateway
	name    string
	next    int     // the index of the next call
	open    *Record // a recorded intent that has no outcome yet

	records []*Record
	past    int // records[:past] come from earlier windows
	cursor  int // records[cursor:] are still to be served
}

// Name is the name that the stream's records carry.
func (s *Stream) Name() string { return s.name }

// Next is the index of the stream's next call.
func (s *Stream) Next() int { return s.next }

// Past returns the stream's records from earlier windows, from which a program
// can rebuild what it knew.
func (s *Stream) Past() []*Record { return s.records[:s.past] }

// Call makes one call and returns the record that ended it, which holds either
// a Result or an Error. The error is nil unless the gateway cannot go on. A
// served call ignores ctx, since the record says whether it was cancelled.
func (s *Stream) Call(ctx context.Context, call Call) (*Record, error) {
	args, err := marshal(call.Args)
	if err != nil {
		return nil, fmt.Errorf("arguments of %s.%s: %w", call.Channel, call.Method, err)
	}
	for s.cursor < len(s.records) {
		record := s.records[s.cursor]
		if !record.is(call, args) {
			return nil, &Drift{Kind: DriftCall, Stream: s.name, Index: record.Index, Detail: difference(record, call, args)}
		}
		if record.Plugin != "" && record.Decision != nil {
			if err := s.gateway.recheck(record); err != nil {
				return nil, err
			}
		}
		if s.advance(); record.Type != Intent {
			return s.noted(ModeReplay, record), nil
		}
	}
	if s.gateway.mode == ModeReplay {
		return nil, ErrEnd
	}
	record, err := s.live(ctx, call, args)
	if err != nil {
		return nil, err
	}
	return s.noted(s.gateway.mode, record), nil
}

// Invoke makes a call and decodes its result. The result always passes through
// its recorded form, so a live run sees exactly what a replay will.
func (s *Stream) Invoke[R any](ctx context.Context, call Call) (R, error) {
	record, err := s.Call(ctx, call)
	if err != nil {
		var none R
		return none, err
	}
	return record.Decode[R]()
}

func (s *Stream) noted(mode Mode, record *Record) *Record {
	if s.gateway.note != nil {
		s.gateway.note(Note{Mode: mode, Record: record})
	}
	return record
}

func (s *Stream) advance() {
	record := s.records[s.cursor]
	s.cursor, s.next, s.open = s.cursor+1, record.Index+1, nil
	if record.Type == Intent {
		s.open = record
	}
}

func (r *Record) is(call Call, args json.RawMessage) bool {
	return r.Channel == call.Channel && r.Method == call.Method && r.Plugin == call.Plugin && bytes.Equal(r.Args, args)
}

func difference(record *Record, call Call, args json.RawMessage) string {
	if record.Channel != call.Channel || record.Method != call.Method || record.Plugin != call.Plugin {
		return fmt.Sprintf("recorded %s, called %s",
			callName(record.Channel, record.Method, record.Plugin), callName(call.Channel, call.Method, call.Plugin))
	}
	recorded, called := whereUnlike(record.Args, args)
	return fmt.Sprintf("the arguments of %s.%s differ: recorded %s, called %s", call.Channel, call.Method, recorded, called)
}
