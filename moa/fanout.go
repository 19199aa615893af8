package moa

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/internal/workspace"
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/roles"
	"github.com/orbit/orbit/state"
)

const (
	quorum  = 2
	maxDiff = 12_000
)

// An entry is a candidate at work. Only its own goroutine touches it.
type entry struct {
	state.Candidate
	session *roles.Session
	// desk takes the candidate's workspace calls, which each drive makes anew.
	desk    *kernel.Stream
	failure *roles.Failure
}

func (j Job) fanOut(ctx context.Context, step *state.MoAStep) error {
	seen, round, err := j.look(ctx)
	if err != nil {
		return err
	}
	task := prompts.Render("prompts/propose.md", map[string]any{"Run": j.Run, "Excerpts": seen})
	var entries []*entry
	for i, route := range j.MoAPolicy.Candidates {
		e := j.enter(state.Candidate{Index: i + 1, Provider: route.Provider, Model: route.Model, OK: true})
		name := fmt.Sprintf("%s/%s/%d", roles.Candidate, round, e.Index)
		if e.session, err = j.open(name, roles.Candidate, route, task, func(string) *roles.Rejection { return nil }); err != nil {
			return err
		}
		entries = append(entries, e)
	}

	err = each(entries, func(e *entry) error { return e.propose(ctx, step.StepID, seen) })
	if first := usable(entries); err == nil && j.MoAPolicy.PeerCritique && len(first) >= quorum {
		err = each(entries, func(e *entry) error {
			peers := slices.DeleteFunc(slices.Clone(first), func(c state.Candidate) bool { return c.Index == e.Index })
			return e.propose(ctx, step.StepID, seen, prompts.Render("prompts/critique.md", peers))
		})
	}
	if err != nil {
		return err
	}
	return j.tryAll(ctx, step, entries)
}

// takeOver tries the proposals that an adopted run left for its Judge. If too
// few of them are left, the candidates are asked anew.
func (j Job) takeOver(ctx context.Context, step *state.MoAStep) error {
	var entries []*entry
	for i, candidate := range step.Candidates[:min(len(step.Candidates), len(j.MoAPolicy.Candidates))] {
		candidate.Index, candidate.Checks = i+1, nil
		entries = append(entries, j.enter(candidate))
	}
	err := each(entries, func(e *entry) error {
		return e.accept(workspace.AdoptProposal(ctx, e.desk, workspace.CandidateArgs{Step: step.StepID, Candidate: e.Index}))
	})
	if err != nil {
		return err
	}
	if len(usable(entries)) < quorum {
		return j.fanOut(ctx, step)
	}
	return j.tryAll(ctx, step, entries)
}

func (j Job) enter(candidate state.Candidate) *entry {
	return &entry{Candidate: candidate, desk: j.Gateway.Stream(fmt.Sprintf("%s/%s/%d", j.Stream.Name(), j.Current().ID, candidate.Index))}
}

func (j Job) tryAll(ctx context.Context, step *state.MoAStep, entries []*entry) error {
	if len(usable(entries)) >= quorum && len(j.Current().Checks) > 0 {
		if err := each(entries, func(e *entry) error { return j.try(ctx, e) }); err != nil {
			return err
		}
	}
	return conclude(step, entries)
}

// each works on the candidates that are still in the running, in parallel.
func each(entries []*entry, work func(*entry) error) error {
	var group sync.WaitGroup
	errs := make([]error, len(entries))
	for i, e := range entries {
		if e.OK {
			group.Go(func() { errs[i] = work(e) })
		}
	}
	group.Wait()
	// The gateway's own errors outrank recorded ones, since nothing can follow them.
	for _, err := range errs {
		_, failure := errors.AsType[*roles.Failure](err)
		if _, recorded := errors.AsType[*kernel.Error](err); err != nil && !failure && !recorded {
			return err
		}
	}
	return errors.Join(errs...)
}

func usable(entries []*entry) []state.Candidate {
	var candidates []state.Candidate
	for _, e := range entries {
		if e.OK {
			candidates = append(candidates, e.Candidate)
		}
	}
	return candidates
}

// propose gets the candidate's answer and has the workspace validate and keep it.
func (e *entry) propose(ctx context.Context, step string, seen view, messages ...string) error {
	outcome, err := e.session.Run(ctx, messages...)
	if err != nil {
		return err
	}
	if e.Usage = new(e.session.Spent); errors.As(outcome.Err(), &e.failure) {
		if !e.failure.Spoilt && !strings.HasPrefix(e.failure.Code, "ORBIT_PROVIDER_") && e.failure.Code != roles.CodeContextOverflow {
			return e.failure // not this candidate's trouble, but the run's
		}
		e.withdraw(codeModel + ": " + strings.TrimPrefix(e.failure.Error(), codeModel+": "))
		return nil
	}
	e.Summary = text.Head(outcome.Answer, 2000)
	changes, err := parse(outcome.Answer)
	if err == nil {
		err = seen.fit(changes)
	}
	if err != nil {
		e.withdraw(err.Error())
		return nil
	}
	return e.accept(workspace.Propose(ctx, e.desk, workspace.ProposeArgs{Step: step, Candidate: e.Index, Changes: changes}))
}

func (e *entry) accept(proposal workspace.Proposal, err error) error {
	if e.Files, e.Diff = proposal.Files, text.Head(proposal.Diff, maxDiff); proposal.Refusal != "" {
		e.withdraw(proposal.Refusal)
	}
	return err
}

func (e *entry) failedWith(codes ...string) bool {
	return e.failure != nil && slices.Contains(codes, e.failure.Code)
}

func (e *entry) withdraw(why string) {
	e.OK, e.Error, e.Files, e.Diff = false, text.Head(why, 500), []string{}, ""
	if e.Summary == "" {
		e.Summary = e.Error
	}
}

func (j Job) try(ctx context.Context, e *entry) error {
	args := workspace.TrialArgs{Step: j.Current().ID, Candidate: e.Index}
	for _, check := range j.DueChecks() {
		args.Checks = append(args.Checks, workspace.CheckSpec{Command: check.Command, Network: j.Online(check)})
	}
	results, err := workspace.Trial(ctx, e.desk, args)
	for _, r := range results {
		check := state.Check{Command: r.Command, Source: state.FromStep}
		e.Checks = append(e.Checks, state.CheckResult{Check: check, ExitCode: r.ExitCode, Passed: r.Passed, Output: text.Tail(r.Output, 1500)})
	}
	return err
}

func conclude(step *state.MoAStep, entries []*entry) error {
	*step = state.MoAStep{StepID: step.StepID, Phase: state.Judging, SuccessfulCandidates: len(usable(entries))}
	outage := !slices.ContainsFunc(entries, func(e *entry) bool { return !e.failedWith(roles.CodeProvider) })
	var reasons []string
	for _, e := range entries {
		if step.Candidates = append(step.Candidates, e.Candidate); e.OK {
			continue
		}
		// What the user or time can mend is not worth a loop.
		if step.SuccessfulCandidates < quorum && (e.failedWith(roles.CodeQuota, roles.CodeAuth, roles.CodeRateLimit) || outage) {
			return e.failure
		}
		step.FailedCandidates++
		reasons = append(reasons, fmt.Sprintf("candidate %d: %s", e.Index, e.Error))
	}
	if total(step); step.SuccessfulCandidates < quorum {
		fail(step, codeQuorum, "%d usable proposals, and %d are needed; %s", step.SuccessfulCandidates, quorum, strings.Join(reasons, "; "))
	}
	return nil
}
