package state

import "slices"

// PauseKind says what lets a paused run go on.
type PauseKind string

// The kinds of pause.
const (
	Question PauseKind = "question" // a reply, which goes to whoever asked
	Limit    PauseKind = "limit"    // a reply, which grants one more try
	Approval PauseKind = "approval" // a bare resume approves the plan; a reply plans again
	Obstacle PauseKind = "obstacle" // a bare resume, once the cause is gone
)

// A Pause is why a run is in NEEDS_USER, and where it goes on.
type Pause struct {
	Kind  PauseKind `json:"kind"`
	Phase Phase     `json:"phase"`
}

// NeedsReply reports whether only a reply lets the run go on.
func (p *Pause) NeedsReply() bool { return p != nil && (p.Kind == Question || p.Kind == Limit) }

// A Reply is something that the user said after the run began.
type Reply struct {
	Question string `json:"question,omitempty"`
	Text     string `json:"text"`
}

// AddNote keeps, once, something that the user said unasked.
func (s *State) AddNote(text string) {
	if note := (Reply{Text: text}); !slices.Contains(s.Replies, note) {
		s.Replies = append(s.Replies, note)
	}
}

// SmartWatchdog counts the diagnoses of one step.
type SmartWatchdog struct {
	StepID       string `json:"step_id,omitempty"`
	Calls        int    `json:"calls"`
	LastDecision string `json:"last_decision,omitempty"`
	LastReason   string `json:"last_reason,omitempty"`
}

// StrategyChallenge names the base step whose approach was last challenged.
type StrategyChallenge struct {
	BaseStepID string `json:"base_step_id"`
	Used       bool   `json:"used"`
}

// GuardRecovery counts a step's consecutive denials with one code.
type GuardRecovery struct {
	StepID string `json:"step_id"`
	Code   string `json:"code"`
	Count  int    `json:"count"`
	Reason string `json:"reason,omitempty"`
}
