package agent

import (
	"context"
	"fmt"
	"sync"

	"github.com/orbit/orbit/kernel"
)

// An Agent works in cycles, one at a time, on a stream of its own.
type Agent struct {
	spec   Spec
	stream *kernel.Stream

	mu     sync.Mutex
	cycles int
}

// ID is the agent's name, which its records carry.
func (a *Agent) ID() string { return a.spec.ID }

// A Cycle is one round of an agent's work. Use it from one goroutine.
type Cycle struct {
	// Trace labels every record of the cycle. It is "<agent>/<number>".
	Trace string
	agent *Agent
	spent float64
}

// Cycle runs one round, or fails with [CodeCycleLimit] if none is left.
func (a *Agent) Cycle(ctx context.Context, work func(context.Context, *Cycle) error) (err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	c := &Cycle{Trace: fmt.Sprintf("%s/%d", a.spec.ID, a.cycles+1), agent: a}
	if _, err := a.stream.Invoke[int](ctx, c.own("cycle", cycleArgs{a.cycles + 1, a.spec.MaxCycles})); err != nil {
		return err
	}
	a.cycles++
	ctx, cancel := context.WithTimeoutCause(ctx, a.spec.Timeout,
		kernel.Errorf(kernel.CodeTimeout, "cycle %s outlasted its %v", c.Trace, a.spec.Timeout))
	defer cancel()
	defer func() {
		if value := recover(); value != nil {
			err = kernel.Errorf(kernel.CodePanic, "cycle %s: %v", c.Trace, value)
		}
	}()
	return work(ctx, c)
}

// own is a call of the pool's bookkeeping, which no plugin's limit applies to.
func (c *Cycle) own(method string, args any) kernel.Call {
	return kernel.Call{Channel: channelName, Method: method, Args: args, Agent: c.agent.spec.ID, Trace: c.Trace}
}

// Spent is the cost of the cycle's routed calls so far.
func (c *Cycle) Spent() float64 { return c.spent }

// Invoke makes a call as the agent's plugin. It costs nothing of the budget.
func (c *Cycle) Invoke[R any](ctx context.Context, call kernel.Call) (R, error) {
	call.Plugin, call.Agent, call.Trace = c.agent.spec.Plugin, c.agent.spec.ID, c.Trace
	return c.agent.stream.Invoke[R](ctx, call)
}

// Route chooses an offer that meets the need within what is left of the cycle's
// budget, pays for it, and calls it with args.
func (c *Cycle) Route[R any](ctx context.Context, need Need, args any) (R, error) {
	offer, err := c.agent.stream.Invoke[Offer](ctx, c.own("route", routeArgs{need, c.agent.spec.Budget, c.spent}))
	if err != nil {
		var none R
		return none, err
	}
	c.spent += offer.Cost
	return c.Invoke[R](ctx, kernel.Call{Channel: offer.Channel, Method: offer.Method, Args: args})
}
