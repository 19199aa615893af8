package supervisor

import (
	"context"
	"errors"
	"slices"

	"github.com/orbit/orbit/internal/workspace"
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/roles"
	"github.com/orbit/orbit/state"
)

func (d *driver) plan(ctx context.Context) error {
	planned, err := command(ctx, d, "plan", roles.AskPlan)
	if err != nil {
		return err
	}
	return d.commit(ctx, Planned(planned))
}

func (d *driver) reviewStep(ctx context.Context) error {
	if err := d.check(ctx); err != nil {
		return err
	}
	review, err := command(ctx, d, "step_review", roles.AskStepReview)
	if err != nil {
		return err
	}
	return d.commit(ctx, StepReviewed(review))
}

func (d *driver) reviewRun(ctx context.Context) error {
	if err := d.check(ctx); err != nil {
		return err
	}
	review, err := command(ctx, d, "final_review", roles.AskFinalReview)
	if err != nil {
		return err
	}
	replaced := len(review.Checks) > 0 && !slices.Equal(review.Checks, d.state.Plan.Checks)
	if replaced {
		Apply(d.state, ChecksReplaced(review.Checks))
	}
	event := RunReviewed{Review: review}
	if review.Decision == roles.Succeed && (replaced || len(d.state.Failing()) == 0) {
		// The tree may have changed during the review. If not, this costs no rerun.
		if err = d.check(ctx); err == nil {
			event.Tree, err = d.treeForStepChecks(ctx)
		}
	}
	if err != nil {
		return err
	}
	return d.commit(ctx, event)
}

// check runs the due checks, and saves their results if they are news.
func (d *driver) check(ctx context.Context) error {
	due := d.state.DueChecks()
	if len(due) == 0 {
		return nil
	}
	var args workspace.CheckArgs
	if step := d.state.Current(); step != nil {
		args.Step = step.ID
	}
	// The user's go last, so that no check of a model's can change the tree after them.
	models := max(0, slices.IndexFunc(due, func(check state.Check) bool { return check.Source != state.FromUser }))
	order := slices.Concat(due[models:], due[:models])
	for _, check := range order {
		args.Checks = append(args.Checks, workspace.CheckSpec{Command: check.Command, Network: d.state.Online(check)})
	}
	report, err := workspace.Check(ctx, d.stream, args)
	if err != nil {
		return err
	}
	if len(report.Results) != len(due) {
		return errors.New("the workspace did not run every check")
	}
	tree, err := d.treeForStepChecks(ctx)
	if err != nil {
		return err
	}
	var results Checked
	for _, check := range due {
		r := report.Results[slices.Index(order, check)]
		results = append(results, state.CheckResult{Check: check, ExitCode: r.ExitCode, Passed: r.Passed, Output: r.Output, Tree: tree})
	}
	if slices.Equal(results, d.state.DueResults()) {
		return nil
	}
	return d.commit(ctx, Changed(report.Run), results)
}

// treeForStepChecks identifies the tree, in a run that only its steps' checks
// can verify.
func (d *driver) treeForStepChecks(ctx context.Context) (string, error) {
	if len(d.state.UserChecks)+len(d.state.Plan.Checks) > 0 || d.state.Current() == nil && len(d.state.CheckResults) == 0 {
		return "", nil
	}
	return workspace.Tree(ctx, d.stream)
}

func (d *driver) challenge(ctx context.Context) error {
	question, err := roles.AskChallenge(ctx, d.decision(roles.Watchdog, "challenge"), d.run())
	if err != nil {
		return err
	}
	return d.commit(ctx, Challenged(question))
}

func (d *driver) reconsider(ctx context.Context) error {
	strategy, err := command(ctx, d, "strategy", roles.AskStrategy)
	if err != nil {
		return err
	}
	return d.commit(ctx, Reconsidered(strategy))
}

func (d *driver) diagnose(ctx context.Context) error {
	verdict, err := optional(roles.AskDiagnosis(ctx, d.decision(roles.Watchdog, "diagnosis"), d.run()))
	if err != nil {
		return err
	}
	return d.commit(ctx, Diagnosed(verdict))
}

func (d *driver) ruleOnGuard(ctx context.Context) error {
	verdict, err := optional(roles.AskGuardRuling(ctx, d.decision(roles.Watchdog, "guard_ruling"), d.run()))
	if err != nil {
		return err
	}
	return d.commit(ctx, Ruled(verdict))
}

// optional turns a Watchdog's failure into an empty verdict, since the rules
// can do without one, unless the whole drive has to end.
func optional(verdict roles.Verdict, err error) (roles.Verdict, error) {
	failure, ok := errors.AsType[*roles.Failure](err)
	if !ok || slices.Contains([]string{CodeAborted, CodeStopped, roles.CodeSpendLimit, roles.CodeQuota, roles.CodeAuth, kernel.CodeCancelled}, failure.Code) {
		return verdict, err
	}
	return roles.Verdict{}, nil
}
