package roles

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/state"
)

const codePlanInvalid = "COMMANDER_PLAN_OUTPUT_INVALID"

// Planned is a plan, or a question that must be answered first.
type Planned struct {
	Plan     state.Plan
	Question string
}

type planAnswer struct {
	Summary         string       `json:"summary"`
	Steps           list[draft]  `json:"steps"`
	Checks          list[string] `json:"checks"`
	UncheckedReason string       `json:"unchecked_reason"`
	Question        string       `json:"question"`
}

// AskPlan asks the Commander for a plan. If the run has one, the user has
// turned it down.
func AskPlan(ctx context.Context, stream *kernel.Stream, run Run) (Planned, error) {
	fresh := *run.State
	fresh.Plan = state.Plan{}
	planning := run
	planning.State = &fresh

	var planned Planned
	_, err := ask(ctx, stream, run, question{
		role: Commander, name: "plan", mode: "PLAN", invalid: codePlanInvalid,
		data: struct {
			Run
			Declined state.Plan
		}{planning, run.Plan},
		schema: object{
			{"summary?", aString}, {"steps?", listOf(planning.draftSchema())}, {"checks?", listOf(aString)},
			{"unchecked_reason?", aString}, {"question?", aString},
		},
	}, func(answer *planAnswer) (rejection *Rejection) {
		planned, rejection = planning.admitPlan(answer)
		return rejection
	})
	return planned, err
}

func (r Run) admitPlan(answer *planAnswer) (Planned, *Rejection) {
	if len(answer.Steps) == 0 && !blank(answer.Question) {
		return Planned{Question: strings.TrimSpace(answer.Question)}, nil
	}
	plan := state.Plan{
		Summary: strings.TrimSpace(answer.Summary), Steps: r.steps(answer.Steps...),
		Checks: commands(answer.Checks), UncheckedReason: strings.TrimSpace(answer.UncheckedReason),
	}
	if n := len(plan.Steps); n < 1 || n > maxPlanSteps {
		return Planned{}, reject(codePlanInvalid, "A plan has 1 to %d steps, not %d.", maxPlanSteps, n)
	}
	checked, seen := len(r.UserChecks)+len(plan.Checks) > 0, map[string]bool{}
	for i := range plan.Steps {
		step := &plan.Steps[i]
		if !state.ValidStepID(step.ID) || step.Base() != step.ID {
			step.ID = fmt.Sprint("P", i)
		}
		if seen[step.ID] {
			return Planned{}, reject(codePlanInvalid, "Two steps have the id %s. Leave the ids out.", step.ID)
		}
		checked, seen[step.ID] = checked || len(step.Checks) > 0, true
	}
	switch {
	case len(plan.Checks) > maxChecks:
		return Planned{}, reject(codePlanInvalid, "A plan has at most %d checks.", maxChecks)
	case !checked && plan.UncheckedReason == "" && slices.ContainsFunc(plan.Steps, state.Step.Changes):
		return Planned{}, reject(codePlanInvalid, "The plan can change files, but nothing checks it. Give checks: shell commands "+
			"that fail now and pass once the goal is met. If no command can tell, say why in unchecked_reason.")
	}
	return Planned{Plan: plan}, r.checkSteps(codePlanInvalid, plan.Steps...)
}
