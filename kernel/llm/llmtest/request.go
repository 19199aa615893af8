package llmtest

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	openai "github.com/sashabaranov/go-openai"

	"github.com/orbit/orbit/kernel/llm"
)

// A Request is what a client sent.
type Request struct {
	Model    string
	Messages []llm.Message
	// Tools are the names of the tools on offer.
	Tools []string
	// Turn is the number of assistant messages.
	Turn int
	// Kind is the suffix of the submit_* tool on offer; failing that
	// "executor" if there is any tool, and otherwise the model's name.
	Kind   string
	Header http.Header
	Body   []byte
}

// Text joins the text of all messages.
func (r *Request) Text() string {
	texts := make([]string, len(r.Messages))
	for i, m := range r.Messages {
		texts[i] = m.Content
	}
	return strings.Join(texts, "\n")
}

// Results returns the text of each tool result.
func (r *Request) Results() []string {
	var results []string
	for _, m := range r.Messages {
		if m.Role == llm.RoleTool {
			results = append(results, m.Content)
		}
	}
	return results
}

// parseRequest returns as much of the request as it could read, and why a
// strict provider would refuse it.
func parseRequest(body []byte, header http.Header) (*Request, error) {
	r := &Request{Header: header, Body: body}
	var wire struct {
		Model      string        `json:"model"`
		Messages   []wireMessage `json:"messages"`
		Tools      []openai.Tool `json:"tools"`
		ToolChoice any           `json:"tool_choice"`
		Stream     bool          `json:"stream"`
	}
	if err := json.Unmarshal(body, &wire); err != nil {
		return r, fmt.Errorf("unreadable request: %w", err)
	}
	r.Model = wire.Model
	for _, tool := range wire.Tools {
		if tool.Function == nil || tool.Function.Name == "" {
			return r, errors.New("a tool has no name")
		}
		r.Tools = append(r.Tools, tool.Function.Name)
	}
	r.Kind = kindOf(r)
	for _, m := range wire.Messages {
		r.Messages = append(r.Messages, m.message())
		if m.Role == llm.RoleAssistant {
			r.Turn++
		}
	}
	switch {
	case !wire.Stream:
		return r, errors.New("stream must be true")
	case wire.ToolChoice != nil && wire.ToolChoice != "auto":
		return r, errors.New("a thinking model cannot be given a tool_choice")
	default:
		return r, checkHistory(wire.Messages)
	}
}

func kindOf(r *Request) string {
	for _, name := range r.Tools {
		if kind, ok := strings.CutPrefix(name, "submit_"); ok {
			return kind
		}
	}
	if len(r.Tools) > 0 {
		return "executor"
	}
	return r.Model
}

type wireMessage struct {
	Role       string            `json:"role"`
	Content    parts             `json:"content"`
	Reasoning  *string           `json:"reasoning_content"`
	ToolCalls  []openai.ToolCall `json:"tool_calls"`
	ToolCallID string            `json:"tool_call_id"`
}

// parts is content, which may also be written as a plain string.
type parts []openai.ChatMessagePart

func (p *parts) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*p = make(parts, 1)
		return json.Unmarshal(data, &(*p)[0].Text)
	}
	return json.Unmarshal(data, (*[]openai.ChatMessagePart)(p))
}

func (w wireMessage) message() llm.Message {
	m := llm.Message{Role: w.Role, ToolCallID: w.ToolCallID}
	for _, part := range w.Content {
		m.Content += part.Text
		if part.ImageURL != nil {
			m.Images = append(m.Images, part.ImageURL.URL)
		}
	}
	if w.Reasoning != nil {
		m.Reasoning = *w.Reasoning
	}
	for _, call := range w.ToolCalls {
		m.ToolCalls = append(m.ToolCalls, llm.ToolCall{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
	}
	return m
}

func checkHistory(messages []wireMessage) error {
	var unanswered []string
	thinking := false
	for i, m := range messages {
		if m.Role == llm.RoleTool {
			at := slices.Index(unanswered, m.ToolCallID)
			if at < 0 {
				return fmt.Errorf("message %d is the result of no open call", i)
			}
			if m.message().Content == "" {
				return fmt.Errorf("message %d is a result without content", i)
			}
			unanswered = slices.Delete(unanswered, at, at+1)
			continue
		}
		if len(unanswered) > 0 {
			break
		}
		thinking = thinking || m.Reasoning != nil
		for _, call := range m.ToolCalls {
			if m.Reasoning == nil && (thinking || strings.HasPrefix(call.ID, callPrefix)) {
				return fmt.Errorf("message %d: reasoning_content must be passed back", i)
			}
			if !json.Valid([]byte(call.Function.Arguments)) {
				return fmt.Errorf("message %d has a call whose arguments are not JSON", i)
			}
			unanswered = append(unanswered, call.ID)
		}
	}
	if len(unanswered) > 0 {
		return fmt.Errorf("the calls %q are not followed by their results", unanswered)
	}
	return nil
}
