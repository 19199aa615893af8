package llm_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/orbit/orbit/internal/property"
	"github.com/orbit/orbit/kernel/llm"
	"github.com/orbit/orbit/kernel/llm/llmtest"
)

var stop = llmtest.Finish("stop") + llmtest.Done

func quote(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted)
}

func says(s string) string { return llmtest.Delta(`{"content":` + quote(s) + `}`) }

// piece is a fragment of a call; fields go before its function.
func piece(fields, name, arguments string) string {
	return llmtest.Delta(fmt.Sprintf(`{"tool_calls":[{%s"function":{"name":%q,"arguments":%s}}]}`, fields, name, quote(arguments)))
}

func usage(fields string) string { return `data: {"choices":[],"usage":{` + fields + "}}\n\n" }

func replyTo(t *testing.T, events ...string) llm.Reply {
	t.Helper()
	return complete(t, serve(t, llmtest.SSE(events...)).Client(), ask())
}

func TestStreamedCallsAreAssembled(t *testing.T) {
	for name, c := range map[string]struct{ stream, want string }{
		"no index":          {piece(`"id":"a",`, "f", `{"n":1}`) + piece(`"id":"b",`, "f", `{"n":2}`), `a f {"n":1};b f {"n":2};`},
		"no id":             {piece(`"index":0,`, "f", `{}`) + piece(`"index":1,`, "g", `{}`), `call_1_0 f {};call_1_1 g {};`},
		"neither":           {piece(`"id":"",`, "f", `{"n":1}`) + piece(``, "f", `{"n":`+`2}`), `call_1_0 f {"n":1};call_1_1 f {"n":2};`},
		"shared index":      {piece(`"index":0,"id":"a",`, "f", `{}`) + piece(`"index":0,"id":"b",`, "g", `{`) + piece(`"index":0,`, "", `}`), `a f {};b g {};`},
		"shared id":         {piece(`"index":0,"id":"a",`, "f", `{}`) + piece(`"index":1,"id":"a",`, "g", `{}`), `a f {};call_1_1 g {};`},
		"blank id and name": {piece(`"index":0,"id":"a",`, "f", ``) + piece(`"index":0,"id":"",`, "", `{"n":1}`), `a f {"n":1};`},
		"repeated header":   {piece(`"index":0,"id":"a",`, "f", `{"n"`) + piece(`"index":0,"id":"a",`, "f", `:1}`), `a f {"n":1};`},
		"numbered pieces":   {piece(`"index":0,"id":"a",`, "f", `{"n"`) + piece(`"index":1,`, "", `:1}`), `a f {"n":1};`},
		"empty arguments":   {piece(`"id":"a",`, "f", ``), `a f {};`},
		"object arguments":  {llmtest.Delta(`{"tool_calls":[{"id":"a","function":{"name":"f","arguments":{"n":1}}}]}`), `a f {"n":1};`},
	} {
		t.Run(name, func(t *testing.T) {
			var got strings.Builder
			for _, call := range replyTo(t, c.stream, stop).Message.ToolCalls {
				fmt.Fprintf(&got, "%s %s %s;%s", call.ID, call.Name, call.Arguments, call.Malformed)
			}
			same(t, got.String(), c.want)
		})
	}
}

func TestUnusableArgumentsAreNeverRepaired(t *testing.T) {
	for why, stream := range map[string]string{
		"at byte 10":    piece(`"id":"a",`, "f", `{"path": x"}`),
		"end early":     piece(`"id":"a",`, "f", `{"content":"package ma`),
		"exactly one":   piece(`"index":0,`, "f", `{"n":1}`) + piece(`"index":0,`, "f", `{"n":2}`),
		"a JSON object": piece(`"id":"a",`, "f", `[1]`),
		"names no tool": piece(`"id":"a",`, "", `{"n":1}`),
	} {
		calls := replyTo(t, stream, stop).Message.ToolCalls
		if len(calls) != 1 {
			t.Fatalf("%s: got %+v", why, calls)
		}
		same(t, calls[0].Arguments, "{}")
		contains(t, calls[0].Malformed, why)
	}
}

func TestDefects(t *testing.T) {
	whole := piece(`"index":0,"id":"a",`, "write", `{"content":"x"}`)
	for name, c := range map[string]struct {
		stream string
		want   llm.Defect
	}{
		"limit inside a call": {whole + piece(`"index":1,"id":"b",`, "write", `{"content":"hal`) + llmtest.Finish("length"), llm.DefectCutOff},
		"limit not admitted":  {whole + llmtest.Finish("tool_calls") + usage(`"completion_tokens":64`), llm.DefectCutOff},
		"reasoning only":      {llmtest.Delta(`{"reasoning_content":"hm"}`) + llmtest.Finish("stop"), llm.DefectEmpty},
		"blank":               {says(" \n") + llmtest.Finish("tool_calls"), llm.DefectEmpty},
		"unclosed thinking":   {says("<think>PASS") + llmtest.Finish("stop"), llm.DefectEmpty},
		"split markup":        {says("Now: <｜DS") + says(`ML｜invoke name="bash">`) + llmtest.Finish("stop"), llm.DefectMarkup},
		"doubled bars":        {says("<｜｜DSML｜｜tool_calls>") + llmtest.Finish("stop"), llm.DefectMarkup},
		"markup after code":   {says("```\nx\n```\nIt`s <tool_call>{}") + llmtest.Finish("stop"), llm.DefectMarkup},
		"quoted markup":       {says("It parses `<tool_call>`:\n```\n<｜DSML｜invoke>\n```") + llmtest.Finish("stop"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			server := serve(t, llmtest.SSE(usage(`"prompt_tokens":9`), c.stream, llmtest.Done))
			reply := complete(t, llm.Retrying(llm.New(llm.Endpoint{BaseURL: server.URL, MaxTokens: 64})), ask())
			same(t, reply.Defect, c.want)
			if len(reply.Message.ToolCalls) > 0 || reply.Usage == nil || len(server.Requests()) != 1 {
				t.Errorf("want one metered request and nothing to run, got %+v", reply)
			}
		})
	}
}

