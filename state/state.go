// Package state is the saved form of a run, .cx/state.json.
//
// The format is schema 3 of dsh-orbit with added keys. The file is a copy of
// the last state record in the run's journal, kept for people and other tools.
package state

import (
	"encoding/json"
	"fmt"
	"time"
	"unicode/utf16"
)

// SchemaVersion is stamped on every state that is written.
const SchemaVersion = 3

// Timestamp writes a time as the state and the results have it.
func Timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

// Phase is where a run stands.
type Phase string

// The phases of a run.
const (
	Planning   Phase = "PLAN"
	Executing  Phase = "EXECUTE"
	Evaluating Phase = "EVALUATE"
	Correcting Phase = "CORRECT"
	Recovering Phase = "RECOVER"
	NeedsUser  Phase = "NEEDS_USER"
	Success    Phase = "SUCCESS"
	Exhausted  Phase = "BUDGET_EXHAUSTED"
	Stopped    Phase = "STOPPED"
)

var statuses = map[Phase]string{
	Planning: "running", Executing: "running", Evaluating: "running", Correcting: "running", Recovering: "running",
	NeedsUser: "needs_user", Success: "success", Exhausted: "budget_exhausted", Stopped: "stopped",
}

// Running reports whether a driver has work to do in this phase.
func (p Phase) Running() bool { return statuses[p] == "running" }

// Closed reports whether a run in this phase has let go of its workspace.
func (p Phase) Closed() bool { return !p.Running() && p != NeedsUser }

// State is all that the Supervisor knows about a run.
type State struct {
	SchemaVersion int    `json:"schema_version"`
	RunID         string `json:"run_id"`
	Phase         Phase  `json:"phase"`
	Revision      int    `json:"state_revision"`
	UpdatedAt     string `json:"updated_at,omitempty"`
	Mirrors
	Brief

	Loop           Loop   `json:"loop"`
	LoopBudgetMode string `json:"loop_budget_mode,omitempty"`
	Limits         Limits `json:"limits,omitzero"`

	Plan         Plan         `json:"plan"`
	CurrentStep  *CurrentStep `json:"current_step,omitempty"`
	Child        *Child       `json:"child,omitempty"`
	MoAStep      *MoAStep     `json:"moa_step,omitempty"`
	Evidence     *Evidence    `json:"evidence,omitempty"`
	Correction   *Correction  `json:"correction,omitempty"`
	StepResults  []StepResult `json:"step_results,omitempty"`
	Commander    Commander    `json:"commander,omitzero"`
	Decisions    int          `json:"decisions,omitempty"` // conversations that ended; names the next one
	ChangedFiles []string     `json:"changed_files"`
	ChangedTests []string     `json:"changed_tests,omitempty"`
	TestSummary  []string     `json:"test_summary"`

	CheckResults   []CheckResult   `json:"check_results,omitempty"`
	ReplacedChecks []ReplacedCheck `json:"replaced_checks,omitempty"`
	Verified       bool            `json:"verified"`
	Undone         bool            `json:"undone,omitempty"`

	LastError        *string `json:"last_error"`
	Pause            *Pause  `json:"pause,omitempty"`
	PendingUserReply *string `json:"pending_user_reply"`
	Replies          []Reply `json:"replies,omitempty"`

	SmartWatchdog       *SmartWatchdog     `json:"smart_watchdog,omitempty"`
	StrategyChallenge   *StrategyChallenge `json:"strategy_challenge,omitempty"`
	GuardRecovery       *GuardRecovery     `json:"guard_recovery,omitempty"`
	InterruptionRetries int                `json:"interruption_retries"`
	BrowserMissed       bool               `json:"browser_missed,omitempty"`

	// unknown holds top-level keys that another program wrote.
	unknown map[string]json.RawMessage
}

