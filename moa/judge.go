package moa

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/roles"
	"github.com/orbit/orbit/state"
)

var winnerLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)WINNER_CANDIDATE_INDEX[*_\s]*[:：][*_\s\x60\[#]*(?:candidate[\s#]*)?(\d+)`)
})

func (j Job) judge(ctx context.Context, step *state.MoAStep) error {
	contenders := slices.DeleteFunc(slices.Clone(step.Candidates), func(c state.Candidate) bool { return !c.OK })
	eligible := canWin(contenders)
	task := prompts.Render("prompts/pick.md", map[string]any{"Step": j.Current(), "Candidates": contenders, "Eligible": eligible})
	session, err := j.open(roles.Judge+"/"+step.StepID+j.replied(), roles.Judge, j.MoAPolicy.Judge, task, func(answer string) *roles.Rejection {
		if slices.Contains(eligible, pick(answer)) {
			return nil
		}
		return &roles.Rejection{Code: codeJudge, Reason: fmt.Sprintf("End with the line WINNER_CANDIDATE_INDEX: N, where N is one of %v.", eligible)}
	})
	if err != nil {
		return err
	}
	outcome, err := session.Run(ctx)
	if err != nil {
		return err
	}
	step.JudgeUsage = &session.Spent
	total(step)
	switch failure := outcome.Failure; {
	case outcome.Kind == roles.Done:
		step.Phase, step.JudgeSummary, step.WinningCandidate = state.Selected, text.Tail(outcome.Answer, 8000), pick(outcome.Answer)
		winner := step.Candidates[step.WinningCandidate-1]
		step.WinnerModel = winner.Provider + "/" + winner.Model
	case failure.Code == codeJudge:
		fail(step, codeJudge, "%s", failure.Message)
	case outcome.Kind == roles.Halted && failure.Code != roles.CodeModeration && failure.Code != roles.CodeContextOverflow:
		return outcome.Err()
	default: // another drive would put the same question, and fare no better
		fail(step, codeModel, "the Judge: %v", failure)
	}
	return nil
}

// canWin lists those that passed their trial or, if none did, all of them.
func canWin(contenders []state.Candidate) []int {
	var all, passed []int
	for _, candidate := range contenders {
		all = append(all, candidate.Index)
		if !slices.ContainsFunc(candidate.Checks, func(r state.CheckResult) bool { return !r.Passed }) {
			passed = append(passed, candidate.Index)
		}
	}
	if len(passed) == 0 {
		return all
	}
	return passed
}

// pick returns the number on the last winner line, or 0.
func pick(answer string) int {
	lines := winnerLine().FindAllStringSubmatch(answer, -1)
	if len(lines) == 0 {
		return 0
	}
	index, _ := strconv.Atoi(lines[len(lines)-1][1])
	return index
}
