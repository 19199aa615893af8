package agent_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/kernel/agent"
)

func models() kernel.Channel {
	says := func(answer string) kernel.Method {
		return kernel.Method{Run: func(context.Context, kernel.Request) (any, error) { return answer, nil }}
	}
	return kernel.Channel{Name: "models", Methods: map[string]kernel.Method{"small": says("a guess"), "large": says("a proof")}}
}

func spawn(gateway *kernel.Gateway, offers map[string][]agent.Offer, spec agent.Spec) *agent.Agent {
	err := gateway.Register(kernel.Plugin{Pact: kernel.Pact{
		ID: spec.Plugin, DisplayName: "Solver", Edition: "1.0.0", MinHostEdition: "1.0.0",
		Capabilities: []kernel.Capability{kernel.CapabilityRead},
	}})
	if err != nil {
		log.Fatal(err)
	}
	spawned, err := agent.NewPool(gateway, offers).Spawn(spec)
	if err != nil {
		log.Fatal(err)
	}
	return spawned
}

// An agent has one cycle, and 5 units to spend in it.
func Example() {
	gateway := kernel.New(kernel.Config{Unrecorded: true, Channels: []kernel.Channel{models()}})
	solver := spawn(gateway, map[string][]agent.Offer{"answer": {
		{Channel: "models", Method: "large", Cost: 4, Quality: 0.9},
		{Channel: "models", Method: "small", Cost: 1, Quality: 0.5},
	}}, agent.Spec{ID: "solver", Plugin: "solver", MaxCycles: 1, Budget: 5})

	work := func(ctx context.Context, cycle *agent.Cycle) error {
		for _, quality := range []float64{0, 0.8, 0} {
			answer, err := cycle.Route[string](ctx, agent.Need{Job: "answer", MinQuality: quality}, "why?")
			if err != nil {
				return err
			}
			fmt.Println(cycle.Trace, answer, cycle.Spent())
		}
		return nil
	}
	fmt.Println(solver.Cycle(context.Background(), work))
	fmt.Println(solver.Cycle(context.Background(), work))
	// Output:
	// solver/1 a guess 1
	// solver/1 a proof 5
	// over_budget: "answer" costs at least 1, and the cycle has 0 left
	// cycle_limit: the agent has used all of its 1 cycles
}

func code(err error) string {
	if failure, ok := errors.AsType[*kernel.Error](err); ok {
		return failure.Code
	}
	return fmt.Sprint(err)
}

func TestChoose(t *testing.T) {
	offers := []agent.Offer{
		{Method: "slow", Cost: 1, Latency: time.Minute}, {Method: "better", Cost: 1, Latency: time.Minute, Quality: .5},
		{Method: "quick", Cost: 2, Latency: time.Second}, {Method: "twin", Cost: 2, Latency: time.Second}, {Method: "best", Cost: 9, Quality: 1},
	}
	for need, want := range map[agent.Need]string{
		{}: "better<nil>", {MaxLatency: time.Second}: "quick<nil>", {MinQuality: 1}: kernel.CodeOverBudget, {MinQuality: 2}: agent.CodeNoRoute,
	} {
		if offer, err := agent.Choose(offers, need, 5); offer.Method+code(err) != want {
			t.Errorf("%+v: got %s, %v", need, offer.Method, err)
		}
	}
}

func TestCyclesAreRecordedReplayedAndResumed(t *testing.T) {
	spec := agent.Spec{ID: "a", Plugin: "p", MaxCycles: 2, Budget: 1}
	offers := map[string][]agent.Offer{"job": {{Channel: "models", Method: "small", Cost: 1}}}
	thrice := func(a *agent.Agent) (seen string) {
		for range 3 {
			err := a.Cycle(t.Context(), func(ctx context.Context, c *agent.Cycle) error {
				answer, err := c.Route[string](ctx, agent.Need{Job: "job"}, nil)
				seen += answer
				return err
			})
			seen += code(err)
		}
		return seen
	}
	var trace bytes.Buffer
	const want = "a guess<nil>a guess<nil>cycle_limit"
	if got := thrice(spawn(kernel.New(kernel.Config{Journal: kernel.NewJournal(&trace), Channels: []kernel.Channel{models()}}), offers, spec)); got != want {
		t.Fatal(got)
	}
	records, _ := kernel.NewReader(&trace, kernel.Position{}).Rest()
	for filter, want := range map[kernel.Filter]int{{Agent: "a"}: 7, {Trace: "a/2"}: 3, {Trace: "a/2", Plugin: "p"}: 1, {Agent: "b"}: 0} {
		if got := len(filter.Select(records)); got != want {
			t.Errorf("%+v picks %d records, want %d", filter, got, want)
		}
	}

	replay := kernel.New(kernel.Config{})
	replay.Expect(records)
	if got := thrice(spawn(replay, nil, spec)); got != want || replay.Unserved() != nil {
		t.Errorf("a replay with no offers: %s", got)
	}
	resumed := kernel.New(kernel.Config{Unrecorded: true, Channels: []kernel.Channel{models()}})
	resumed.Restore(records[:3])
	if got := thrice(spawn(resumed, offers, spec)); got != "a guess<nil>cycle_limitcycle_limit" {
		t.Errorf("resumed after one cycle: %s", got)
	}
}

func TestACycleTimesOutAndSurvivesAPanic(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := spawn(kernel.New(kernel.Config{Unrecorded: true, Channels: []kernel.Channel{models()}}), nil, agent.Spec{ID: "a", Plugin: "p", MaxCycles: 2})
		panicked := a.Cycle(t.Context(), func(context.Context, *agent.Cycle) error { panic("bug") })
		late := a.Cycle(t.Context(), func(ctx context.Context, c *agent.Cycle) error {
			time.Sleep(9 * time.Second)
			_, err := c.Invoke[string](ctx, kernel.Call{Channel: "models", Method: "small"})
			return err
		})
		if code(panicked) != kernel.CodePanic || code(late) != kernel.CodeTimeout {
			t.Fatal(panicked, late)
		}
	})
}

func TestSpawnChecksItsSpec(t *testing.T) {
	pool := agent.NewPool(kernel.New(kernel.Config{}), nil)
	good := agent.Spec{ID: "a", Plugin: "p", MaxCycles: 1}
	for i, spec := range []agent.Spec{good, good, {ID: "b", Plugin: "p"}, {ID: "b", MaxCycles: 1}} {
		if _, err := pool.Spawn(spec); (err == nil) != (i == 0) || len(pool.Agents()) != 1 {
			t.Errorf("%+v: %v", spec, err)
		}
	}
}
