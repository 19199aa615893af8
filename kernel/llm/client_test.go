package llm_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/orbit/orbit/kernel/llm"
	"github.com/orbit/orbit/kernel/llm/llmtest"
)

func ask(messages ...*llm.Message) llm.Request {
	return llm.Request{Model: "m", Messages: append([]*llm.Message{{Role: llm.RoleUser, Content: "hi"}}, messages...)}
}

func complete(t *testing.T, model llm.Model, req llm.Request) llm.Reply {
	t.Helper()
	reply, err := model.Complete(t.Context(), req)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func failure(t *testing.T, model llm.Model, kind llm.FaultKind, words ...string) llm.Fault {
	t.Helper()
	reply, err := model.Complete(t.Context(), ask())
	fault, ok := errors.AsType[*llm.Fault](err)
	if !ok || fault.Kind != kind {
		t.Fatalf("got %v, want a fault of kind %s", err, kind)
	}
	same(t, reply, llm.Reply{})
	contains(t, fault.Message, words...)
	return *fault
}

func serve(t *testing.T, responses ...llmtest.Response) *llmtest.Server {
	return llmtest.New(t, llmtest.Sequence(responses...))
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func contains(t *testing.T, s string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(s, part) {
			t.Errorf("%s\nlacks %s", s, part)
		}
	}
}

func TestToolConversation(t *testing.T) {
	server := llmtest.New(t, llmtest.Turns(llmtest.Call("read", map[string]string{"path": "a"}), llmtest.Say("It is empty.")))
	client := server.Client()
	first := complete(t, client, ask())
	call := first.Message.ToolCalls[0]
	same(t, []string{call.Name, call.Arguments}, []string{"read", `{"path":"a"}`})
	same(t, first.Usage, &llm.Usage{InputTokens: 40, CacheReadTokens: 60, OutputTokens: 10, TotalTokens: 110})

	second := complete(t, client, ask(&first.Message, &llm.Message{Role: llm.RoleTool, ToolCallID: call.ID}))
	same(t, second.Message.Content, "It is empty.")
	sent := server.Requests()[1]
	same(t, sent.Results(), []string{"(no output)"})
	same(t, sent.Messages[1].Reasoning, first.Message.Reasoning)
}