func TestFramingsOfOneReply(t *testing.T) {
	for name, stream := range map[string]string{
		"keep-alives":     strings.Repeat(": keep-alive\n\n", 5000) + says("ok") + stop,
		"BOM and CRLF":    "\uFEFF" + strings.ReplaceAll(says("ok")+stop, "\n", "\r\n"),
		"terse":           strings.NewReplacer("data: ", "data:", "\n\n", "\n").Replace(says("ok") + stop),
		"other fields":    "id: 1\nevent: message\nretry: 5\ndata:\n\n" + says("ok") + stop,
		"multi-line data": "data: {\"choices\":\ndata: [{\"delta\":{\"content\":\"ok\"}}]}\n\n" + stop,
		"null error":      `data: {"error":null,"choices":[]}` + "\n\n" + says("ok") + stop,
		"no end marker":   says("ok") + llmtest.Finish("STOP"),
		"content parts":   llmtest.Delta(`{"content":[{"type":"text","text":"ok"}]}`) + llmtest.Delta(`{"content":null}`) + stop,
		"not streamed":    "\n\n\n{\n \"choices\": [{\"message\": {\"content\": \"ok\"}, \"finish_reason\": \"stop\"}]\n}",
	} {
		t.Run(name, func(t *testing.T) {
			same(t, replyTo(t, stream), llm.Reply{Message: llm.Message{Role: llm.RoleAssistant, Content: "ok"}})
		})
	}
}

func TestFailureUnderHTTP200DiscardsTheReply(t *testing.T) {
	for name, c := range map[string]struct {
		ending string
		kind   llm.FaultKind
		words  string
	}{
		"error first":       {": hi\n\n" + `data: {"error":{"message":"boom"}}` + "\n\n" + stop, llm.FaultServer, "boom"},
		"error later":       {`data: {"choices":[],"error":{"code":429,"message":"slow"}}` + "\n\n" + stop, llm.FaultRateLimit, "slow"},
		"error as a string": {`data: {"error":"boom"}` + "\n\n" + stop, llm.FaultServer, "boom"},
		"error in a choice": {`data: {"choices":[{"error":{"code":402,"message":"pay"}}]}` + "\n\n" + stop, llm.FaultQuota, "pay"},
		"error event":       {"event: error\ndata: {\"message\":\"boom\"}\n\n" + stop, llm.FaultServer, "boom"},
		"error field":       {`error: {"code":400,"message":"exceeds the available context size"}` + "\n\n", llm.FaultContextOverflow, "exceeds"},
		"bare error":        {`{"error":{"message":"boom"}}`, llm.FaultServer, "boom"},
		"odd finish":        {llmtest.Finish("insufficient_system_resource") + llmtest.Done, llm.FaultServer, "insufficient_system_resource"},
		"clean EOF":         {"", llm.FaultNetwork, "ended before"},
		"no finish":         {llmtest.Done, llm.FaultNetwork, "ended before"},
		"torn event":        {`data: {"choices":[{"del`, llm.FaultNetwork, "unexpected EOF"},
		"garbage":           {"data: \x1b[31m\n\n" + stop, llm.FaultInvalid, "␛[31m"},
	} {
		t.Run(name, func(t *testing.T) {
			server := serve(t, llmtest.SSE(says("hal"), piece(`"id":"a",`, "bash", "{}"), c.ending))
			failure(t, server.Client(), c.kind, c.words)
		})
	}
	failure(t, serve(t, llmtest.SSE()).Client(), llm.FaultEmpty)
}

func TestThinkingIsNeverPartOfTheAnswer(t *testing.T) {
	const file = "```go file=\"a.go\"\nconst fence, s = \"```\", \"<think>x</think>\"\n```"
	for _, c := range []struct{ text, content, reasoning string }{
		{"<think>WINNER: 1 ```</think>\n\nWINNER: 2", "WINNER: 2", "WINNER: 1 ```"},
		{"WINNER: 2\n<think>WINNER: 1</think>", "WINNER: 2", "WINNER: 1"},
		{"WINNER: 1\n</think>\nWINNER: 2", "WINNER: 2", "WINNER: 1\n"},
		{"It strips the <think> tag.", "It strips the <think> tag.", ""},
		{"It strips the </think> tag.", "It strips the </think> tag.", ""},
		{file, file, ""},
	} {
		m := replyTo(t, says(c.text), stop).Message
		same(t, []string{m.Content, m.Reasoning}, []string{c.content, c.reasoning})
	}
}

