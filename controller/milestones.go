package controller

import (
	"fmt"
	"slices"
	"strings"

	"github.com/orbit/orbit/state"
)

// milestones words the difference between two states. Before the first, there is none.
func milestones(before, after *state.State) []Event {
	var events []Event
	say := func(failed bool, detail, format string, args ...any) {
		events = append(events, Event{Kind: EventProgress, Title: fmt.Sprintf(format, args...), Text: detail, Failed: failed})
	}
	if before == nil {
		before = new(state.State)
	}
	if after.Phase == state.Planning && before.Phase != state.Planning {
		say(false, "", "Planning")
	}
	if before.Phase == state.Planning && after.Phase != state.Planning && len(after.Plan.Steps) > 0 && after.Phase != state.Stopped {
		say(false, DescribePlan(after), "Plan: %s", after.Plan.Summary)
	}
	for _, result := range after.CheckResults {
		if !result.Stale && !slices.Contains(before.CheckResults, result) {
			events = append(events, Event{Kind: EventCheck, Title: result.Command, Text: result.Output, Failed: !result.Passed})
		}
	}
	if m := after.MoAStep; m != nil && (before.MoAStep == nil || before.MoAStep.Phase != m.Phase || before.MoAStep.StepID != m.StepID) {
		switch m.Phase {
		case state.Fanout:
			say(false, "", "Asking the candidates")
		case state.Judging:
			say(false, describeCandidates(m), "%d usable proposals go to the Judge", m.SuccessfulCandidates)
		case state.Selected:
			say(false, "", "Candidate %d wins (%s)", m.WinningCandidate, m.WinnerModel)
		case state.MoAFailed:
			say(true, m.LastError, "No candidate was promoted")
		}
	}
	if e := after.Evidence; e != nil && before.Evidence == nil && len(e.PutBack) > 0 {
		say(true, strings.Join(e.PutBack, "\n"), "Put back what the step was not allowed to change")
	}
	if step := after.Current(); step != nil && after.Phase == state.Recovering && before.Phase != state.Recovering {
		say(true, "", "The Watchdog is looking at step %s", step.ID)
	}
	if left := before.Current(); left != nil {
		said := len(events)
		switch i := after.Plan.Index(left.ID); {
		case i >= 0 && after.Plan.Steps[i].Status == state.Passed:
			say(false, "", "Step %s passed", left.ID)
		case i >= 0 && after.Plan.Steps[i].Status == state.NeedsCorrection:
			say(true, "", "Step %s needs a correction", left.ID)
		}
		if len(events) > said {
			events[said].Step = left.ID // the state has already moved on to the next
		}
	}
	switch step := after.Current(); {
	case step != nil && after.CurrentStep != nil && (before.CurrentStep == nil || *before.CurrentStep != *after.CurrentStep):
		say(false, "", "Step %s: %s", step.ID, step.Goal)
	case step == nil && after.Phase == state.Executing && (before.Current() != nil || before.Phase != state.Executing):
		say(false, "", "Final review")
	}
	return events
}

// DescribePlan lists the steps with their capabilities and checks. Where one
// runs over several lines they are marked, so that none passes for another step.
func DescribePlan(s *state.State) string {
	var lines []string
	for _, step := range s.Plan.Steps {
		powers := slices.Clone(step.Capabilities)
		if step.EditsTests {
			powers = append(powers, "edits tests")
		}
		if step.Mixed() {
			powers = append(powers, "MoA")
		}
		if len(powers) == 0 {
			powers = []string{"reads only"}
		}
		lines = append(lines, fmt.Sprintf("%s %s (%s)", step.ID, step.Goal, strings.Join(powers, ", ")))
		for _, check := range step.Checks {
			lines = append(lines, "   check: "+check)
		}
	}
	for _, check := range slices.Concat(s.UserChecks, s.Plan.Checks) {
		lines = append(lines, "final check: "+check)
	}
	for i, line := range lines {
		lines[i] = strings.ReplaceAll(line, "\n", "\n      | ")
	}
	return strings.Join(lines, "\n")
}

// describeCandidates lists a MoA step's candidates with their trials, a line each.
func describeCandidates(m *state.MoAStep) string {
	var lines []string
	for _, c := range m.Candidates {
		verdict := "not tried"
		switch failed := slices.IndexFunc(c.Checks, func(r state.CheckResult) bool { return !r.Passed }); {
		case !c.OK:
			verdict = "unusable: " + c.Error
		case failed >= 0:
			verdict = "failed " + c.Checks[failed].Command
		case len(c.Checks) > 0:
			verdict = "passed its trial"
		}
		lines = append(lines, fmt.Sprintf("%d %s/%s: %s", c.Index, c.Provider, c.Model, verdict))
	}
	return strings.Join(lines, "\n")
}
