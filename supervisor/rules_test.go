package supervisor

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/orbit/orbit/internal/property"
	"github.com/orbit/orbit/roles"
	"github.com/orbit/orbit/state"
)

// A world plays every model, check, provider and user against the rules.
type world struct {
	*rapid.T
	state *state.State
	// passing holds the checks that have passed since the last execution. It is
	// kept apart from the state, so that the rules cannot vouch for themselves.
	passing    map[string]bool
	executions int
}

func pick[T any](t *rapid.T, options ...T) T { return rapid.SampledFrom(options).Draw(t, "") }

func checks(t *rapid.T) []string {
	return pick(t, nil, []string{"a"}, []string{"a", "b"}, []string{"c"})
}

func (w *world) apply(event Event) {
	Apply(w.state, event)
	w.state = saved(w, w.state)
}

func (w *world) steps(most int) (steps []state.Step) {
	for i := range rapid.IntRange(1, most).Draw(w.T, "steps") {
		step := state.Step{ID: fmt.Sprint("P", i), Goal: "work", Status: state.Pending, Checks: checks(w.T)}
		if i == 0 && w.state.MoAAllowance() > 0 {
			step.ExecutionMode = pick(w.T, "", state.MoA)
		}
		steps = append(steps, step)
	}
	return steps
}

func (w *world) check() {
	var results Checked
	for _, check := range w.state.DueChecks() {
		w.passing[check.Command] = pick(w.T, true, true, false)
		results = append(results, result(check, w.passing[check.Command], "tree"))
	}
	w.apply(results)
}

// outcome performs the next action, which ends in any way that it can.
func (w *world) outcome() Event {
	s := w.state
	switch action := Next(s); action {
	case Plan:
		return pick(w.T, Planned{Plan: state.Plan{Steps: w.steps(5), Checks: checks(w.T)}}, Planned{Question: "which?"})
	case Mix:
		next := state.Fanout
		if s.MoAStep != nil && s.MoAStep.StepID == s.Current().ID {
			next = pick(w.T, state.Promoted, state.MoAFailed)
		}
		return Mixed{StepID: s.Current().ID, Phase: next}
	case Execute:
		clear(w.passing)
		w.apply(Worked{Actions: []string{"bash"}})
		event := pick[Event](w.T, Executed{}, Executed{}, Executed{}, BrowserMissing{}, Interrupted{Reason: "stall"}, Blocked{Code: "git_write"})
		if _, ran := event.(Executed); ran {
			w.executions++
		}
		return event
	case ReviewStep:
		w.check()
		return StepReviewed{Decision: pick(w.T, roles.Pass, roles.Pass, roles.Correct, roles.NeedsUser), Next: w.steps(1)}
	case ReviewRun:
		if w.check(); pick(w.T, false, false, true) {
			if w.apply(ChecksReplaced{pick(w.T, "a", "d")}); pick(w.T, true, false) {
				w.check()
			}
		}
		return RunReviewed{Decision: pick(w.T, roles.Succeed, roles.Succeed, roles.Append, roles.NeedsUser), Next: w.steps(7), Tree: "tree"}
	case Challenge:
		return Challenged("why?")
	case Reconsider:
		return Reconsidered{Decision: pick(w.T, roles.Keep, roles.Replace, roles.NeedsUser), ReplacementGoal: "other"}
	case Diagnose:
		return Diagnosed{Decision: pick(w.T, roles.ResumeChild, roles.RestartStep, roles.NeedsUser, roles.RuntimeBug, "")}
	case RuleOnGuard:
		return Ruled{Decision: pick(w.T, roles.RetryDifferently, roles.NeedsUser, "")}
	default:
		panic(action)
	}
}

var failures = []string{
	CodeAborted, CodeStopped, CodeWorkspace, roles.CodeQuota, roles.CodeSpendLimit, roles.CodeModeration, roles.CodeContextOverflow,
	roles.CodeBadRequest, roles.CodeProvider, roles.CodeMoABudget, codeCommanderTooSlow,
}

