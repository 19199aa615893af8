package controller

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/state"
)

// Text renders the result for a model that called orbit_controller.
func (r Result) Text() string {
	var out strings.Builder
	fmt.Fprintf(&out, "orbit %s: ok=%t phase=%s status=%s\n", r.Action, r.OK, cmp.Or(r.Phase, "-"), cmp.Or(r.Status, "-"))
	field := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&out, "%s: %s\n", name, strings.ReplaceAll(value, "\n", "\n  "))
		}
	}
	field("run_id", r.RunID)
	field("message", r.Message)
	s := r.Data
	if s == nil {
		return out.String()
	}
	field("loop", fmt.Sprintf(`{"used":%d,"max":%d}`, s.Loop.Used, s.Loop.Max))
	if len(s.Plan.Steps) > 0 {
		field("plan", s.Plan.Summary+"\n"+DescribePlan(s))
		var steps []string
		for _, step := range s.Plan.Steps {
			steps = append(steps, step.ID+" "+string(step.Status))
		}
		field("steps", strings.Join(steps, ", "))
	}
	for _, check := range r.Checks {
		if check.Passed {
			field("check passed", check.Command)
		} else {
			field("check FAILED", fmt.Sprintf("%s (exit code %d)\n%s", check.Command, check.ExitCode, strings.TrimSpace(text.Tail(check.Output, 600))))
		}
	}
	field("changed_files", text.Head(strings.Join(s.ChangedFiles, ", "), 4000))
	field("changed_tests", text.Head(strings.Join(s.ChangedTests, ", "), 2000))
	for _, replaced := range s.ReplacedChecks {
		field("replaced check", replaced.Command)
	}
	for _, warning := range r.Warnings {
		field("warning", warning)
	}
	if r.FinalOutput != nil {
		field("verified", map[bool]string{true: "yes, by the checks", false: "NO: no check proved this result; tell the user so"}[r.Verified])
		field("answer from "+s.Routes.Commander.String(), r.FinalOutput.Text)
	}
	field("next", r.nextCall())
	return out.String()
}

// nextCall is Next in the terms of orbit_controller.
func (r Result) nextCall() string {
	switch pause := r.Data.Pause; {
	case r.Phase == state.Exhausted:
		return `ask the user; with their consent, call action "resume" with a higher approved_loop_count`
	case r.Phase.Closed():
		return ""
	case r.Phase.Running() && r.DriverAlive:
		return `the run goes on by itself; call action "status" with wait_seconds 45 until it ends, and leave its files alone`
	case r.Phase.Running():
		return `nothing is driving the run; call action "resume"`
	case pause != nil && pause.Kind == state.Approval:
		return `show the user the plan; call action "resume" to approve it, or with their changes as goal`
	case pause != nil && pause.Kind == state.Obstacle:
		return `tell the user the message; once it is mended, call action "resume"`
	}
	return `put the message to the user; then call action "resume" with their reply as goal`
}

// Text renders the report, a line for each check.
func (r Report) Text() string {
	var out strings.Builder
	fmt.Fprintf(&out, "orbit doctor: status=%s\n", r.Status)
	for _, check := range r.Checks {
		fmt.Fprintf(&out, "%s %s: %s\n", check.Status, check.Name, check.Detail)
	}
	return out.String()
}
