package supervisor

import (
	"cmp"
	"slices"
	"strings"

	"github.com/orbit/orbit/roles"
	"github.com/orbit/orbit/state"
)

const (
	defaultLoops    = 5
	defaultMaxCalls = 1000
)

// NewRun returns the first state of a run. With loops at 0 the budget follows the plan.
func NewRun(id string, brief state.Brief, loops int, limits state.Limits) *state.State {
	s := &state.State{RunID: id, Phase: state.Planning, Brief: brief, Loop: state.Loop{Max: defaultLoops}, LoopBudgetMode: state.AutomaticBudget}
	Resumed{Loops: loops, Limits: limits}.apply(s)
	return s
}

// Resumed starts each drive, with what the user gave it.
type Resumed struct {
	Reply  string       `json:"reply,omitempty"`
	Loops  int          `json:"loops,omitempty"` // the new total
	Limits state.Limits `json:"limits,omitzero"`
}

func (e Resumed) apply(s *state.State) {
	if s.Phase.Closed() && (s.Phase != state.Exhausted || s.Undone || e.Loops <= s.Loop.Used) {
		return
	}
	s.Limits = state.Limits{
		MaxCalls:   cmp.Or(e.Limits.MaxCalls, s.Limits.MaxCalls, defaultMaxCalls),
		MaxTokens:  cmp.Or(e.Limits.MaxTokens, s.Limits.MaxTokens),
		MaxCostUSD: cmp.Or(e.Limits.MaxCostUSD, s.Limits.MaxCostUSD),
	}
	raised := e.Loops > s.Loop.Max
	if e.Loops > 0 {
		s.Loop.Max, s.LoopBudgetMode = e.Loops, state.ExplicitBudget
	}
	question := ""
	switch s.Phase {
	case state.Exhausted:
		move(s, "more loops")
	case state.NeedsUser:
		if s.Pause.NeedsReply() && e.Reply == "" && (!raised || !strings.HasPrefix(s.Problem(), CodeLoopsReserved)) {
			return
		}
		if s.Pause.Kind == state.Question {
			question = s.Problem()
		}
		e.lift(s)
	}
	if s.LastError = nil; e.Reply != "" {
		s.PendingUserReply, s.Replies = &e.Reply, append(s.Replies, state.Reply{Question: question, Text: e.Reply})
		s.Decisions++ // whoever decides next must start from the reply
		if s.Current() != nil && s.Child.Status != state.ChildCompleted {
			if s.Phase == state.Recovering {
				move(s, "recovered")
			}
			tell(s, roles.TellReply, e.Reply)
		}
	}
}

func (e Resumed) lift(s *state.State) {
	phase := s.Pause.Phase
	switch {
	case e.Reply == "":
	case s.Pause.Kind == state.Approval:
		phase = state.Planning
	case s.Pause.Kind == state.Limit && phase == state.Correcting:
		s.Correction.Granted = true
	}
	move(s, resumeIn(phase))
	s.Pause = nil
}

// Failed is an action that ended without a result. The run pauses if only the
// user can remove the cause, and otherwise stays where it is, to be resumed.
type Failed roles.Failure

func (e Failed) apply(s *state.State) {
	why := (*roles.Failure)(&e).Error()
	if e.Spoilt {
		s.Decisions++
	}
	switch e.Code {
	case CodeStopped:
		Stopped{}.apply(s)
	case roles.CodeModeration, roles.CodeContextOverflow:
		// The same conversation would be refused again.
		if s.Decisions++; Next(s) == Execute {
			newAttempt(s)
		}
		pause(s, state.Obstacle, s.Phase, why+". Resuming starts a fresh conversation")
	case roles.CodeNoTools:
		newAttempt(s) // a conversation keeps the tools that it began with
		pause(s, state.Obstacle, s.Phase, why)
	case roles.CodeSpendLimit, roles.CodeQuota, roles.CodeAuth, roles.CodeRateLimit, codeCommanderTooSlow, roles.CodeReviewIncomplete:
		pause(s, state.Obstacle, s.Phase, why)
	case roles.CodeMoABudget:
		if complain(s, why); s.Phase != state.Planning {
			pause(s, state.Obstacle, s.Phase, why)
		}
	case roles.CodeBadRequest:
		s.Decisions++
		complain(s, why)
	default:
		complain(s, why)
	}
}

// Stopped closes an open run, and leaves a finished one as it is.
type Stopped struct{}

func (Stopped) apply(s *state.State) {
	if !s.Phase.Closed() {
		move(s, "stop")
		s.Pause, s.LastError = nil, nil
	}
}

// Changed updates what the run has changed in the tree.
type Changed struct{ Files, Tests []string }

func (e Changed) apply(s *state.State) { s.ChangedFiles, s.ChangedTests = e.Files, e.Tests }

// Undone says that the user took changes back, and which are left.
type Undone struct {
	Left []string `json:"left"`
}

func (e Undone) apply(s *state.State) {
	Stopped{}.apply(s)
	s.Verified, s.Undone, s.ChangedFiles = false, true, e.Left
	s.ChangedTests = slices.DeleteFunc(s.ChangedTests, func(file string) bool { return !slices.Contains(e.Left, file) })
	outdateChecks(s)
}
