package controller_test

import (
	"fmt"
	"testing"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel/llm/llmtest"
	"github.com/orbit/orbit/state"
)

// A scripted call has 40 fresh, 60 cached and 10 output tokens, so it costs 0.1 USD.
const price = "{input: 1000, cacheHit: 500, output: 3000}"

func cost(spend controller.Spend) string {
	if spend.CostUSD == nil {
		return "unknown"
	}
	return fmt.Sprintf("%.4f", *spend.CostUSD)
}

func TestCapsHoldAcrossResumesUntilRaised(t *testing.T) {
	for name, allow := range map[string]func(calls int) state.Limits{
		"calls":  func(calls int) state.Limits { return state.Limits{MaxCalls: calls} },
		"tokens": func(calls int) state.Limits { return state.Limits{MaxTokens: 110 * calls} },
		"cost":   func(calls int) state.Limits { return state.Limits{MaxCostUSD: float64(calls) / 10} },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, nil)
			r.Configure(`prices: {"*": ` + price + `}`)
			r.run(controller.Request{Text: goal.Text, Limits: allow(1)}, controller.ExitNeedsUser, "ORBIT_SPEND_LIMIT", "--max-"+name)
			r.Configure(`prices: {"*": {input: 0, output: 0}}`) // the run's are frozen
			for calls := 2; calls <= 3; calls++ {
				r.run(controller.Request{Resume: true, Limits: allow(calls)}, controller.ExitNeedsUser, "ORBIT_SPEND_LIMIT")
				r.run(resume, controller.ExitNeedsUser, "ORBIT_SPEND_LIMIT")
				equal(t, "requests", len(r.Model.Requests()), calls)
			}
			usage := r.run(controller.Request{Resume: true, Limits: allow(4)}, controller.ExitOK).Usage
			equal(t, "usage", fmt.Sprint(usage.Calls, usage.InputTokens, usage.CacheReadTokens, usage.OutputTokens, usage.TotalTokens), "4 160 240 40 440")
			equal(t, "costs", cost(usage.Spend)+" "+cost(usage.ByRole["commander"])+" "+cost(usage.ByRole["executor"]), "0.4000 0.3000 0.1000")
		})
	}
}

func TestParallelCandidatesCannotPassTheCapOnCalls(t *testing.T) {
	r := mixed.begin(t)
	r.run(controller.Request{Text: goal.Text, Limits: state.Limits{MaxCalls: 2}}, controller.ExitNeedsUser, "ORBIT_SPEND_LIMIT")
	equal(t, "requests", len(r.Model.Requests()), 2)
	usage := r.run(controller.Request{Resume: true, Limits: state.Limits{MaxCalls: 7}}, controller.ExitOK).Usage
	equal(t, "tokens of the candidates and the Judge", fmt.Sprint(usage.ByRole["candidate"].TotalTokens, usage.ByRole["judge"].TotalTokens), "220 110")
}

func TestARunThatOnlyFailsStillMeetsItsCap(t *testing.T) {
	r := newRig(t, runtest.Script{"plan": llmtest.Sequence(llmtest.Error(400, "no"))})
	r.run(controller.Request{Text: goal.Text, Limits: state.Limits{MaxCalls: 2}}, controller.ExitFailed)
	r.run(resume, controller.ExitFailed)
	r.run(resume, controller.ExitNeedsUser, "ORBIT_SPEND_LIMIT")
}

func TestAnUnknownCostIsNeverZero(t *testing.T) {
	r := newRig(t, nil)
	r.Configure("prices: {test/executor: " + price + "}")
	r.run(controller.Request{Text: goal.Text, Limits: state.Limits{MaxCostUSD: 1}}, controller.ExitRefused, "needs prices", "test/commander")
	usage := r.run(goal, controller.ExitOK).Usage
	equal(t, "costs", cost(usage.Spend)+" "+cost(usage.ByRole["commander"])+" "+cost(usage.ByRole["executor"]), "unknown unknown 0.1000")
}

func TestACapHoldsOnEstimatesWhereThereIsNoUsage(t *testing.T) {
	r := newRig(t, runtest.Script{"executor": llmtest.Sequence(served("m", ""))})
	r.Configure(`prices: {"*": ` + price + `}`)
	usage := r.run(controller.Request{Text: goal.Text, Limits: state.Limits{MaxCostUSD: 0.101}}, controller.ExitNeedsUser, "ORBIT_SPEND_LIMIT").Usage
	equal(t, "calls, and those estimated", fmt.Sprint(usage.Calls, usage.EstimatedCalls), "2 1")
	equal(t, "costs", cost(usage.Spend)+" "+cost(usage.ByRole["commander"]), "unknown 0.1000")
}