// drive runs until the run rests or an action fails.
func (w *world) drive() {
	// For each loop: two diagnosed interruptions, four denials with their rulings,
	// MoA, the execution, a review, a challenge, its answer and a final review.
	const mostActions = (state.MaxLoops + 2) * 24
	for actions := 0; Next(w.state) != Rest; actions++ {
		if actions > mostActions {
			w.Fatalf("the drive does not end:\n%s", describe(w.state))
		}
		if rapid.IntRange(0, 15).Draw(w.T, "luck") == 7 {
			w.apply(Failed{Code: pick(w.T, failures...), Spoilt: pick(w.T, false, true)})
			return
		}
		used := w.state.Loop.Used
		if w.apply(w.outcome()); w.state.Loop.Used > max(used, w.state.Loop.Max) || w.state.Loop.Used < used {
			w.Fatalf("the budget is broken, from %d used:\n%s", used, describe(w.state))
		}
		if w.state.Phase == state.Success {
			w.checkSuccess()
		}
	}
}

func (w *world) checkSuccess() {
	s := w.state
	for _, command := range slices.Concat(s.UserChecks, s.Plan.Checks) {
		if !w.passing[command] {
			w.Fatalf("SUCCESS although the check %q has not passed on the final tree", command)
		}
	}
	if s.Current() != nil || s.Plan.First(state.Pending) != nil {
		w.Fatalf("SUCCESS with work left:\n%s", describe(s))
	}
	dodged := slices.ContainsFunc(s.ReplacedChecks, func(c state.ReplacedCheck) bool { return c.Failing })
	if s.Verified && len(s.UserChecks) == 0 && (dodged || len(s.CheckResults) == 0) {
		w.Fatalf("verified without proof:\n%s", describe(s))
	}
}

// live has a user resume the run again and again, with any reply and budget.
func (w *world) live() {
	for range 12 {
		resumed := Resumed{Reply: pick(w.T, "", "go on"), Loops: pick(w.T, 0, 0, 0, min(w.state.Loop.Used+1, state.MaxLoops), state.MaxLoops)}
		w.apply(resumed)
		w.drive()
		if s := w.state; s.Phase == state.NeedsUser && (s.Pause == nil || s.Problem() == "" && w.executions > 0) {
			w.Fatalf("a pause with no reason:\n%s", describe(s))
		}
	}
	if w.executions > state.MaxLoops {
		w.Fatalf("%d executions", w.executions)
	}
	if w.apply(pick[Event](w.T, Stopped{}, Undone{})); !w.state.Phase.Closed() {
		w.Fatalf("the run cannot be closed:\n%s", describe(w.state))
	}
}

func policy(t *rapid.T) *state.MoAPolicy { return pick(t, &state.MoAPolicy{MaxMoASteps: 2}, nil) }

func TestEveryRunEndsWithinItsBudgetAndSuccessIsProven(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		brief := state.Brief{UserChecks: checks(t), ApprovePlan: pick(t, false, true), MoAPolicy: policy(t)}
		w := &world{T: t, state: NewRun("run", brief, rapid.IntRange(0, state.MaxLoops).Draw(t, "loops"), state.Limits{}), passing: map[string]bool{}}
		w.live()
		if w.executions > w.state.Loop.Used {
			t.Fatalf("%d executions were charged as %d", w.executions, w.state.Loop.Used)
		}
	})
}

