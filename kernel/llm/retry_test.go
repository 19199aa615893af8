package llm_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orbit/orbit/kernel/llm"
	"github.com/orbit/orbit/kernel/llm/llmtest"
)

type failing struct {
	fault llm.Fault
	calls int
}

func (f *failing) Complete(context.Context, llm.Request) (llm.Reply, error) {
	f.calls++
	return llm.Reply{}, &f.fault
}

func TestRetrySchedule(t *testing.T) {
	const s = time.Second
	for _, c := range []struct {
		fault llm.Fault
		want  []time.Duration
	}{
		{llm.Fault{Kind: llm.FaultServer}, []time.Duration{s / 2, s, 2 * s, 4 * s, 8 * s}},
		{llm.Fault{Kind: llm.FaultRateLimit, RetryAfter: 60 * s}, []time.Duration{60 * s, 60 * s, 60 * s, 60 * s, 60 * s}},
		{llm.Fault{Kind: llm.FaultRateLimit, RetryAfter: 24 * time.Hour}, nil},
		{llm.Fault{Kind: llm.FaultQuota}, nil},
		{llm.Fault{Kind: llm.FaultAuth}, nil},
		{llm.Fault{Kind: llm.FaultBadRequest}, nil},
		{llm.Fault{Kind: llm.FaultContextOverflow}, nil},
		{llm.Fault{Kind: llm.FaultModeration}, nil},
	} {
		synctest.Test(t, func(t *testing.T) {
			var announced []time.Duration
			model, due := &failing{fault: c.fault}, time.Now()
			_, err := llm.Retrying(model).Complete(t.Context(), llm.Request{OnWait: func(w llm.Wait) {
				same(t, w.Attempt, model.calls)
				announced, due = append(announced, w.Delay), due.Add(w.Delay)
			}})
			same(t, err, error(&c.fault))
			same(t, announced, c.want)
			same(t, model.calls, len(c.want)+1)
			same(t, time.Since(due), 0)
		})
	}
}

func TestWaitCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	model := &failing{fault: llm.Fault{Kind: llm.FaultRateLimit, RetryAfter: time.Minute}}
	_, err := llm.Retrying(model).Complete(ctx, llm.Request{OnWait: func(llm.Wait) { cancel() }})
	if !errors.Is(err, context.Canceled) || model.calls != 1 {
		t.Errorf("got %v after %d calls", err, model.calls)
	}
}

func TestRetryAfterForms(t *testing.T) {
	const now = "Mon, 01 Jan 2001 00:00:00 GMT"
	for _, c := range []struct {
		name, value string
		want        time.Duration
	}{
		{"Retry-After", "2", 2 * time.Second},
		{"Retry-After", "0.5", 500 * time.Millisecond},
		{"Retry-After-Ms", "250", 250 * time.Millisecond},
		{"Retry-After", "Mon, 01 Jan 2001 00:00:30 GMT", 30 * time.Second},
		{"Retry-After", "Sun, 31 Dec 2000 00:00:00 GMT", 0},
		{"Retry-After", "1e30", 365 * 24 * time.Hour},
		{"Retry-After", "-1", 0},
		{"Retry-After", "NaN", 0},
	} {
		server := serve(t, llmtest.Error(429, "slow").WithHeader("Date", now).WithHeader(c.name, c.value))
		same(t, failure(t, server.Client(), llm.FaultRateLimit).RetryAfter, c.want)
	}
}

func TestRetrySendsTheSameRequestAndKeepsNothing(t *testing.T) {
	server := serve(t, llmtest.SSE(says("hal")), llmtest.Error(503, "busy").WithHeader("Retry-After-Ms", "1"), llmtest.Say("whole"))
	same(t, complete(t, llm.Retrying(server.Client()), ask()).Message.Content, "whole")
	same(t, server.Requests()[2].Body, server.Requests()[0].Body)
}
