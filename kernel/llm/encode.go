package llm

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"runtime"
	"strings"
	"sync"
	"weak"

	openai "github.com/sashabaranov/go-openai"
)

// An encoder writes request bodies. go-openai's request type cannot: it drops
// empty fields that providers demand, and has no room for extra ones.
type encoder struct {
	extra map[string]any
	// cache maps a weak.Pointer[Message] to its encoding, so that a turn
	// costs the new messages only and a finished conversation is freed.
	cache sync.Map
}

type encoding struct {
	style historyStyle
	json  []byte
}

// body returns the request as pieces to be sent one after another.
func (e *encoder) body(req Request, d dialect, outputLimit int) (net.Buffers, error) {
	options, err := e.options(req, d, outputLimit)
	if err != nil {
		return nil, err
	}
	body := make(net.Buffers, 0, 2*len(req.Messages)+3)
	body = append(body, options[:len(options)-1], []byte(`,"messages":[`))
	style, comma := d.history, []byte(",")
	for i, m := range req.Messages {
		// Only later turns change, so each request still extends the last.
		if style.reasoning == reasoningOnceSeen && m.hasReasoning() {
			style.reasoning = reasoningAlways
		}
		encoded, err := e.message(m, style)
		if err != nil {
			return nil, fmt.Errorf("message %d: %w", i, err)
		}
		if i > 0 {
			body = append(body, comma)
		}
		body = append(body, encoded)
	}
	return append(body, []byte("]}")), nil
}

// options encodes every top-level field but the messages, in sorted order.
func (e *encoder) options(req Request, d dialect, outputLimit int) ([]byte, error) {
	fields := map[string]any{}
	if req.Effort != "" {
		if err := setEffort(fields, d.thinkingFormat, req.Effort); err != nil {
			return nil, err
		}
	}
	if !d.noUsageOption {
		fields["stream_options"] = openai.StreamOptions{IncludeUsage: true}
	}
	maps.Copy(fields, e.extra)
	maps.DeleteFunc(fields, func(name string, value any) bool { return value == nil || name == "messages" })
	fields["model"], fields["stream"] = req.Model, true
	if outputLimit > 0 {
		fields[d.maxTokensField] = outputLimit
	}
	if len(req.Tools) > 0 {
		fields["tools"] = wireTools(req.Tools)
	}
	return marshal(fields)
}

func setEffort(fields map[string]any, formatName, effort string) error {
	format, err := lookUp(thinkingFormats, "thinking format", formatName)
	if err != nil {
		return err
	}
	if effort == "off" {
		return json.Unmarshal([]byte(format.off), &fields)
	}
	quoted, err := marshal(effort)
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(strings.Replace(format.on, "EFFORT", string(quoted), 1)), &fields)
}

type wireTool struct {
	Type     openai.ToolType `json:"type"`
	Function Tool            `json:"function"`
}

func wireTools(tools []Tool) []wireTool {
	wire := make([]wireTool, len(tools))
	for i, tool := range tools {
		if len(tool.Parameters) == 0 {
			tool.Parameters = json.RawMessage(`{"type":"object","properties":{}}`)
		}
		wire[i] = wireTool{openai.ToolTypeFunction, tool}
	}
	return wire
}

func (e *encoder) message(m *Message, style historyStyle) ([]byte, error) {
	key := weak.Make(m)
	entry, _ := e.cache.Load(key)
	if cached, ok := entry.(*encoding); ok && cached.style == style {
		return cached.json, nil
	}
	encoded, err := marshal(toWire(m, style))
	if err != nil {
		return nil, err
	}
	if _, known := e.cache.Swap(key, &encoding{style, encoded}); !known {
		runtime.AddCleanup(m, e.cache.Delete, any(key))
	}
	return encoded, nil
}

type wireMessage struct {
	Role             string           `json:"role"`
	Content          any              `json:"content,omitempty"` // only nil is omitted
	ReasoningContent *string          `json:"reasoning_content,omitempty"`
	Reasoning        string           `json:"reasoning,omitempty"`
	ReasoningDetails json.RawMessage  `json:"reasoning_details,omitempty"`
	ToolCalls        []map[string]any `json:"tool_calls,omitempty"`
	ToolCallID       string           `json:"tool_call_id,omitempty"`
}

func toWire(m *Message, style historyStyle) wireMessage {
	if m.Role == RoleAssistant {
		return assistantToWire(m, style)
	}
	wire := wireMessage{Role: m.Role, Content: m.Content, ToolCallID: m.ToolCallID}
	switch {
	case m.Role == RoleTool && strings.TrimSpace(m.Content) == "":
		wire.Content = "(no output)"
	case len(m.Images) > 0:
		wire.Content = contentParts(m)
	}
	return wire
}

func contentParts(m *Message) []openai.ChatMessagePart {
	var parts []openai.ChatMessagePart
	if m.Content != "" {
		parts = append(parts, openai.ChatMessagePart{Type: openai.ChatMessagePartTypeText, Text: m.Content})
	}
	for _, url := range m.Images {
		parts = append(parts, openai.ChatMessagePart{Type: openai.ChatMessagePartTypeImageURL, ImageURL: &openai.ChatMessageImageURL{URL: url}})
	}
	return parts
}

func assistantToWire(m *Message, style historyStyle) wireMessage {
	wire := wireMessage{Role: m.Role, Content: m.Content, ReasoningDetails: m.ReasoningDetails}
	reasoningContent := style.filler
	switch {
	case m.Reasoning == "":
	case m.ReasoningForm == formReasoning:
		wire.Reasoning = m.Reasoning
	case m.ReasoningForm == formTags:
		wire.Content = thinkOpen + m.Reasoning + thinkClose + m.Content
	default:
		reasoningContent = m.Reasoning
	}
	if style.reasoning == reasoningAlways {
		wire.ReasoningContent = &reasoningContent
	}
	if style.omitEmptyContent && wire.Content == "" && len(m.ToolCalls) > 0 {
		wire.Content = nil
	}
	for _, call := range m.ToolCalls {
		// One call with broken arguments would spoil every later request.
		arguments, _ := checkArguments(call.Arguments)
		fields := map[string]any{}
		for name, value := range call.Extra {
			fields[name] = value
		}
		fields["id"], fields["type"] = call.ID, openai.ToolTypeFunction
		fields["function"] = openai.FunctionCall{Name: call.Name, Arguments: arguments}
		wire.ToolCalls = append(wire.ToolCalls, fields)
	}
	return wire
}

// marshal is json.Marshal without HTML escapes, which only inflate source code.
func marshal(value any) ([]byte, error) {
	var buffer bytes.Buffer
	out := json.NewEncoder(&buffer)
	out.SetEscapeHTML(false)
	err := out.Encode(value)
	return bytes.TrimSpace(buffer.Bytes()), err
}