// anyState puts together parts that no run would.
func anyState(t *rapid.T) *state.State {
	id := func() string { return pick(t, "P0", "P0-2", "P0-3", "P1", "P1-0", "P2", "P999999999", "P1-999999999") }
	number := func() int { return pick(t, 0, 1, 2, 9, -1<<62, 1<<63-1) }
	phases := []state.Phase{state.Executing, state.Evaluating, state.Correcting, state.Recovering, state.Planning}
	step := func() state.Step {
		status := pick(t, state.Running, state.Pending, state.Passed, state.NeedsCorrection, "skipped")
		return state.Step{ID: id(), Status: status, Checks: checks(t), ExecutionMode: pick(t, "", "", state.MoA)}
	}
	s := &state.State{
		SchemaVersion: pick(t, 3, 2), RunID: "run", Phase: pick(t, append(phases, state.NeedsUser, state.NeedsUser, state.Exhausted, state.Success)...),
		UserChecks: checks(t), MoAPolicy: policy(t), ApprovePlan: pick(t, false, true), OwnerSessionID: pick(t, "", "owner"),
		Loop: state.Loop{Used: pick(t, 0, 1, 5, 1000), Max: pick(t, 5, 1, 10)}, LoopBudgetMode: pick(t, "", state.AutomaticBudget),

		Decisions: number(), InterruptionRetries: number(), Verified: true,
		CheckResults:  []state.CheckResult{result(state.Check{Command: "a", Source: state.FromUser}, true, "tree")},
		StepResults:   pick(t, nil, []state.StepResult{{StepID: id(), Attempt: number()}}),
		CurrentStep:   pick(t, nil, &state.CurrentStep{ID: id(), Attempt: number()}),
		Child:         pick(t, nil, &state.Child{ID: "../x", Status: pick(t, state.ChildInterrupted, state.ChildCompleted, "")}),
		Correction:    pick(t, nil, &state.Correction{Step: state.Step{ID: "../x", Status: state.Running}, Granted: pick(t, false, true)}),
		Pause:         pick(t, nil, &state.Pause{Kind: pick(t, state.Question, state.Limit, state.Approval, state.Obstacle, "odd"), Phase: pick(t, phases...)}),
		MoAStep:       pick(t, nil, &state.MoAStep{StepID: id(), Phase: pick(t, state.Judging, state.Promoted, state.MoAFailed, "odd")}),
		SmartWatchdog: pick(t, nil, &state.SmartWatchdog{StepID: id(), Calls: number()}),
		GuardRecovery: pick(t, nil, &state.GuardRecovery{StepID: id(), Code: "git_write", Count: number()}),
	}
	for range rapid.IntRange(0, 4).Draw(t, "steps") {
		if step := step(); s.Plan.Index(step.ID) < 0 && (s.MoAPolicy != nil || !step.Mixed()) {
			s.Plan.Steps = append(s.Plan.Steps, step)
		}
	}
	return s
}

func TestAnyStateThatParsesIsSafeToDriveOnceAdopted(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		data, _ := json.Marshal(anyState(t))
		s, err := state.Parse(data)
		if err != nil {
			t.Fatal(err)
		}
		if (Adopted{}).apply(s); s.Verified || len(s.CheckResults) > 0 {
			t.Fatal("results from elsewhere were trusted")
		}
		if m := s.MoAStep; m != nil && !s.Phase.Closed() && s.Plan.Steps[s.Plan.Index(m.StepID)].Status == state.Pending {
			t.Fatal("a step to come would take a forged MoA record for its own")
		}
		(&world{T: t, state: s, passing: map[string]bool{}}).live()
	})
}

func TestAReviewStartsOverWhenACheckChangesItsVerdict(t *testing.T) {
	run := &transcript{t: t}
	run.do(`new {"user_checks":["u"]} | plan {"steps":[{}]} | executed | pass | checks FAIL`)
	conversation := run.state.Decisions
	if run.do("checks FAIL"); run.state.Decisions != conversation {
		t.Error("the same verdict discarded the review")
	}
	if run.do("checks ok"); run.state.Decisions == conversation {
		t.Error("the review goes on, believing that the check fails")
	}
}

func TestAnIllegalTransitionIsRefused(t *testing.T) {
	for _, phase := range []state.Phase{state.Planning, state.Evaluating, state.Correcting, state.Recovering, state.NeedsUser, state.Exhausted, state.Stopped} {
		if machine(phase).Can("proven") {
			t.Errorf("%s leads straight to SUCCESS", phase)
		}
	}
}
