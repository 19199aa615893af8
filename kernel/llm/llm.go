// Package llm is a client for OpenAI-compatible chat completion servers.
//
// A reply is a transaction: Complete returns a whole reply or a *Fault, never
// a part of one. What differs between providers is data, held in dialects.
package llm

import (
	"context"
	"encoding/json"
	"time"
)

// A Model answers a conversation. It fails with a *Fault, or with the
// context's error once the context has ended.
type Model interface {
	Complete(context.Context, Request) (Reply, error)
}

// The roles of a Message.
const (
	RoleSystem    = "system"
	RoleUser      = "user"
	RoleAssistant = "assistant"
	RoleTool      = "tool"
)

// A Message is one turn of a conversation. It survives a JSON round trip
// whole. Once sent it must not change, since a Client remembers its encoding
// by address: to alter history, put a changed copy in its place.
type Message struct {
	Role       string     `json:"role"`
	Content    string     `json:"content,omitempty"`
	ToolCalls  []ToolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
	// Images are data: URLs, for the user role only.
	Images []string `json:"images,omitempty"`

	// Reasoning is the model's thinking, which is never part of Content.
	Reasoning string `json:"reasoning,omitempty"`
	// ReasoningForm is how Reasoning arrived, and so how it is sent back.
	// It is empty for the usual reasoning_content field.
	ReasoningForm string `json:"reasoning_form,omitempty"`
	// ReasoningDetails are signed reasoning blocks, sent back as they came.
	ReasoningDetails json.RawMessage `json:"reasoning_details,omitempty"`
	// HostState is opaque data that a host lending its model needs back.
	// A Client never sends it.
	HostState json.RawMessage `json:"host_state,omitempty"`
}

// A ToolCall is the model's request to run a tool.
type ToolCall struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is always a valid JSON object.
	Arguments string `json:"arguments"`
	// Malformed says why the model's arguments were unusable. Arguments is
	// then {}, and the call must be answered with an error instead of run.
	Malformed string `json:"malformed,omitempty"`
	// Extra holds the provider's own fields, such as a thought signature.
	Extra map[string]json.RawMessage `json:"extra,omitempty"`
}

// A Tool is offered to the model. Parameters is a JSON Schema.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
}

// A Request asks for the next assistant message.
type Request struct {
	Model string `json:"model"`
	// Effort is the reasoning effort: "" leaves it to the provider, "off"
	// turns thinking off, and any other value is sent as it is.
	Effort   string     `json:"effort,omitempty"`
	Messages []*Message `json:"messages"`
	Tools    []Tool     `json:"tools,omitempty"`
	// OnWait, if set, is called by Retrying before each wait.
	OnWait func(Wait) `json:"-"`
}

// A Wait is the pause that follows a failed attempt, counted from 1.
type Wait struct {
	Delay   time.Duration
	Attempt int
	Fault   *Fault
}

// A Reply is a whole answer.
type Reply struct {
	Message Message `json:"message"`
	// Usage is nil when the provider reported none.
	Usage *Usage `json:"usage,omitempty"`
	// Model and Fingerprint are what the provider says served the request.
	Model       string `json:"model,omitempty"`
	Fingerprint string `json:"fingerprint,omitempty"`
	Defect      Defect `json:"defect,omitempty"`
	// Warning is for the user; the reply is still usable.
	Warning string `json:"warning,omitempty"`
}

// A Defect marks a reply that was paid for but must be neither acted on nor
// kept in history. The caller asks again.
type Defect string

// The defects of a Reply.
const (
	DefectEmpty  Defect = "empty"   // neither text nor a tool call
	DefectCutOff Defect = "cut_off" // the output limit was reached
	DefectMarkup Defect = "markup"  // a tool call came as raw text
)

// Usage counts the tokens of one reply. The first four counts do not overlap.
type Usage struct {
	InputTokens      int `json:"input_tokens"`
	CacheReadTokens  int `json:"cache_read_tokens"`
	CacheWriteTokens int `json:"cache_write_tokens,omitempty"`
	OutputTokens     int `json:"output_tokens"`
	TotalTokens      int `json:"total_tokens"`
}

// EstimateTokens guesses a message's share of the context from its size.
func EstimateTokens(m *Message) int {
	const framing, perImage, bytesPerToken = 4, 1000, 4
	size := len(m.Content) + len(m.Reasoning)
	for _, call := range m.ToolCalls {
		size += len(call.ID) + len(call.Name) + len(call.Arguments)
	}
	return framing + len(m.Images)*perImage + (size+bytesPerToken-1)/bytesPerToken
}
