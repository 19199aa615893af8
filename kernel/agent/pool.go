// Package agent runs agents in bounded cycles on a [kernel.Gateway].
//
// Each cycle has a trace id of its own, a time limit and a budget, which
// cost-aware routing spends down. Starting a cycle and choosing a route are
// calls like any other, so they are recorded, refusals too, and a replay
// restores them whatever the prices have become. None of this confines a
// process: it limits how much an agent does.
package agent

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/orbit/orbit/kernel"
)

// Codes of the refusals that a pool records, besides [kernel.CodeOverBudget].
const (
	CodeCycleLimit = "cycle_limit"
	CodeNoRoute    = "no_route"
)

const (
	channelName    = "agent"
	defaultTimeout = 8 * time.Second
)

// A Spec describes an agent.
type Spec struct {
	ID string
	// Plugin is the registered plugin whose pact and limits its calls are under.
	Plugin    string
	MaxCycles int
	// Budget is what each cycle may spend on routed calls; 0 is no limit.
	Budget float64
	// Timeout bounds each cycle. The default is 8 seconds.
	Timeout time.Duration
}

// A Pool holds the agents of one gateway. It is safe for concurrent use.
type Pool struct {
	gateway *kernel.Gateway
	offers  map[string][]Offer

	mu     sync.Mutex
	agents map[string]*Agent
}

// NewPool adds the channel "agent" to the gateway. Offers are keyed by job.
func NewPool(gateway *kernel.Gateway, offers map[string][]Offer) *Pool {
	p := &Pool{gateway: gateway, offers: offers, agents: map[string]*Agent{}}
	gateway.Provide(kernel.Channel{Name: channelName, Methods: map[string]kernel.Method{
		"cycle": {Run: kernel.Handle(beginCycle)},
		"route": {Run: kernel.Handle(p.route), Verbatim: true},
	}})
	return p
}

// Spawn adds an agent. After [kernel.Gateway.Restore], the cycles that its id
// has already used still count.
func (p *Pool) Spawn(spec Spec) (*Agent, error) {
	if spec.ID == "" || spec.Plugin == "" || spec.MaxCycles <= 0 || spec.Budget < 0 {
		return nil, fmt.Errorf("agent %q needs an ID, a Plugin, MaxCycles above 0 and no negative Budget", spec.ID)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.agents[spec.ID] != nil {
		return nil, fmt.Errorf("agent %q exists already", spec.ID)
	}
	spec.Timeout = cmp.Or(spec.Timeout, defaultTimeout)
	a := &Agent{spec: spec, stream: p.gateway.Stream("agent/" + spec.ID)}
	for _, record := range a.stream.Past() {
		if record.Channel == channelName && record.Method == "cycle" {
			if number, err := record.Decode[int](); err == nil {
				a.cycles = number
			}
		}
	}
	p.agents[spec.ID] = a
	return a, nil
}

// Agents returns the pool's agents, by id.
func (p *Pool) Agents() []*Agent {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.SortedFunc(maps.Values(p.agents), func(a, b *Agent) int { return cmp.Compare(a.ID(), b.ID()) })
}

type cycleArgs struct {
	Number int `json:"number"`
	Limit  int `json:"limit"`
}

func beginCycle(_ context.Context, args cycleArgs) (int, error) {
	if args.Number > args.Limit {
		return 0, kernel.Errorf(CodeCycleLimit, "the agent has used all of its %d cycles", args.Limit)
	}
	return args.Number, nil
}

type routeArgs struct {
	Need
	Budget float64 `json:"budget,omitempty"`
	Spent  float64 `json:"spent,omitempty"`
}

func (p *Pool) route(_ context.Context, args routeArgs) (Offer, error) {
	return Choose(p.offers[args.Job], args.Need, max(0, cmp.Or(args.Budget, math.Inf(1))-args.Spent))
}
