package supervisor

import (
	"context"
	"fmt"

	"github.com/orbit/orbit/internal/workspace"
	"github.com/orbit/orbit/moa"
	"github.com/orbit/orbit/roles"
	"github.com/orbit/orbit/state"
)

const (
	shownActions = 40
	shownFiles   = 200
)

// begun names the attempt for which the workspace is open in this drive.
type begun struct{ step, child string }

// begin opens the workspace for the current attempt, closing an earlier one.
func (d *driver) begin(ctx context.Context) error {
	step := d.state.Current()
	if d.begun.child == d.state.Child.ID {
		return nil
	}
	if d.begun.step != "" {
		if _, err := d.finish(ctx); err != nil {
			return err
		}
	}
	_, err := workspace.Begin(ctx, d.stream, workspace.BeginArgs{Step: step.ID, Changes: step.Changes(), EditsTests: step.EditsTests, Network: step.Online()})
	if err == nil {
		d.begun = begun{step.ID, d.state.Child.ID}
	}
	return err
}

func (d *driver) finish(ctx context.Context) (workspace.Changes, error) {
	changes, err := workspace.Finish(ctx, d.stream, workspace.FinishArgs{Step: d.begun.step})
	if err == nil {
		d.begun, d.executor = begun{}, nil
	}
	return changes, err
}

func (d *driver) mix(ctx context.Context) error {
	if err := d.begin(ctx); err != nil {
		return err
	}
	step, err := moa.Advance(ctx, moa.Job{Run: d.run(), Gateway: d.gateway, Stream: d.stream, StallMs: d.StallMs})
	if err == nil && step.Phase == state.MoAFailed {
		_, err = d.finish(ctx)
	}
	if err != nil {
		return err
	}
	return d.commit(ctx, Mixed(step))
}

func (d *driver) execute(ctx context.Context) (err error) {
	if err := d.begin(ctx); err != nil {
		return err
	}
	if d.executor == nil {
		if d.executor, err = roles.OpenExecutor(d.gateway.Stream(d.state.Child.ID), d.run(), d.StallMs); err != nil {
			return err
		}
	}
	outcome, err := d.executor.Run(ctx, d.state.Child.Messages...)
	if err != nil {
		return err
	}
	actions := latest(d.executor.Actions)
	Apply(d.state, Worked{Notes: d.executor.Notes, Actions: actions})
	switch outcome.Kind {
	case roles.Halted:
		return outcome.Err()
	case roles.Blocked:
		return d.commit(ctx, Blocked{Code: outcome.Failure.Code, Reason: outcome.Failure.Message})
	case roles.Interrupted:
		return d.commit(ctx, Interrupted{Reason: interruption(outcome)})
	}
	changes, err := d.finish(ctx)
	if err != nil {
		return err
	}
	return d.commit(ctx, Changed(changes.Run), Executed{
		Report: outcome.Answer, Actions: actions, Files: some(changes.Files), Diff: changes.Diff,
		PutBack: some(changes.PutBack), NotCovered: some(changes.NotCovered),
	})
}

func interruption(outcome roles.Outcome) string {
	code := map[string]string{
		roles.CodeStalled: codeExecutorTimeout, roles.CodeRepeating: "EXECUTOR_REPEATING",
		roles.CodeNoReply: "EXECUTOR_NO_TURN", roles.CodeBadRequest: "EXECUTOR_ERROR",
	}
	return code[outcome.Failure.Code] + ": " + outcome.Failure.Message
}

func latest(actions []roles.Action) []string {
	var lines []string
	skipped := max(0, len(actions)-shownActions)
	if skipped > 0 {
		lines = append(lines, fmt.Sprintf("(%d earlier calls)", skipped))
	}
	for _, action := range actions[skipped:] {
		lines = append(lines, action.String())
	}
	return lines
}

func some(files []string) []string {
	if len(files) <= shownFiles {
		return files
	}
	return append(files[:shownFiles:shownFiles], fmt.Sprintf("(%d more)", len(files)-shownFiles))
}
