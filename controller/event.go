package controller

import "github.com/orbit/orbit/state"

// EventKind says which fields of an [Event] are set.
type EventKind string

// The kinds of event.
const (
	EventDrive    EventKind = "drive"    // a driver took up the run
	EventState    EventKind = "state"    // State
	EventProgress EventKind = "progress" // a milestone: Title, and any details in Text
	EventPrompt   EventKind = "prompt"   // a conversation opens with Text, on the route in Title
	EventAsking   EventKind = "asking"   // a model call began, on the route in Title
	EventReply    EventKind = "reply"    // Text, Reasoning, Calls and Usage
	EventTold     EventKind = "told"     // Orbit or the user told the model Text
	EventWorking  EventKind = "working"  // the tool or the checks in Title began
	EventTool     EventKind = "tool"     // the call in Title gave Text, and may have Failed
	EventCheck    EventKind = "check"    // the check in Title ended with Text, and may have Failed
	EventWarning  EventKind = "warning"  // Title
)

// An Event is something that a person following a run may want to see. Its text
// comes from models and files, so show it as text.
type Event struct {
	// Seq is the journal record that the event comes from, which may give
	// several. It is 0 for a retry, which leaves no record.
	Seq    int       `json:"seq,omitempty"`
	At     int64     `json:"at"` // in Unix milliseconds
	Kind   EventKind `json:"kind"`
	Stream string    `json:"stream,omitempty"`
	Role   string    `json:"role,omitempty"`
	Step   string    `json:"step,omitempty"`

	Title     string       `json:"title,omitempty"`
	Text      string       `json:"text,omitempty"`
	Reasoning string       `json:"reasoning,omitempty"`
	Calls     []ToolCall   `json:"calls,omitempty"`
	Failed    bool         `json:"failed,omitempty"`
	Millis    int64        `json:"ms,omitempty"`
	Usage     *Usage       `json:"usage,omitempty"` // the run's, so far
	State     *state.State `json:"state,omitempty"`
}

// A ToolCall is a call in a model's reply, with its arguments as JSON.
type ToolCall struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}
