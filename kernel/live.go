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
	if g.journal != nil {
		if err := g.journal.failure(); err != nil {
			return nil, err // nothing runs that cannot be recorded
		}
	}
	route := g.route(call)
	method := &route.method
	record := &Record{Type: Outcome, Stream: s.name, Index: s.next, Channel: call.Channel, Method: call.Method,
		Plugin: call.Plugin, Agent: call.Agent, Trace: call.Trace, Args: args}
	open := s.open
	s.open = nil
	// A method that has gone since the crash may have been at-most-once too.
	if open != nil && open.is(call, args) && (method.Effect == AtMostOnce || !route.found) {
		record.Index = open.Index
		record.Error = Errorf(CodeInterrupted, "the call was interrupted, and its effect is unknown")
		return record, g.append(record, false)
	}
	s.next++

	request := Request{Stream: s.name, Method: call.Method, Args: args, Input: call.Input}
	start := time.Now()
	refusal := ctx.Err()
	if refusal == nil {
		refusal = route.admit(record, request, start)
	}
	if refusal != nil {
		record.Type, record.Error = Refusal, g.failure(ctx, refusal)
		return record, g.append(record, false)
	}
	if method.Effect != Repeatable {
		intent := *record
		intent.Type, intent.Decision = Intent, nil
		if err := g.append(&intent, method.Effect == AtMostOnce); err != nil {
			return nil, err
		}
		start = time.Now()
	}

	if timeout := route.timeout(); timeout > 0 {
		limited := &lazyDeadline{parent: ctx, at: start.Add(timeout)}
		defer limited.cancel()
		ctx = limited
	}
	result, err := route.run(ctx, request)
	record.Millis = time.Since(start).Milliseconds()
	switch {
	case err != nil:
		record.Error = g.failure(ctx, err)
	case method.Verbatim:
		record.Result = result
	default:
		record.Result = maskJSON(result, g.mask)
	}
	route.settle(record)
	return record, g.append(record, method.Durable)
}

func (g *Gateway) append(record *Record, durable bool) error {
	if g.journal == nil {
		return nil
	}
	return g.journal.Append(record, durable)
}

// recovered turns a panic into an error. It must be deferred.
func recovered(method string, err *error) {
	if value := recover(); value != nil {
		*err = Errorf(CodePanic, "%s: %v", method, value)
	}
}

func (m *Method) admit(request Request) (err error) {
	if m.Admit == nil {
		return nil
	}
	defer recovered(request.Method, &err)
	return m.Admit(request)
}

func (m *Method) run(ctx context.Context, request Request) (result json.RawMessage, err error) {
	defer recovered(request.Method, &err)
	value, err := m.Run(ctx, request)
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
