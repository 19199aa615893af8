package supervisor

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/orbit/orbit/roles"
	"github.com/orbit/orbit/state"
)

// StepReviewed is the Commander's verdict on the current step.
type StepReviewed roles.Review

func (e StepReviewed) apply(s *state.State) {
	s.Decisions++
	s.GuardRecovery = nil
	step, failing := s.Current(), s.Failing()
	switch {
	case e.Decision == roles.NeedsUser:
		askUser(s, e.Reason)
	case e.Decision == roles.Correct:
		correct(s, e.Next[0], explain(e.Reason, failing))
	case len(failing) > 0: // the veto
		retry, why := *step, ""
		if retry.Goal = mend(failing); retry.Mixed() && s.MoAAllowance() == 0 {
			retry.ExecutionMode, why = "", "No MOA step is left, so one Executor takes over."
			if !slices.Contains(retry.Capabilities, state.Filesystem) { // a promotion needed none
				retry.Capabilities = append(slices.Clip(retry.Capabilities), state.Filesystem)
			}
		}
		correct(s, retry, explain(why, failing))
	default:
		step.Status, s.Evidence, s.Commander.LastDecision = state.Passed, nil, roles.Pass
		move(s, "passed")
	}
}

func askUser(s *state.State, question string) {
	s.Commander.LastDecision = roles.NeedsUser
	pause(s, state.Question, s.Phase, cmp.Or(question, "COMMANDER_NEEDS_USER"))
}

// RunReviewed is the Commander's verdict on the whole run, and the tree as it
// stood afterwards.
type RunReviewed struct {
	roles.Review
	Tree string
}

func (e RunReviewed) apply(s *state.State) {
	s.Decisions++
	switch failing := s.Failing(); {
	case e.Decision == roles.NeedsUser:
		askUser(s, cmp.Or(e.Reason, e.Summary))
	case e.Decision == roles.Append:
		appendSteps(s, e.Next, explain(e.Reason, failing))
	case len(failing) > 0: // the veto
		needs := []string{state.Filesystem, state.Shell}
		if slices.ContainsFunc(failing, func(r state.CheckResult) bool { return s.Online(r.Check) }) {
			needs = append(needs, state.Web)
		}
		needs = slices.DeleteFunc(needs, func(name string) bool { return slices.Contains(s.Deny, name) })
		appendSteps(s, []state.Step{{Goal: mend(failing), Capabilities: needs}}, explain("", failing))
	default:
		s.Commander = state.Commander{LastDecision: roles.Succeed, Summary: cmp.Or(e.Summary, e.Reason, s.Commander.Summary)}
		s.Verified, s.LastError = verified(s, e.Tree), nil
		move(s, "proven")
	}
}

func appendSteps(s *state.State, steps []state.Step, why string) {
	if s.Commander.LastDecision = roles.Append; s.Loop.Remaining() == 0 {
		exhaust(s)
		return
	}
	bases := len(slices.DeleteFunc(slices.Clone(s.Plan.Steps), func(step state.Step) bool { return step.Depth() > 0 }))
	for _, step := range steps[:min(len(steps), s.Loop.Remaining())] {
		step.ID, step.Status, step.Why = unusedID(s.Plan, "P", bases), state.Pending, why
		s.Plan.Steps = append(s.Plan.Steps, step)
	}
}

// unusedID numbers a new step, counting up from n.
func unusedID(plan state.Plan, prefix string, n int) string {
	for plan.Index(fmt.Sprint(prefix, n)) >= 0 {
		n++
	}
	return fmt.Sprint(prefix, n)
}
