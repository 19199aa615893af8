package supervisor

import (
	"cmp"
	"fmt"

	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/roles"
	"github.com/orbit/orbit/state"
)

const (
	maxDiagnoses     = 2 // for each step
	maxInterruptions = 2 // for each Executor

	denialsToRule  = 3
	denialsToPause = 5
)

// Interrupted is an Executor that stalled, went round in circles or stopped
// making sense. It costs no loop.
type Interrupted struct{ Reason string }

func (e Interrupted) apply(s *state.State) {
	s.InterruptionRetries++
	s.Child.Status = state.ChildInterrupted
	if s.SmartWatchdog == nil || s.SmartWatchdog.StepID != s.CurrentStep.ID {
		s.SmartWatchdog = &state.SmartWatchdog{StepID: s.CurrentStep.ID}
	}
	s.SmartWatchdog.LastReason = text.Head(e.Reason, 500)
	if move(s, "interrupted"); s.SmartWatchdog.Calls >= maxDiagnoses {
		s.SmartWatchdog.LastDecision = "CAP_REACHED"
		pause(s, state.Limit, state.Executing, e.Reason)
	}
}

// Diagnosed is the Watchdog's verdict on an interruption. It has no decision if
// the Watchdog failed.
type Diagnosed roles.Verdict

func (e Diagnosed) apply(s *state.State) {
	s.Decisions++
	watchdog := s.SmartWatchdog
	watchdog.Calls++
	switch watchdog.LastDecision = cmp.Or(e.Decision, "UNAVAILABLE"); {
	case e.Decision == roles.NeedsUser || e.Decision == roles.RuntimeBug:
		pause(s, state.Limit, state.Executing, withOpinion(watchdog.LastReason, e.Reason))
	case s.InterruptionRetries >= maxInterruptions:
		pause(s, state.Limit, state.Executing, codeExecutorInterrupted+": "+watchdog.LastReason)
	case e.Decision == roles.RestartStep:
		s.InterruptionRetries = 0
		newAttempt(s)
		move(s, "recovered")
	default:
		tell(s, roles.TellResume, watchdog.LastReason)
		move(s, "recovered")
	}
}

func withOpinion(reason, opinion string) string {
	if opinion == "" {
		return reason
	}
	return reason + ". The Watchdog says: " + opinion
}

// Blocked is a call that a guard denied.
type Blocked struct{ Code, Reason string }

func (e Blocked) apply(s *state.State) {
	if g := s.GuardRecovery; g == nil || g.StepID != s.CurrentStep.ID || g.Code != e.Code {
		s.GuardRecovery = &state.GuardRecovery{StepID: s.CurrentStep.ID, Code: e.Code}
	}
	s.GuardRecovery.Count++
	s.GuardRecovery.Reason = text.Head(e.Reason, 300)
	switch count := s.GuardRecovery.Count; {
	case count >= denialsToPause:
		escalate(s, "")
	case count >= denialsToRule:
		move(s, "interrupted")
	case count > 1:
		tell(s, roles.TellBlockedAgain, "")
	default:
		tell(s, roles.TellBlocked, "")
	}
}

// Ruled is the Watchdog's verdict on repeated denials. It has no decision if the
// Watchdog failed.
type Ruled roles.Verdict

func (e Ruled) apply(s *state.State) {
	if s.Decisions++; e.Decision == roles.NeedsUser || e.Decision == "" && s.GuardRecovery.Count > denialsToRule {
		escalate(s, e.Instruction)
		return
	}
	tell(s, roles.TellBlockedAgain, e.Instruction)
	move(s, "recovered")
}

func escalate(s *state.State, opinion string) {
	g := s.GuardRecovery
	why := fmt.Sprintf("%s: denied %d times (%s): %s", CodeGuardEscalation, g.Count, g.Code, g.Reason)
	pause(s, state.Limit, state.Executing, withOpinion(why, opinion))
}
