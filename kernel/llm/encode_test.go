package llm_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/orbit/orbit/kernel/llm"
	"github.com/orbit/orbit/kernel/llm/llmtest"
)

// sent returns the body that e sends for req.
func sent(t *testing.T, e llm.Endpoint, req llm.Request) string {
	t.Helper()
	server := serve(t, llmtest.Say("ok"))
	e.BaseURL = server.URL
	complete(t, llm.New(e), req)
	return string(server.Requests()[0].Body)
}

func toolTurn(reasoning string) []*llm.Message {
	return []*llm.Message{
		{Role: llm.RoleAssistant, Reasoning: reasoning, ToolCalls: []llm.ToolCall{{ID: "a", Name: "f", Arguments: "{}"}}},
		{Role: llm.RoleTool, ToolCallID: "a", Content: "done"},
	}
}

func TestOnlyWhatWasSetIsSent(t *testing.T) {
	req := ask()
	req.Model = "gpt-5" // a name for which go-openai would refuse some requests
	req.Tools = []llm.Tool{{Name: "b"}, {Name: "a", Description: "x<y", Parameters: json.RawMessage(`{"type": "object"}`)}}
	same(t, sent(t, llm.Endpoint{}, req), `{"model":"gpt-5","stream":true,"stream_options":{"include_usage":true},"tools":[`+
		`{"type":"function","function":{"name":"b","parameters":{"type":"object","properties":{}}}},`+
		`{"type":"function","function":{"name":"a","description":"x<y","parameters":{"type":"object"}}}],`+
		`"messages":[{"role":"user","content":"hi"}]}`)
}

func TestOptionsFollowTheDialect(t *testing.T) {
	for _, c := range []struct {
		endpoint     llm.Endpoint
		effort, want string
	}{
		{llm.Endpoint{MaxTokens: 9}, "low", `{"max_tokens":9,"reasoning_effort":"low"}`},
		{llm.Endpoint{Dialect: "openai", MaxTokens: 9}, "off", `{"max_completion_tokens":9,"reasoning_effort":"none"}`},
		{llm.Endpoint{Dialect: "deepseek"}, "", `{}`},
		{llm.Endpoint{MaxTokens: 9, ExtraBody: map[string]any{"max_tokens": nil}}, "", `{}`},
		{llm.Endpoint{Dialect: "deepseek"}, "max", `{"reasoning_effort":"max","thinking":{"type":"enabled"}}`},
		{llm.Endpoint{Dialect: "deepseek"}, "off", `{"thinking":{"type":"disabled"}}`},
		{llm.Endpoint{Dialect: "openrouter"}, `"x`, `{"reasoning":{"effort":"\"x"}}`},
		{llm.Endpoint{Dialect: "dashscope"}, "off", `{"enable_thinking":false}`},
		{llm.Endpoint{Dialect: "moonshot"}, "high", `{"thinking":{"type":"enabled"}}`},
		{llm.Endpoint{Dialect: "zai"}, "off", `{"thinking":{"type":"disabled"}}`},
		{llm.Endpoint{Dialect: "gemini"}, "low", `{"reasoning_effort":"low"}`},
		{
			llm.Endpoint{Dialect: "ollama", MaxTokens: 9, MaxTokensField: "n", ThinkingFormat: "qwen-chat-template"},
			"low", `{"chat_template_kwargs":{"enable_thinking":true},"n":9}`,
		},
		{llm.Endpoint{ExtraBody: map[string]any{"temperature": 0, "reasoning_effort": nil, "stream": false}}, "low", `{"temperature":0}`},
	} {
		req := ask()
		req.Effort = c.effort
		var fields map[string]any
		if err := json.Unmarshal([]byte(sent(t, c.endpoint, req)), &fields); err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{"model", "messages", "stream", "stream_options"} {
			delete(fields, name)
		}
		got, _ := json.Marshal(fields)
		same(t, string(got), c.want)
	}
}

func TestHistoryFollowsTheDialect(t *testing.T) {
	history := ask(slices.Concat(toolTurn(""), toolTurn("hm"), toolTurn(""))...)
	for dialect, want := range map[string][]string{
		"":         {`"content":"",`, `"content":"","reasoning_content":"hm",`, `"content":"","reasoning_content":"",`},
		"deepseek": {`"content":"","reasoning_content":"",`, `"content":"","reasoning_content":"hm",`, `"content":"","reasoning_content":"",`},
		"moonshot": {`"reasoning_content":" ",`, `"reasoning_content":"hm",`, `"reasoning_content":" ",`},
		"openai":   {`"content":"",`, `"content":"",`, `"content":"",`},
	} {
		var got []string
		for _, turn := range strings.Split(sent(t, llm.Endpoint{Dialect: dialect}, history), `"assistant",`)[1:] {
			fields, _, _ := strings.Cut(turn, `"tool_calls"`)
			got = append(got, fields)
		}
		same(t, got, want)
	}
}

