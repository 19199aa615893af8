package roles

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/state"
)

// The Commander's decisions.
const (
	Pass      = "PASS_CURRENT_STEP"
	Correct   = "CORRECT_CURRENT_STEP"
	Succeed   = "SUCCESS"
	Append    = "APPEND"
	Keep      = "KEEP_APPROACH"
	Replace   = "REPLACE_CURRENT_STEP"
	NeedsUser = "NEEDS_USER"
)

// CodeReviewIncomplete rejects a review that asks for work without saying what.
const CodeReviewIncomplete = "COMMANDER_EVALUATION_OUTPUT_INVALID"

// A Review is the Commander's verdict on a step, or on the whole run.
type Review struct {
	Decision, Reason string
	Summary          string       // the answer for the user, in a final review
	Next             []state.Step // the correction, or the steps to append
	Checks           []string     // in a final review, replace the plan's
}

// nextStep is how a review names a single step.
type nextStep struct {
	Goal          string       `json:"next_step_goal"`
	Capabilities  list[string] `json:"next_step_capabilities"`
	ExecutionMode string       `json:"next_step_execution_mode"`
	Checks        list[string] `json:"next_step_checks"`
	EditsTests    *bool        `json:"next_step_edits_tests"`
}

// over fills in what the Commander left out from another step.
func (n nextStep) over(step state.Step) draft {
	d := draft{
		Goal: n.Goal, Capabilities: step.Capabilities, ExecutionMode: cmp.Or(n.ExecutionMode, step.ExecutionMode),
		Checks: step.Checks, EditsTests: *cmp.Or(n.EditsTests, &step.EditsTests), Files: step.Files,
	}
	if n.Capabilities != nil {
		d.Capabilities = n.Capabilities
	}
	if len(commands(n.Checks)) > 0 {
		d.Checks = n.Checks
	}
	return d
}

// AskStepReview asks the Commander whether the current step is done.
func AskStepReview(ctx context.Context, stream *kernel.Stream, run Run) (Review, error) {
	const invalid = "COMMANDER_EVALUATION_DECISION_INVALID_FOR_MODE"
	type answer struct {
		Decision, Reason string
		nextStep
	}
	decisions := []string{Pass, Correct, NeedsUser}
	schema := object{
		{"reason?", aString}, {"decision", choice(decisions...)}, {"next_step_goal?", aString},
		{"next_step_capabilities?", run.capabilitySchema()}, {"next_step_checks?", listOf(aString)}, {"next_step_edits_tests?", aBoolean},
	}
	if run.MoAPolicy != nil {
		schema = append(schema, property{"next_step_execution_mode?", choice("SINGLE", state.MoA)})
	}
	var review Review
	_, err := ask(ctx, stream, run, question{role: Commander, name: "step_review", mode: "STEP_EVALUATE", invalid: invalid, schema: schema, data: run},
		func(a *answer) *Rejection {
			rejection := oneOf(&a.Decision, invalid, decisions...)
			if review = (Review{Decision: a.Decision, Reason: strings.TrimSpace(a.Reason)}); rejection != nil || a.Decision != Correct {
				return rejection
			}
			if blank(a.Goal) {
				return reject(CodeReviewIncomplete, "%s needs next_step_goal: what the Executor must do now.", Correct)
			}
			review.Next = run.steps(a.over(*run.Current()))
			return run.checkSteps(CodeReviewIncomplete, review.Next...)
		})
	return review, err
}

// AskFinalReview asks the Commander whether the goal is met.
func AskFinalReview(ctx context.Context, stream *kernel.Stream, run Run) (Review, error) {
	const invalid = "COMMANDER_FINAL_DECISION_INVALID"
	type answer struct {
		Decision, Reason, Summary string
		Steps                     list[draft] `json:"next_steps"`
		Checks                    list[string]
		nextStep
	}
	decisions := []string{Succeed, Append, NeedsUser}
	schema := object{
		{"reason?", aString}, {"decision", choice(decisions...)}, {"summary?", aString},
		{"next_steps?", listOf(run.draftSchema())}, {"checks?", listOf(aString)},
	}
	var review Review
	_, err := ask(ctx, stream, run, question{role: Commander, name: "final_review", mode: "FINAL_EVALUATE", invalid: invalid, schema: schema, data: run},
		func(a *answer) *Rejection {
			rejection := oneOf(&a.Decision, invalid, decisions...)
			review = Review{Decision: a.Decision, Reason: strings.TrimSpace(a.Reason), Summary: strings.TrimSpace(a.Summary), Checks: commands(a.Checks)}
			if len(review.Checks) > maxChecks {
				return reject(invalid, "Give at most %d checks.", maxChecks)
			}
			if rejection != nil || a.Decision != Append {
				return rejection
			}
			drafts := slices.DeleteFunc(a.Steps, func(d draft) bool { return blank(d.Goal) })
			if len(drafts) == 0 && blank(a.Goal) {
				return reject(CodeReviewIncomplete, "%s needs next_steps, each with a goal.", Append)
			} else if len(drafts) == 0 {
				drafts = append(drafts, a.over(state.Step{}))
			}
			review.Next = run.steps(drafts...)
			return run.checkSteps(CodeReviewIncomplete, review.Next...)
		})
	return review, err
}

// A Strategy is the Commander's answer to the Watchdog's challenge.
type Strategy struct {
	Decision, Reason string
	ReplacementGoal  string `json:"replacement_goal"`
}

// AskStrategy asks the Commander whether to persist with a failing approach.
func AskStrategy(ctx context.Context, stream *kernel.Stream, run Run) (Strategy, error) {
	const invalid = "COMMANDER_STRATEGY_OUTPUT_INVALID"
	decisions := []string{Keep, Replace, NeedsUser}
	schema := object{{"reason?", aString}, {"decision", choice(decisions...)}, {"replacement_goal?", aString}}
	return ask(ctx, stream, run, question{role: Commander, name: "strategy", mode: "STRATEGY_RECONSIDER", invalid: invalid, schema: schema, data: run},
		func(a *Strategy) *Rejection {
			rejection := oneOf(&a.Decision, "COMMANDER_STRATEGY_DECISION_INVALID", decisions...)
			if a.Decision == Replace && blank(a.ReplacementGoal) {
				return reject(invalid, "%s needs replacement_goal.", Replace)
			}
			return rejection
		})
}
