package llm

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	openai "github.com/sashabaranov/go-openai"
)

// LongConversation is 1 MiB in 200 messages.
func LongConversation() Request {
	const line = "\tif err := f(\"x\"); err != nil {\n"
	req := Request{Model: "m"}
	for range 200 {
		req.Messages = append(req.Messages, &Message{Role: RoleUser, Content: strings.Repeat(line, 1<<20/200/len(line)+1)})
	}
	return req
}

func BenchmarkEncode(b *testing.B) {
	encode := func(b *testing.B, e *encoder, req Request) {
		if _, err := e.body(req, dialect{}, 0); err != nil {
			b.Fatal(err)
		}
	}
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			b.StopTimer()
			req := LongConversation()
			b.StartTimer()
			encode(b, new(encoder), req)
		}
	})
	b.Run("again", func(b *testing.B) {
		e, req := new(encoder), LongConversation()
		encode(b, e, req)
		for b.Loop() {
			encode(b, e, req)
		}
	})
}

func TestEncodingsLiveAsLongAsTheirMessages(t *testing.T) {
	var e encoder
	cached := func() (n int) {
		for range e.cache.Range {
			n++
		}
		return n
	}
	req := LongConversation()
	if _, err := e.body(req, dialect{}, 0); err != nil || cached() != len(req.Messages) {
		t.Fatalf("%d encodings, error %v", cached(), err)
	}
	runtime.KeepAlive(req)
	for deadline := time.Now().Add(30 * time.Second); cached() > 0; time.Sleep(time.Millisecond) {
		if runtime.GC(); time.Now().After(deadline) {
			t.Fatalf("%d encodings outlive their messages", cached())
		}
	}
}

func TestManySmallChunksAreBoundedToo(t *testing.T) {
	d := draft{size: maxReplyBytes - 10}
	stream := strings.Repeat(`data: {"choices":[{"delta":{"reasoning":"x"}}]}`+"\n\n", 11)
	if err := readStream(t, []byte(stream), &d); !errors.Is(err, errTooLong) {
		t.Errorf("got %v", err)
	}
}

type canned []byte

func (c canned) Do(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(newEventFilter(bytes.NewReader(c)))}, nil
}

func readStream(t *testing.T, stream []byte, d *draft) error {
	config := openai.DefaultConfig("")
	config.HTTPClient = canned(stream)
	chunks, err := openai.NewClientWithConfig(config).CreateChatCompletionStream(t.Context(), openai.ChatCompletionRequest{})
	if err != nil {
		t.Fatal(err)
	}
	return d.read(chunks, func() {})
}

// Whatever a server sends, a reply that is accepted can be stored, loaded and
// sent back as valid history.
func FuzzStream(f *testing.F) {
	for _, delta := range []string{
		`{"content":"<think>a</think>b ` + "`<tool_call>`" + `"}`,
		`{"reasoning":"a","reasoning_details":[{"type":"reasoning.text","text":"a"}]}`,
		`{"tool_calls":[{"index":0,"x":1,"function":{"name":"f","arguments":"{\"a\":1}"}},{"id":"b","function":{"arguments":{}}}]}`,
	} {
		f.Add([]byte(": hi\n\ndata: " + `{"choices":[{"delta":` + delta + `,"finish_reason":"stop"}],"usage":{"prompt_tokens":9,"cached_tokens":3}}` + "\n\ndata: [DONE]\n"))
	}
	f.Add([]byte("event: error\r\ndata: {\"code\":429}\r\n\r\n"))
	f.Add([]byte("\n{\"choices\":\n[{\"message\":{\"content\":[{\"text\":\"a\"}]},\"finish_reason\":\"length\"}]}"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		var d draft
		if readStream(t, stream, &d) != nil {
			return
		}
		reply, fault := d.reply(1, 0)
		if fault != nil {
			return
		}
		ids := map[string]bool{"": true}
		for _, call := range reply.Message.ToolCalls {
			var object map[string]json.RawMessage
			if json.Unmarshal([]byte(call.Arguments), &object) != nil || object == nil || ids[call.ID] || call.Name == "" || reply.Defect != "" {
				t.Fatalf("unusable call in %+v", reply)
			}
			ids[call.ID] = true
		}
		if u := reply.Usage; u != nil && min(u.InputTokens, u.CacheReadTokens, u.CacheWriteTokens, u.OutputTokens) < 0 {
			t.Fatalf("negative usage %+v", u)
		}
		stored, err := json.Marshal(reply.Message)
		var loaded Message
		if err != nil || json.Unmarshal(stored, &loaded) != nil {
			t.Fatalf("cannot store %+v: %v", reply, err)
		}
		body, err := new(encoder).body(Request{Messages: []*Message{&loaded}}, dialect{}, 0)
		if err != nil || !json.Valid(bytes.Join(body, nil)) {
			t.Fatalf("cannot send back %+v: %v", reply, err)
		}
	})
}