func TestUsage(t *testing.T) {
	const base = `"prompt_tokens":100,"completion_tokens":5,`
	cached := &llm.Usage{InputTokens: 10, CacheReadTokens: 90, OutputTokens: 5, TotalTokens: 105}
	for stream, want := range map[string]*llm.Usage{
		usage(base + `"prompt_cache_hit_tokens":90`):                                              cached,
		usage(base + `"prompt_tokens_details":{"cached_tokens":90}`):                              cached,
		usage(base + `"prompt_tokens_details":{"cached_tokens":90},"prompt_cache_hit_tokens":90`): cached,
		usage(`"prompt_tokens":7`) + usage(base+`"cached_tokens":90`) + usage(""):                 cached,
		`data: {"choices":[{"usage":{` + base + `"cached_tokens":90}}]}` + "\n\n":                 cached,

		usage(base + `"total_tokens":125`):  {InputTokens: 100, OutputTokens: 25, TotalTokens: 125},
		usage(base + `"cached_tokens":900`): {CacheReadTokens: 100, OutputTokens: 5, TotalTokens: 105},
		usage(`"prompt_tokens":0`):          nil,
		"":                                  nil,
	} {
		same(t, replyTo(t, says("ok"), llmtest.Finish("stop"), stream, llmtest.Done).Usage, want)
	}
}

func TestDroppedPromptEarnsAWarning(t *testing.T) {
	long := ask(&llm.Message{Role: llm.RoleUser, Content: strings.Repeat("word ", 12000)})
	client := serve(t,
		llmtest.Say("ok").WithUsage(llm.Usage{InputTokens: 2051}),
		llmtest.Say("ok").WithUsage(llm.Usage{InputTokens: 10, CacheReadTokens: 12000})).Client()
	contains(t, complete(t, client, long).Warning, "under a third", "OLLAMA_CONTEXT_LENGTH")
	same(t, complete(t, client, long).Warning, "")
}

func TestReplyNamesWhatServedIt(t *testing.T) {
	reply := replyTo(t, `data: {"model":"m-2","system_fingerprint":"fp"}`+"\n\n", says("ok"), stop)
	same(t, []string{reply.Model, reply.Fingerprint}, []string{"m-2", "fp"})
}

func TestOversizedReplyIsDropped(t *testing.T) {
	var manyCalls strings.Builder
	for i := range 1025 {
		manyCalls.WriteString(piece(fmt.Sprintf(`"index":%d,`, i), "f", "{}"))
	}
	for _, stream := range []string{"data: " + strings.Repeat("x", 17<<20), manyCalls.String()} {
		reply := replyTo(t, stream, stop)
		same(t, reply.Message, llm.Message{Role: llm.RoleAssistant})
		same(t, reply.Defect, llm.DefectCutOff)
		contains(t, reply.Warning, "limit")
	}
}

// However calls are split and interleaved they come out whole, and a stream
// that is cut before its finish reason gives nothing at all.
func TestReplyIsAllOrNothing(t *testing.T) {
	streams := make(chan string, 1)
	client := llmtest.New(t, func(*llmtest.Request) llmtest.Response { return llmtest.SSE(<-streams) }).Client()
	property.Check(t, func(t *rapid.T) {
		var stream string
		var want []llm.ToolCall
		var unsent [][]rune
		for i, value := range rapid.SliceOfN(rapid.String(), 1, 4).Draw(t, "values") {
			call := llm.ToolCall{ID: fmt.Sprint("id", i), Name: "f", Arguments: `{"v":` + quote(value) + `}`}
			want, unsent = append(want, call), append(unsent, []rune(call.Arguments))
			stream += piece(fmt.Sprintf(`"index":%d,"id":%q,`, i, call.ID), call.Name, "")
		}
		send := func(i, n int) {
			stream += piece(fmt.Sprintf(`"index":%d,`, i), "", string(unsent[i][:n]))
			unsent[i] = unsent[i][n:]
		}
		for _, i := range rapid.SliceOf(rapid.IntRange(0, len(want)-1)).Draw(t, "order") {
			send(i, rapid.IntRange(0, len(unsent[i])).Draw(t, "length"))
		}
		for i := range unsent {
			send(i, len(unsent[i]))
		}

		streams <- stream + stop
		reply, err := client.Complete(t.Context(), ask())
		if err != nil || fmt.Sprint(reply.Message.ToolCalls) != fmt.Sprint(want) {
			t.Fatalf("got %+v, %v; want %+v", reply, err, want)
		}
		stream += strings.TrimSpace(llmtest.Finish("stop"))
		streams <- stream[:rapid.IntRange(0, len(stream)-1).Draw(t, "cut")]
		if reply, err := client.Complete(t.Context(), ask()); err == nil {
			t.Fatalf("a cut stream gave %+v", reply)
		}
	})
}
