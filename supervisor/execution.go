package supervisor

import (
	"cmp"
	"slices"
	"strings"

	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/roles"
	"github.com/orbit/orbit/state"
)

// Bounds of a StepResult in schema 3.
const (
	maxStepResults = 10
	maxSummary     = 2000
	maxResultFiles = 50
	maxEvidence    = 8000
)

// Planned is the Commander's answer in PLAN.
type Planned roles.Planned

func (e Planned) apply(s *state.State) {
	if s.Decisions++; e.Question != "" {
		pause(s, state.Question, state.Planning, e.Question)
		return
	}
	s.Plan = e.Plan
	s.Plan.Summary = text.Head(s.Plan.Summary, 1000)
	if s.LoopBudgetMode == state.AutomaticBudget {
		s.Loop.Max = max(defaultLoops, len(s.Plan.Steps)+2)
	}
	if move(s, "planned"); s.ApprovePlan {
		pause(s, state.Approval, state.Executing, CodeApproval+": the plan awaits your approval")
	}
}

// Executed is a step that has run to its end. It costs one loop.
type Executed state.Evidence

func (e Executed) apply(s *state.State) {
	s.Loop.Used++
	s.InterruptionRetries, s.LastError = 0, nil
	submit(s, state.Evidence(e))
}

// BrowserMissing is a step that needs a browser where there is none. That is
// free, unless the Commander knew and still appended the step: nothing but the
// budget bounds appending.
type BrowserMissing struct{}

func (BrowserMissing) apply(s *state.State) {
	if s.BrowserMissed && s.Commander.LastDecision == roles.Append && s.Current().Depth() == 0 {
		s.Loop.Used++
	}
	s.BrowserMissed = true
	complain(s, CodeNoBrowser+": there is no Chromium on this machine, so no step can have the browser")
	submit(s, state.Evidence{Problem: s.Problem()})
}

// Mixed is the next phase of a Mixture of Agents.
type Mixed state.MoAStep

func (e Mixed) apply(s *state.State) {
	if s.MoAStep = (*state.MoAStep)(&e); e.Phase == state.MoAFailed {
		Executed{Problem: e.LastError}.apply(s)
	}
}

// submit hands the current step over for review.
func submit(s *state.State, evidence state.Evidence) {
	evidence.Report = text.Head(evidence.Report, maxEvidence)
	result := state.StepResult{
		StepID: s.CurrentStep.ID, Attempt: s.CurrentStep.Attempt, Summary: text.Head(cmp.Or(evidence.Problem, evidence.Report), maxSummary),
		ChangedFiles: append([]string{}, evidence.Files[:min(len(evidence.Files), maxResultFiles)]...), TestSummary: []string{},
		Evidence: text.Tail(strings.Join(evidence.Actions, "\n"), maxEvidence),
	}
	s.StepResults = append(slices.DeleteFunc(s.StepResults, func(r state.StepResult) bool { return r.StepID == result.StepID }), result)
	s.StepResults = s.StepResults[max(0, len(s.StepResults)-maxStepResults):]
	s.Evidence, s.Commander.Summary = &evidence, result.Summary
	s.Child = &state.Child{ID: s.Child.ID, Status: state.ChildCompleted}
	outdateChecks(s)
	move(s, "executed")
}

// Worked keeps what the Executor has heard and done so far: its notes for every
// role, and its calls for the Watchdog and for any Executor that takes over.
type Worked struct {
	Notes   []roles.Note
	Actions []string
}

func (e Worked) apply(s *state.State) {
	if len(e.Actions) > 0 {
		s.Child.Earlier = e.Actions
	}
	for _, note := range e.Notes {
		s.AddNote(note.Text)
	}
}