func TestReasoningReturnsAsItCameAfterBeingStored(t *testing.T) {
	detail := func(fields string) string { return llmtest.Delta(`{"reasoning_details":[{` + fields + `}]}`) }
	for want, stream := range map[string]string{
		`"reasoning_content":"ab"`:                             llmtest.Delta(`{"reasoning_content":"a"}`) + llmtest.Delta(`{"reasoning_content":"b","reasoning":"b"}`),
		`"reasoning_content":""`:                               llmtest.Delta(`{"reasoning_content":""}`),
		`"reasoning":"a"`:                                      llmtest.Delta(`{"reasoning":"a"}`),
		`"content":"<think>a</think>b"`:                        says("<think>a</th") + says("ink>b"),
		`"extra_content":{"google":{"thought_signature":"s"}}`: piece(`"id":"a","extra_content":{"google":{"thought_signature":"s"}},`, "f", ""),
		`"reasoning_details":[{"index":0,"signature":"s","text":"ab","type":"reasoning.text"},{"data":"d","type":"reasoning.encrypted"}]`: "" +
			detail(`"type":"reasoning.text","index":0,"text":"a","signature":null`) + detail(`"type":"reasoning.text","index":0,"text":"b"`) +
			detail(`"type":"reasoning.text","index":0,"signature":"s"`) + detail(`"type":"reasoning.encrypted","data":"d"`),
	} {
		reply := replyTo(t, stream, piece(`"id":"a",`, "f", "{}"), stop)
		reply.Message.HostState = json.RawMessage(`{"private":1}`)
		stored, _ := json.Marshal(reply)
		var loaded llm.Reply
		if err := json.Unmarshal(stored, &loaded); err != nil {
			t.Fatal(err)
		}
		same(t, loaded, reply)
		body := sent(t, llm.Endpoint{}, ask(&loaded.Message, toolTurn("")[1]))
		contains(t, body, want)
		same(t, strings.Contains(body, "private"), false)
	}
}

func TestImagesAndBrokenHistory(t *testing.T) {
	turn := toolTurn("")
	turn[0].ToolCalls[0].Arguments = `{"cut":"of`
	body := sent(t, llm.Endpoint{}, ask(turn[0], turn[1], &llm.Message{Role: llm.RoleUser, Content: "see", Images: []string{"data:x"}}))
	contains(t, body, `"arguments":"{}"`, `[{"type":"text","text":"see"},{"type":"image_url","image_url":{"url":"data:x"}}]`)
}

func TestEachRequestExtendsTheLast(t *testing.T) {
	server := serve(t, llmtest.Say("ok"))
	client, req := server.Client(), ask()
	for _, reasoning := range []string{"", "hm", "", "hm"} {
		req.Messages = append(req.Messages, toolTurn(reasoning)...)
		var group sync.WaitGroup
		for _, model := range []llm.Model{client, client, server.Client()} {
			group.Go(func() { _, _ = model.Complete(t.Context(), req) })
		}
		group.Wait()
	}
	requests := server.Requests()
	same(t, len(requests), 12)
	for i, request := range requests[1:] {
		if before := requests[i].Body; !bytes.HasPrefix(request.Body, bytes.TrimSuffix(before, []byte("]}"))) {
			t.Errorf("%s\ndoes not extend\n%s", request.Body, before)
		}
	}
}

func TestRefusalsTeachTheDialect(t *testing.T) {
	for refusal, mended := range map[string]func(body string) bool{
		"The `reasoning_content` in the thinking mode must be passed back": func(b string) bool { return strings.Count(b, "reasoning_content") == 2 },
		"reasoning_content is missing in assistant tool call message":      func(b string) bool { return strings.Contains(b, `"reasoning_content":" "`) },
		"property 'reasoning_content' is unsupported":                      func(b string) bool { return !strings.Contains(b, "reasoning_content") },
		"Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'": func(b string) bool { return strings.Contains(b, `"max_completion_tokens":9`) },
		"Unknown field stream_options":                                     func(b string) bool { return !strings.Contains(b, "stream_options") },
		"text content is empty":                                            func(b string) bool { return !strings.Contains(b, `"content":""`) },
	} {
		t.Run(refusal, func(t *testing.T) {
			server := llmtest.New(t, func(r *llmtest.Request) llmtest.Response {
				if mended(string(r.Body)) {
					return llmtest.Say("ok")
				}
				return llmtest.Error(400, refusal)
			})
			client, req := llm.New(llm.Endpoint{BaseURL: server.URL, MaxTokens: 9}), ask(slices.Concat(toolTurn(""), toolTurn("hm"))...)
			complete(t, client, req)
			learning := len(server.Requests())
			complete(t, client, req)
			if learning < 2 || len(server.Requests()) != learning+1 {
				t.Errorf("%d requests to learn, %d in all", learning, len(server.Requests()))
			}
		})
	}
}

func TestOutputLimitIsLoweredWhenThatHelps(t *testing.T) {
	const window = "This model's maximum context length is 10000 tokens"
	for refusal, want := range map[string]int{
		window + ". However, you requested 13000 tokens (5000 in the messages, 8000 in the completion).":     4900,
		window + ". However, you requested about 13000 tokens (5000 of text input, 8000 in the output).":     4900,
		window + " and your request has 5000 input tokens (8000 > 10000 - 5000).":                            4900,
		"input length and `max_tokens` exceed context limit: 5000 + 8000 > 10000":                            4900,
		window + ". However, you requested 17900 tokens (9900 in the messages, 8000 in the completion).":     0,
		window + ". However, your messages resulted in 12000 tokens. Please reduce the length of the input.": 0,
		window: 0,
	} {
		server := serve(t, llmtest.Error(400, refusal), llmtest.Say("ok"))
		client := llm.Retrying(llm.New(llm.Endpoint{BaseURL: server.URL, MaxTokens: 8000}))
		if want == 0 {
			same(t, failure(t, client, llm.FaultContextOverflow).ContextLimit, 10000)
			continue
		}
		complete(t, client, ask())
		contains(t, string(server.Requests()[1].Body), fmt.Sprintf(`"max_tokens":%d,`, want))
	}
}
