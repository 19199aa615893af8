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
	switch {
	case s.Phase == state.Exhausted && s.Loop.Remaining() > 0:
		move(s, "more loops")
	case s.Phase == state.NeedsUser:
		if s.Pause.NeedsReply() && e.Reply == "" && (!raised || !strings.HasPrefix(s.Problem(), CodeLoopsReserved)) {
			return
		}
		if s.Pause.Kind == state.Question {
			question = s.Problem()
		}
		e.lift(s)
	case s.Phase.Closed():
		return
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

// Adopted takes over a state that has no journal to continue. It makes the
// state one that the rules could have reached, and trusts none of its results.
type Adopted struct{}

func (Adopted) apply(s *state.State) {
	s.CheckResults, s.Verified = nil, false
	if s.Phase.Closed() && s.Phase != state.Exhausted {
		return
	}
	step := s.Current()
	for i := range s.Plan.Steps {
		if other := &s.Plan.Steps[i]; other.Status == state.Running && other != step {
			other.Status = state.Pending
		}
	}
	at := s.Phase
	if s.Pause != nil {
		at = s.Pause.Phase
	}
	phase := adoptedPhase(s, at)
	if phase != state.Correcting {
		s.Correction = nil
	}
	if step != nil {
		adoptStep(s, step, phase)
	}
	switch {
	case s.Phase.Running():
		s.Phase, s.Pause = phase, nil
	case s.Phase == state.Exhausted:
	case s.Pause != nil:
		s.Pause.Phase = phase
	case s.OwnerSessionID != "":
		s.Pause = &state.Pause{Kind: state.Question, Phase: phase}
	default:
		s.Pause = &state.Pause{Kind: state.Obstacle, Phase: phase}
	}
	if s.PendingUserReply != nil && len(s.Replies) == 0 {
		s.Replies = []state.Reply{{Text: *s.PendingUserReply}}
	}
}

func adoptedPhase(s *state.State, at state.Phase) state.Phase {
	step := s.Current()
	switch {
	case s.Phase == state.Exhausted:
		return state.Executing
	case len(s.Plan.Steps) == 0 || at == state.Planning && step == nil:
		return state.Planning
	case step == nil:
		return state.Executing
	case at == state.Correcting && s.Correction != nil:
		return state.Correcting
	case at == state.Evaluating || at == state.Correcting:
		return state.Evaluating
	case at == state.NeedsUser && s.CurrentStep != nil && slices.ContainsFunc(s.StepResults, func(r state.StepResult) bool {
		return r.StepID == step.ID && r.Attempt == s.CurrentStep.Attempt
	}):
		return state.Evaluating // dsh-orbit paused in this step's review
	}
	return state.Executing
}

func adoptStep(s *state.State, step *state.Step, phase state.Phase) {
	if s.CurrentStep == nil || s.CurrentStep.ID != step.ID {
		s.CurrentStep = &state.CurrentStep{ID: step.ID}
	}
	if phase != state.Executing {
		s.Child = &state.Child{Status: state.ChildCompleted}
		return
	}
	if s.MoAPolicy == nil {
		step.ExecutionMode = ""
	}
	if m := s.MoAStep; m != nil && m.StepID == step.ID && m.Phase != state.Promoted {
		m.Adopted, s.CurrentStep.Attempt = true, 0 // no Executor has run yet
	}
	newAttempt(s)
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
	case roles.CodeSpendLimit, roles.CodeQuota, roles.CodeAuth, roles.CodeRateLimit, codeCommanderTooSlow, roles.CodeReviewIncomplete:
		pause(s, state.Obstacle, s.Phase, why)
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
