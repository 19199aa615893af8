package llmtest_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/orbit/orbit/kernel/llm"
	"github.com/orbit/orbit/kernel/llm/llmtest"
)

func TestMalformedRequestsAreRefused(t *testing.T) {
	server, err := llmtest.Start(llmtest.Sequence(llmtest.Say("ok")))
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	history := func(messages ...string) string {
		return `{"stream":true,"messages":[` + strings.Join(messages, ",") + `]}`
	}
	const call = `{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"}}]}`
	const result = `{"role":"tool","tool_call_id":"a","content":"x"}`
	cases := map[string]string{
		"unreadable":      `{`,
		"stream":          `{}`,
		"tool_choice":     `{"stream":true,"tool_choice":{"type":"function"}}`,
		"not followed":    history(call, `{"role":"user","content":"x"}`, result),
		"no open call":    history(call, result, result),
		"without content": history(call, `{"role":"tool","tool_call_id":"a"}`),
		"passed back":     history(`{"role":"assistant","reasoning_content":"x"}`, call, result),
		"not JSON":        history(strings.Replace(call, `"{}"`, `"{"`, 1), result),
	}
	for why, body := range cases {
		resp, err := http.Post(server.URL+"/chat/completions", "application/json", strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		answer, _ := io.ReadAll(resp.Body)
		_ = resp.Body.Close()
		if resp.StatusCode != http.StatusBadRequest || !strings.Contains(string(answer), why) {
			t.Errorf("%s: got %s %s", why, resp.Status, answer)
		}
	}
	if got := server.Refusals(); len(got) != len(cases) {
		t.Errorf("recorded %q", got)
	}
}

func TestRequestsAreRoutedByKind(t *testing.T) {
	server := llmtest.New(t, llmtest.ByKind(map[string]llmtest.Handler{
		"plan":     llmtest.Turns(llmtest.Say("planned")),
		"executor": llmtest.Turns(),
		"judge":    llmtest.Sequence(llmtest.Say("first"), llmtest.Say("later")),
	}))
	var got []string
	for _, tools := range [][]llm.Tool{{{Name: "read"}, {Name: "submit_plan"}}, {{Name: "read"}}, nil, nil, nil} {
		reply, err := server.Client().Complete(t.Context(), llm.Request{Model: "judge", Tools: tools})
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, reply.Message.Content)
	}
	if want := []string{"planned", "Done.", "first", "later", "later"}; !slices.Equal(got, want) || len(server.Asked("judge")) != 3 {
		t.Errorf("got %q, want %q", got, want)
	}
}