// Brief is what the user asked for. It is frozen when the run starts.
type Brief struct {
	Goal           string           `json:"goal"`
	Preset         string           `json:"preset"`
	Constraints    []string         `json:"user_hard_constraints"`
	UserChecks     []string         `json:"user_checks,omitempty"`
	Only           []string         `json:"only,omitempty"`
	Protect        []string         `json:"protect,omitempty"`
	Deny           []string         `json:"deny,omitempty"`
	ApprovePlan    bool             `json:"approve_plan,omitempty"`
	AllowGit       bool             `json:"allow_git,omitempty"`
	GitHubAllowed  bool             `json:"github_allowed"`
	Foreign        bool             `json:"foreign,omitempty"`        // begun elsewhere, so its checks are not known to be the user's
	ForeignChecks  []string         `json:"foreign_checks,omitempty"` // those of the plan that it came with, which get no network
	OwnerSessionID string           `json:"owner_session_id,omitempty"`
	Routes         Routes           `json:"routes"`
	MoAPolicy      *MoAPolicy       `json:"moa_policy,omitempty"`
	Prices         map[string]Price `json:"prices,omitempty"`
}

// Mirrors are the keys of schema 3 that follow from the others.
type Mirrors struct {
	ActiveRunID       string `json:"active_run_id"`
	Status            string `json:"status"`
	DriverOwnership   string `json:"driver_ownership"`
	GoalHash          string `json:"goal_hash"`
	ApprovedLoopCount int    `json:"approved_loop_count"`
	LoopCount         int    `json:"loop_count"`
	RemainingBudget   int    `json:"remaining_budget"`
}

// Loop is the budget of executions.
type Loop struct {
	Used int `json:"used"`
	Max  int `json:"max"`
}

// Remaining is how many more executions the budget allows.
func (l Loop) Remaining() int { return max(0, l.Max-l.Used) }

// The values of LoopBudgetMode. An absent one is explicit.
const (
	AutomaticBudget = "automatic"
	ExplicitBudget  = "explicit"
)

// Limits cap a run's spend. Zero tokens or cost means that the cap on calls
// alone applies.
type Limits struct {
	MaxCalls   int     `json:"max_calls,omitempty"`
	MaxTokens  int     `json:"max_tokens,omitempty"`
	MaxCostUSD float64 `json:"max_cost_usd,omitempty"`
}

// Commander holds the last review's outcome.
type Commander struct {
	LastDecision string `json:"last_decision,omitempty"`
	Summary      string `json:"summary,omitempty"`
}

// Problem is the run's last error or open question, if it has one.
func (s *State) Problem() string {
	if s.LastError == nil {
		return ""
	}
	return *s.LastError
}

// Advance gives the state its next revision, and brings up to date the keys
// that follow from the others.
func (s *State) Advance() {
	s.SchemaVersion, s.Revision, s.UpdatedAt = SchemaVersion, s.Revision+1, ""
	s.derive()
}

func (s *State) derive() {
	s.Mirrors = Mirrors{
		ActiveRunID: s.RunID, Status: statuses[s.Phase], DriverOwnership: "ACTIVE", GoalHash: goalHash(s.Goal),
		ApprovedLoopCount: s.Loop.Max, LoopCount: s.Loop.Used, RemainingBudget: s.Loop.Remaining(),
	}
	if s.Phase == NeedsUser {
		s.DriverOwnership = "AWAITING_USER"
	} else if s.Phase.Closed() {
		s.DriverOwnership = "CLOSED"
	}
	s.Constraints, s.ChangedFiles, s.TestSummary = list(s.Constraints), list(s.ChangedFiles), list(s.TestSummary)
	s.Plan.Steps = list(s.Plan.Steps)
}

// list keeps an empty slice from being written as null.
func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

func goalHash(goal string) string {
	var hash uint32
	for _, unit := range utf16.Encode([]rune(goal)) {
		hash = 31*hash + uint32(unit)
	}
	return fmt.Sprintf("g%x", hash)
}
