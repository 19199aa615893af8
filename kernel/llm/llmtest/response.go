package llmtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/orbit/orbit/kernel/llm"
)

// callPrefix marks the ids of the calls that came with reasoning.
const callPrefix = "scripted_"

// Done ends a stream.
const Done = "data: [DONE]\n\n"

// A Response is the answer to one request: either a reply, made of the first
// group of fields, or raw HTTP, if Status or Hang is set.
type Response struct {
	Text  string
	Calls []llm.ToolCall // an empty ID is filled in
	// Finish defaults to "stop", or "tool_calls" if there are calls.
	Finish string
	// Usage defaults to 40 fresh and 60 cached input tokens and 10 of output.
	Usage *llm.Usage

	Status int
	Header http.Header
	Body   []byte
	// Hang keeps the response open until the client or the Server leaves.
	Hang bool
}

// Say replies with text.
func Say(text string) Response { return Response{Text: text} }

// Call replies with one tool call. Arguments that are a string are sent as
// they are, valid or not; anything else is encoded as JSON.
func Call(name string, arguments any) Response { return Response{}.And(name, arguments) }

// And adds another tool call to the reply.
func (r Response) And(name string, arguments any) Response {
	text, isText := arguments.(string)
	if !isText {
		text = encode(arguments)
	}
	r.Calls = append(slices.Clip(r.Calls), llm.ToolCall{Name: name, Arguments: text})
	return r
}

// WithUsage sets the usage that the reply reports.
func (r Response) WithUsage(usage llm.Usage) Response {
	r.Usage = &usage
	return r
}

// CutOff ends the reply as if it had reached the output limit.
func (r Response) CutOff() Response {
	r.Finish = "length"
	return r
}

// Error answers with an HTTP error in OpenAI's shape.
func Error(status int, message string) Response {
	body := encode(object{"error": object{"message": message}})
	return Response{Status: status, Body: []byte(body)}.WithHeader("Content-Type", "application/json")
}

// WithHeader adds a header to a raw response. Retry-After-Ms: 1 keeps a test
// of retries quick.
func (r Response) WithHeader(name, value string) Response {
	if r.Header = r.Header.Clone(); r.Header == nil {
		r.Header = http.Header{}
	}
	r.Header.Set(name, value)
	return r
}

// SSE answers with exactly the given stream; see Delta, Finish and Done.
func SSE(events ...string) Response {
	return Response{Status: http.StatusOK, Body: []byte(strings.Join(events, ""))}.WithHeader("Content-Type", "text/event-stream")
}

// Delta is the event for one delta, given as JSON.
func Delta(delta string) string {
	return `data: {"choices":[{"index":0,"delta":` + delta + "}]}\n\n"
}

// Finish is the event that gives a finish reason.
func Finish(reason string) string {
	return `data: {"choices":[{"index":0,"delta":{},"finish_reason":` + encode(reason) + "}]}\n\n"
}

// Hang never answers.
func Hang() Response { return Response{Hang: true} }

// Sequence answers each request with the next response, repeating the last.
func Sequence(responses ...Response) Handler {
	var asked atomic.Int64
	return func(*Request) Response { return responses[min(int(asked.Add(1)), len(responses))-1] }
}

// Turns scripts a conversation by Request.Turn, so that a repeated request
// gets the same answer. After the last response the model says "Done.".
func Turns(responses ...Response) Handler {
	return func(r *Request) Response {
		if r.Turn < len(responses) {
			return responses[r.Turn]
		}
		return Say("Done.")
	}
}

// ByKind hands each request to the Handler for its Kind.
func ByKind(handlers map[string]Handler) Handler {
	return func(r *Request) Response {
		if handler, ok := handlers[r.Kind]; ok {
			return handler(r)
		}
		return Error(http.StatusBadRequest, fmt.Sprintf("the script has no answer to a request of kind %q", r.Kind))
	}
}

// render turns a reply into the stream that a thinking model would send.
func (r Response) render(request *Request) Response {
	if r.Status != 0 || r.Hang {
		return r
	}
	events := []string{Delta(`{"role":"assistant","reasoning_content":"Thinking."}`), Delta(encode(object{"content": r.Text}))}
	finish := "stop"
	for i, call := range r.Calls {
		finish = "tool_calls"
		events = append(events, Delta(encode(object{"tool_calls": []object{{
			"index": i, "type": "function", "id": cmp.Or(call.ID, fmt.Sprintf("%s%d_%d", callPrefix, request.Turn, i)),
			"function": object{"name": call.Name, "arguments": call.Arguments},
		}}})))
	}
	usage := cmp.Or(r.Usage, &llm.Usage{InputTokens: 40, CacheReadTokens: 60, OutputTokens: 10})
	last := encode(object{"model": request.Model, "choices": []object{}, "usage": object{
		"prompt_tokens":         usage.InputTokens + usage.CacheReadTokens + usage.CacheWriteTokens,
		"completion_tokens":     usage.OutputTokens,
		"prompt_tokens_details": object{"cached_tokens": usage.CacheReadTokens, "cache_write_tokens": usage.CacheWriteTokens},
	}})
	return SSE(append(events, Finish(cmp.Or(r.Finish, finish)), "data: "+last+"\n\n", Done)...)
}

type object = map[string]any

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("llmtest: a scripted value is not JSON: %v", err))
	}
	return string(data)
}
