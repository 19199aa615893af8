package controller_test

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel/llm/llmtest"
)

// The limits here are met only by a model that never answers. Any other run is
// resumed under the usual limits, so that a slow machine changes no outcome.

func diagnose(decision string) llmtest.Handler {
	return llmtest.Sequence(decide("diagnosis", decision))
}

func TestAStalledExecutorIsDiagnosedTwiceAtMost(t *testing.T) {
	for name, c := range map[string]struct {
		watchdog          llmtest.Handler
		diagnoses, starts int
		says              string
	}{
		"resumed":     {diagnose("RESUME_CHILD"), 2, 1, "EXECUTOR_INTERRUPTED"},
		"restarted":   {diagnose("RESTART_STEP"), 2, 3, "EXECUTOR_TIMEOUT"},
		"given up":    {diagnose("RUNTIME_BUG"), 1, 1, "EXECUTOR_TIMEOUT"},
		"no Watchdog": {llmtest.Sequence(llmtest.Error(400, "no")), 2, 1, "EXECUTOR_INTERRUPTED"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, runtest.Script{"diagnosis": c.watchdog, "executor": func(r *llmtest.Request) llmtest.Response {
				if contains(r, "TRY-AGAIN") {
					return done
				}
				return llmtest.Hang()
			}})
			r.Configure("executorTimeoutMs: 30")
			s := r.run(goal, controller.ExitNeedsUser, c.says).Data
			equal(t, "diagnoses", len(r.Model.Asked("diagnosis")), c.diagnoses)
			equal(t, "attempts", s.CurrentStep.Attempt, c.starts)
			equal(t, "loops", s.Loop.Used, 0)

			r.Configure("")
			r.run(resume, controller.ExitNeedsUser)
			equal(t, "loops", r.run(reply("TRY-AGAIN"), controller.ExitOK).Data.Loop.Used, 1)
		})
	}
}

func TestASlowToolOrAnAwaitedRetryIsNoStall(t *testing.T) {
	r := newRig(t, runtest.Script{"executor": llmtest.Sequence(bash("sleep 1.6"), llmtest.Error(429, "wait").WithHeader("Retry-After-Ms", "1600"), done)})
	r.Configure("executorTimeoutMs: 1500")
	r.run(goal, controller.ExitOK)
	equal(t, "diagnoses", len(r.Model.Asked("diagnosis")), 0)
}

func TestACycleIsWarnedOfAndThenInterrupted(t *testing.T) {
	r := newRig(t, runtest.Script{"diagnosis": diagnose("NEEDS_USER"), "executor": func(r *llmtest.Request) llmtest.Response {
		return llmtest.Call("glob", map[string]string{"pattern": []string{"*.a", "*.b", "*.c"}[r.Turn%3]})
	}})
	r.run(goal, controller.ExitNeedsUser, "EXECUTOR_REPEATING")
	asked := r.Model.Asked("executor")
	equal(t, "requests", len(asked), 8*3)
	equal(t, "warned by the fourth round", contains(asked[4*3], "repeated the same calls"), true)
	holds(t, r.last("diagnosis").Text(), "*.c")
}

func TestTheSameCallIsProgressWhileTheTreeChanges(t *testing.T) {
	r := newRig(t, runtest.Script{"executor": func(r *llmtest.Request) llmtest.Response {
		if r.Turn == 12 {
			return done
		}
		return bash("echo more >> log")
	}})
	r.run(goal, controller.ExitOK)
	equal(t, "warned", contains(r.last("executor"), "repeated the same calls"), false)
}

func TestRepeatedDenialsReallyPause(t *testing.T) {
	r := newRig(t, runtest.Script{
		"executor":     llmtest.Sequence(write(".cx/mine", "x")),
		"guard_ruling": llmtest.Sequence(decide("guard_ruling", "RETRY_DIFFERENTLY")),
	})
	r.run(goal, controller.ExitNeedsUser, "ORBIT_GUARD_ESCALATION")
	equal(t, "requests", r.kinds(), "plan executor executor executor guard_ruling executor guard_ruling executor")
}

func TestASilentCommanderIsReviewedAndThenCutOff(t *testing.T) {
	for name, c := range map[string]struct {
		review llmtest.Response
		limits string
		exit   int
		says   string
	}{
		"interrupted": {decide("timeout_review", "INTERRUPT"), "[20, 60000, 120000]", controller.ExitFailed, "COMMANDER_TIMEOUT_INTERRUPTED"},
		"paused":      {decide("timeout_review", "NEEDS_USER"), "[20, 60000, 120000]", controller.ExitNeedsUser, "COMMANDER_TIMEOUT_NEEDS_USER"},
		"no Watchdog": {llmtest.Hang(), "[20, 40, 60]", controller.ExitFailed, "COMMANDER_TIMEOUT_INTERRUPTED"},
		"extended":    {decide("timeout_review", "EXTEND"), "[20, 40, 2000]", controller.ExitFailed, "COMMANDER_HARD_TIMEOUT"},
	} {
		t.Run(name, func(t *testing.T) {
			var silent atomic.Bool
			silent.Store(true)
			plan := runtest.Plan(`{"goal": "Look"}`)
			r := newRig(t, runtest.Script{"timeout_review": llmtest.Sequence(c.review), "plan": func(r *llmtest.Request) llmtest.Response {
				if silent.Load() {
					return llmtest.Hang()
				}
				return plan(r)
			}})
			r.Configure("commanderTimeoutsMs: " + c.limits)
			equal(t, "the Commander's calls", r.run(goal, c.exit, c.says).Usage.ByRole["commander"].Calls, 1)
			silent.Store(false)
			r.Configure("")
			r.run(resume, controller.ExitOK)
		})
	}
}

func TestAnExtendedCommanderKeepsItsConversation(t *testing.T) {
	reviewed, plan := make(chan struct{}), runtest.Plan(`{"goal": "Look"}`)
	release := sync.OnceFunc(func() { close(reviewed) })
	r := newRig(t, runtest.Script{
		"plan":           func(r *llmtest.Request) llmtest.Response { <-reviewed; return plan(r) },
		"timeout_review": func(*llmtest.Request) llmtest.Response { release(); return decide("timeout_review", "EXTEND") },
	})
	r.Configure("commanderTimeoutsMs: [20, 60000, 120000]")
	r.run(goal, controller.ExitOK)
	equal(t, "requests for a plan", len(r.Model.Asked("plan")), 1)
}
