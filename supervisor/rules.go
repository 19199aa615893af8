package supervisor

import (
	"fmt"

	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/roles"
	"github.com/orbit/orbit/state"
)

// An Action is what a state calls for.
type Action string

// The actions. Each ends in an event.
const (
	Rest        Action = "rest" // the run is paused or closed
	Plan        Action = "plan"
	Mix         Action = "mix" // advance a Mixture of Agents by one phase
	Execute     Action = "execute"
	ReviewStep  Action = "review step"
	ReviewRun   Action = "review run"
	Challenge   Action = "challenge"
	Reconsider  Action = "reconsider"
	Diagnose    Action = "diagnose"
	RuleOnGuard Action = "rule on guard"
)

// Next returns the action that a state calls for.
func Next(s *state.State) Action {
	switch step := s.Current(); {
	case !s.Phase.Running():
		return Rest
	case s.Phase == state.Planning:
		return Plan
	case s.Phase == state.Evaluating:
		return ReviewStep
	case s.Phase == state.Correcting && s.Correction.Challenge == "":
		return Challenge
	case s.Phase == state.Correcting:
		return Reconsider
	case s.Phase == state.Recovering && s.Child.Status == state.ChildInterrupted:
		return Diagnose
	case s.Phase == state.Recovering:
		return RuleOnGuard
	case step == nil:
		return ReviewRun
	case step.Mixed() && (s.MoAStep == nil || s.MoAStep.StepID != step.ID || s.MoAStep.Phase != state.Promoted):
		return Mix
	}
	return Execute
}

// An Event is something that happened to a run.
type Event interface{ apply(*state.State) }

// Apply changes a state by an event, and then by whatever follows from the
// rules alone. It reads nothing but its arguments.
func Apply(s *state.State, event Event) {
	event.apply(s)
	if s.Phase == state.Correcting {
		admitCorrection(s)
	}
	if s.Phase == state.Executing {
		beginStep(s)
	}
}

// beginStep starts the next step, if there is one and the budget allows.
func beginStep(s *state.State) {
	pending := s.Plan.First(state.Pending)
	switch {
	case s.Current() == nil && pending == nil:
	case s.Loop.Remaining() == 0:
		exhaust(s)
	case s.Current() == nil:
		pending.Status = state.Running
		s.CurrentStep, s.Child, s.Evidence, s.InterruptionRetries = &state.CurrentStep{ID: pending.ID}, nil, nil, 0
		newAttempt(s)
	}
}

// newAttempt gives the current step a fresh Executor.
func newAttempt(s *state.State) {
	s.CurrentStep.Attempt++
	child := &state.Child{ID: fmt.Sprintf("%s/%s/%d", roles.Executor, s.CurrentStep.ID, s.CurrentStep.Attempt), Status: state.ChildRunning}
	if s.Child != nil {
		child.Earlier = s.Child.Earlier
	}
	s.Child = child
}

func tell(s *state.State, kind, data string) {
	s.Child.Status, s.Child.Messages = state.ChildRunning, append(s.Child.Messages, roles.Tell(kind, data))
}

func exhaust(s *state.State) {
	move(s, "out of loops")
	complain(s, fmt.Sprintf("%s: all %d loops are used, and the goal is not met", CodeLoopsExhausted, s.Loop.Max))
}

// pause parks the run until the user acts. It then goes on in the given phase.
func pause(s *state.State, kind state.PauseKind, phase state.Phase, why string) {
	move(s, "pause")
	s.Pause = &state.Pause{Kind: kind, Phase: phase}
	complain(s, why)
}

func complain(s *state.State, why string) { s.LastError = new(text.Head(why, 4000)) }
