// Package moa carries out a step with a Mixture of Agents: several models
// propose a change, each proposal is tried in a private copy of the workspace,
// a Judge picks among those that did best, and the winner is promoted.
//
// Like the roles, it is pure: every effect is a call on a kernel stream.
package moa

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"slices"

	"github.com/orbit/orbit/internal/prompt"
	"github.com/orbit/orbit/internal/workspace"
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/roles"
	"github.com/orbit/orbit/state"
)

// Codes with which a MoA step fails.
const (
	codeQuorum    = "ORBIT_MOA_QUORUM_FAILED"
	codeJudge     = "ORBIT_MOA_JUDGE_INVALID"
	codeModel     = "ORBIT_MOA_MODEL_INTERRUPTED"
	codeNoWinner  = "ORBIT_MOA_WINNER_MISSING"
	codePromotion = "ORBIT_MOA_PROMOTION_FILE_INVALID"
)

//go:embed prompts
var promptFiles embed.FS

var prompts = prompt.NewSet(promptFiles)

// Prompts are the texts that candidates and the Judge are given, for a run's fingerprint.
func Prompts() fs.FS { return promptFiles }

// A Job is the current step of a run, which must have a MoA policy.
type Job struct {
	roles.Run
	Gateway *kernel.Gateway
	// Stream is the caller's own, and is new in each drive.
	Stream  *kernel.Stream
	StallMs int64 // bounds each model's answer
}

// Advance carries out the step's next phase and returns what the caller should
// save. A step that fails is a result. An error ends the drive, and the next
// one goes on from the conversations' records.
func Advance(ctx context.Context, job Job) (state.MoAStep, error) {
	id := job.Current().ID
	if job.MoAStep == nil || job.MoAStep.StepID != id {
		return state.MoAStep{StepID: id, Phase: state.Fanout, Candidates: []state.Candidate{}}, nil
	}
	step := *job.MoAStep
	var err error
	switch step.Phase {
	case state.MoAFailed:
	case state.Selected, state.Promoting:
		err = job.promote(ctx, &step)
	case state.Judging:
		if step.Adopted {
			err = job.takeOver(ctx, &step)
		} else {
			err = job.judge(ctx, &step)
		}
	default:
		err = job.fanOut(ctx, &step)
	}
	return step, err
}

func (j Job) promote(ctx context.Context, step *state.MoAStep) error {
	if !slices.ContainsFunc(step.Candidates, func(c state.Candidate) bool { return c.OK && c.Index == step.WinningCandidate }) {
		fail(step, codeNoWinner, "candidate %d has no proposal", step.WinningCandidate)
		return nil
	}
	winner := workspace.CandidateArgs{Step: step.StepID, Candidate: step.WinningCandidate}
	if step.Adopted {
		proposal, err := workspace.AdoptProposal(ctx, j.Stream, winner)
		if step.Adopted = false; proposal.Refusal != "" {
			fail(step, codeNoWinner, "%s", proposal.Refusal)
		}
		return err
	}
	promotion, err := workspace.Promote(ctx, j.Stream, winner)
	if err != nil {
		return err
	}
	if promotion.Refusal != "" {
		fail(step, codePromotion, "%s", promotion.Refusal)
		return nil
	}
	step.Phase, step.PromotionReceipt = state.Promoted, &state.Receipt{PromotedAt: promotion.At}
	for _, file := range promotion.Files {
		step.PromotionReceipt.Files = append(step.PromotionReceipt.Files, state.PromotedFile{Path: file.Path, CandidateSHA256: file.SHA256, PromotedSHA256: file.SHA256})
	}
	return nil
}

func fail(step *state.MoAStep, code, format string, args ...any) {
	step.Phase, step.LastError = state.MoAFailed, code+": "+fmt.Sprintf(format, args...)
}

// open starts or continues a conversation that has no tools.
func (j Job) open(stream, role string, route state.Route, task string, check func(string) *roles.Rejection) (*roles.Session, error) {
	return roles.Open(j.Gateway.Stream(stream), roles.Spec{
		StallMs: j.StallMs, Check: check, Missing: codeModel,
		Role: role, Route: route, System: prompts.Render("prompts/"+role+".md", nil), Prompt: j.Briefing() + "\n\n" + task,
	})
}

func total(step *state.MoAStep) {
	var sum state.Usage
	for _, candidate := range step.Candidates {
		if candidate.Usage != nil {
			sum = sum.Plus(*candidate.Usage)
		}
	}
	if step.JudgeUsage != nil {
		sum = sum.Plus(*step.JudgeUsage)
	}
	step.TotalUsage = &sum
}
