package kernel

import (
	"context"
	"encoding/json"
	"errors"
	"time"
)

// live decides, runs, masks and records a call.
func (s *Stream) live(ctx context.Context, call Call, args json.RawMessage) (*Record, error) {
	g := s.gateway
	method, found := g.method(call)
	record := &Record{Type: Outcome, Stream: s.name, Index: s.next, Channel: call.Channel, Method: call.Method, Args: args}
	open := s.open
	s.open = nil
	// A method that has gone since the crash may have been at-most-once too.
	if open != nil && open.is(call, args) && (method.Effect == AtMostOnce || !found) {
		record.Index = open.Index
		record.Error = Errorf(CodeInterrupted, "the call was interrupted, and its effect is unknown")
		return record, g.journal.Append(record, false)
	}
	s.next++

	request := Request{Stream: s.name, Method: call.Method, Args: args, Input: call.Input}
	var refusal error
	switch {
	case ctx.Err() != nil:
		refusal = ctx.Err()
	case !found:
		refusal = Errorf(CodeNoMethod, "no channel offers %s.%s", call.Channel, call.Method)
	case method.Admit != nil:
		refusal = method.Admit(request)
	}
	if refusal != nil {
		record.Type, record.Error = Refusal, g.failure(ctx, refusal)
		return record, g.journal.Append(record, false)
	}

	if method.Effect != Repeatable {
		intent := *record
		intent.Type = Intent
		if err := g.journal.Append(&intent, method.Effect == AtMostOnce); err != nil {
			return nil, err
		}
	}
	start := time.Now()
	result, err := run(ctx, method, request)
	record.Millis = time.Since(start).Milliseconds()
	switch {
	case err != nil:
		record.Error = g.failure(ctx, err)
	case method.Verbatim:
		record.Result = result
	default:
		record.Result = maskJSON(result, g.mask)
	}
	return record, g.journal.Append(record, method.Durable)
}

func run(ctx context.Context, method Method, request Request) (result json.RawMessage, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = Errorf(CodePanic, "%s: %v", request.Method, value)
		}
	}()
	value, err := method.Run(ctx, request)
	if err != nil {
		return nil, err
	}
	return marshal(value)
}

// failure gives an error the form in which it is recorded. Once the context
// has ended, its cause is taken as the reason.
func (g *Gateway) failure(ctx context.Context, err error) *Error {
	code := CodeFailed
	if ctx.Err() != nil {
		code, err = CodeCancelled, context.Cause(ctx)
	}
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		failure = &Error{Code: code, Message: err.Error()}
	}
	recorded := new(Error)
	raw, err := marshal(failure)
	if err == nil {
		err = json.Unmarshal(maskJSON(raw, g.mask), recorded)
	}
	if err != nil {
		return Errorf(CodeFailed, "the method's error cannot be recorded: %v", err)
	}
	return recorded
}
