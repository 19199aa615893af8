package supervisor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/orbit/orbit/roles"
	"github.com/orbit/orbit/state"
)

const maxCorrections = 2

func correct(s *state.State, next state.Step, why string) {
	next.ID, next.Status, next.Why = "", state.Pending, why
	s.Correction = &state.Correction{Step: next}
	move(s, "fell short")
}

// admitCorrection inserts the correction that was asked for, unless a limit
// stops it or it must face the Watchdog's challenge first.
func admitCorrection(s *state.State) {
	step, reserved := s.Current(), 0
	for _, later := range s.Plan.Steps {
		if later.Status == state.Pending && later.Depth() == 0 {
			reserved++
		}
	}
	wanted := "The next try would be: " + s.Correction.Step.Goal
	switch {
	case s.Correction.Granted:
	case step.Depth() >= maxCorrections:
		pause(s, state.Limit, state.Correcting, fmt.Sprintf("%s: step %s still falls short after %d corrections. %s", CodeCorrectionLimit, step.Base(), step.Depth(), wanted))
		return
	case s.Loop.Remaining() <= reserved:
		pause(s, state.Limit, state.Correcting, fmt.Sprintf("%s: step %s falls short, with %d loops left and %d steps to come. %s", CodeLoopsReserved, step.ID, s.Loop.Remaining(), reserved, wanted))
		return
	case step.Depth() == maxCorrections-1 && (s.StrategyChallenge == nil || s.StrategyChallenge.BaseStepID != step.Base()):
		return
	}
	next := s.Correction.Step
	withdrawChecks(s, state.FromStep, next.Checks)
	next.ID, next.Status, step.Status = unusedID(s.Plan, step.Base()+"-", 2), state.Pending, state.NeedsCorrection
	s.Plan.Steps, s.Correction = slices.Insert(s.Plan.Steps, s.Plan.Index(step.ID)+1, next), nil
	move(s, "corrected")
}

// Challenged is the Watchdog's question about a step that has failed twice.
type Challenged string

func (e Challenged) apply(s *state.State) {
	s.Decisions++
	s.Correction.Challenge = string(e)
}

// Reconsidered is the Commander's answer to that question.
type Reconsidered roles.Strategy

func (e Reconsidered) apply(s *state.State) {
	if s.Decisions++; e.Decision == roles.NeedsUser {
		askUser(s, cmp.Or(e.Reason, "COMMANDER_STRATEGY_NEEDS_USER"))
		return
	}
	if e.Decision == roles.Replace {
		s.Correction.Step.Goal = strings.TrimSpace(e.ReplacementGoal)
	}
	s.StrategyChallenge = &state.StrategyChallenge{BaseStepID: s.Current().Base(), Used: true}
}
