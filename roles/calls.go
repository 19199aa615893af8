package roles

import (
	"github.com/orbit/orbit/kernel/llm"
	"github.com/orbit/orbit/state"
	"github.com/orbit/orbit/tools"
)

// The roles. Each starts the names of its streams.
const (
	Commander = tools.RoleCommander
	Executor  = tools.RoleExecutor
	Watchdog  = tools.RoleWatchdog
	Candidate = "candidate"
	Judge     = "judge"
)

// Channel is the kernel channel that sessions call, beside the tools'.
const Channel = "session"

// The methods of [Channel].
const (
	MethodOpen   = "open"   // Opening -> Setup
	MethodModel  = "model"  // ModelArgs, with an llm.Request as input -> ModelResult
	MethodNotes  = "notes"  // -> []Note
	MethodSay    = "say"    // Said; does nothing but leave its record
	MethodReject = "reject" // Rejection; likewise
)

// An Opening starts a conversation.
type Opening struct {
	Role         string      `json:"role"`
	Route        state.Route `json:"route"`
	Capabilities []string    `json:"capabilities,omitempty"`
	System       string      `json:"system"`
	Prompt       string      `json:"prompt"`
	// Submit, if set, is the tool whose valid call ends the conversation.
	Submit *llm.Tool `json:"submit,omitempty"`
}

// A Setup is what a conversation has to work with.
type Setup struct {
	Tools         []llm.Tool `json:"tools,omitempty"`
	ContextWindow int        `json:"context_window"`
}

// ModelArgs describe a request without repeating its messages.
type ModelArgs struct {
	Role   string      `json:"role"`
	Route  state.Route `json:"route"`
	Digest string      `json:"digest"`
	// StallMs, if set, bounds the time that the stream may wait for its model
	// while nothing changes. Past it the call fails with CodeStalled.
	StallMs int64 `json:"stall_ms,omitempty"`
}

// A ModelResult is a reply and what it cost.
type ModelResult struct {
	llm.Reply
	Spent state.Usage `json:"spent"`
	// Estimated says that the provider reported no usage, so Spent is a guess.
	Estimated bool `json:"estimated,omitempty"`
}

// A Note is a message that the user left for the Executor.
type Note struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// Said is a message to the model from Orbit.
type Said struct {
	// Number counts the Supervisor's messages, and is 0 for the session's own.
	Number int    `json:"number,omitempty"`
	Text   string `json:"text"`
	// FromUser marks a reply, which cancels the calls that the model made before it.
	FromUser bool `json:"from_user,omitempty"`
}

// A Rejection tells a role why its answer cannot be used.
type Rejection struct {
	Code   string `json:"code"`
	Reason string `json:"reason"`
}

// Codes with which a model call or a session can fail.
const (
	CodeStalled         = "ORBIT_STALLED"
	CodeRepeating       = "ORBIT_REPEATING"
	CodeNoReply         = "ORBIT_NO_USABLE_REPLY"
	CodeNoTools         = "ORBIT_TOOL_FILTER_EMPTY"
	CodeBadRequest      = "ORBIT_PROVIDER_BAD_REQUEST"
	CodeQuota           = "ORBIT_PROVIDER_QUOTA"
	CodeAuth            = "ORBIT_PROVIDER_AUTH"
	CodeRateLimit       = "ORBIT_PROVIDER_RATE_LIMIT"
	CodeModeration      = "ORBIT_PROVIDER_MODERATION"
	CodeProvider        = "ORBIT_PROVIDER_ERROR"
	CodeSpendLimit      = "ORBIT_SPEND_LIMIT"
	CodeContextOverflow = "ORBIT_CONTEXT_OVERFLOW" // its data is an llm.Fault
)
