package supervisor

import (
	"slices"

	"github.com/orbit/orbit/roles"
	"github.com/orbit/orbit/state"
)

// Adopted takes over a state that has no journal to continue. It makes the
// state one that the rules could have reached, and trusts none of its results.
type Adopted struct{}

func (Adopted) apply(s *state.State) {
	s.CheckResults, s.Verified = nil, false
	if s.Phase.Closed() && s.Phase != state.Exhausted {
		return
	}
	adoptCapabilities(s)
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
	adoptCounters(s)
	adoptMixture(s, phase)
	if step != nil {
		adoptStep(s, step, phase)
	}
	switch {
	case s.Phase.Running():
		s.Phase, s.Pause = phase, nil
	case s.Phase == state.Exhausted:
		s.Pause = nil
	case s.Pause != nil:
		// A plan that is under way cannot be sent back.
		if s.Pause.Phase = phase; s.Pause.Kind == state.Approval && (step != nil || s.MoAStep != nil) {
			s.Pause.Kind = state.Obstacle
		}
	case s.OwnerSessionID != "":
		s.Pause = &state.Pause{Kind: state.Question, Phase: phase}
	default:
		s.Pause = &state.Pause{Kind: state.Obstacle, Phase: phase}
	}
	if s.PendingUserReply != nil && len(s.Replies) == 0 {
		s.Replies = []state.Reply{{Text: *s.PendingUserReply}}
	}
}

// adoptCapabilities translates the plans of early schema 2, which could name
// only the browser and "web-api-recon": files and the shell went without saying.
func adoptCapabilities(s *state.State) {
	const recon = "web-api-recon"
	later := func(name string) bool { return name != state.Browser && name != recon }
	if s.SchemaVersion > 2 || s.OwnerSessionID != "" || len(s.StepResults) > 0 ||
		slices.ContainsFunc(s.Plan.Steps, func(step state.Step) bool { return slices.ContainsFunc(step.Capabilities, later) }) {
		return
	}
	known := roles.Run{State: s, Capabilities: []string{state.Filesystem, state.Shell, state.Web}}
	for i := range s.Plan.Steps {
		step := &s.Plan.Steps[i]
		step.Capabilities = known.Allowed(append([]string{state.Filesystem, state.Shell}, step.Capabilities...))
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
		if len(s.StepResults) == 0 { // early schema 2 has only the latest report
			s.StepResults = []state.StepResult{{
				StepID: step.ID, Attempt: s.CurrentStep.Attempt, Summary: s.Commander.Summary,
				ChangedFiles: s.ChangedFiles[:min(len(s.ChangedFiles), maxResultFiles)], TestSummary: []string{},
			}}
		}
		return
	}
	if m := s.MoAStep; m != nil && m.StepID == step.ID && m.Phase != state.Promoted {
		m.Adopted, s.CurrentStep.Attempt = true, 0 // no Executor has run yet
	}
	newAttempt(s)
}

// adoptMixture keeps only the record of a step that has begun, since a later
// step would take any other for its own.
func adoptMixture(s *state.State, phase state.Phase) {
	if s.MoAStep == nil {
		return
	}
	if at := s.Plan.Index(s.MoAStep.StepID); at < 0 || s.Plan.Steps[at].Status == state.Pending || phase == state.Planning {
		s.MoAStep = nil
	}
}

// adoptCounters keeps a count below zero from buying more tries.
func adoptCounters(s *state.State) {
	s.InterruptionRetries = min(max(s.InterruptionRetries, 0), maxInterruptions)
	if watchdog := s.SmartWatchdog; watchdog != nil {
		watchdog.Calls = max(watchdog.Calls, 0)
	}
	if guard := s.GuardRecovery; guard != nil {
		guard.Count = min(max(guard.Count, 0), denialsToPause)
	}
}
