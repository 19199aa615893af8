package adapt

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/orbit/orbit/kernel/domain"
	"github.com/orbit/orbit/kernel/graph"
)

// Plan returns the domain of each adapter. It starts nothing.
func (e *Engine) Plan() domain.Plan {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.plan
}

// Replan allocates the domains for a changed graph, stops the processes whose
// members changed, and returns their domains. The others keep running.
func (e *Engine) Replan(g *graph.Graph) []string {
	if g == nil {
		g = new(graph.Graph)
	}
	var units []domain.Unit
	for _, spec := range e.config.Specs {
		units = append(units, unitOf(spec))
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	next := domain.Allocate(g, units, e.config.Limits, e.plan)
	changed := e.plan.Changed(next)
	for _, id := range changed {
		if p := e.places[id]; p != nil {
			p.retire()
			delete(e.places, id)
		}
	}
	e.plan = next
	return changed
}

func unitOf(spec Spec) domain.Unit {
	unit := domain.Unit{Name: spec.Name}
	switch {
	case spec.inNode():
		// A process has one environment, and a secret in it is not for the neighbours.
		unit.Class = fmt.Sprintf("%q %q", spec.Command, slices.Sorted(slices.Values(spec.Env)))
	case spec.Kind == Go:
		unit.Fixed = domain.Host
	case spec.Kind == MCP && spec.URL == "":
		unit.Fixed = domain.Isolated(spec.Name)
	default:
		unit.Fixed = domain.Remote(spec.Name)
	}
	return unit
}

// A place is where the Node process of one domain runs.
type place struct {
	// loading admits one module at a time, so that a module which kills the
	// process as it loads is the only one to fail.
	loading gate
	life    context.Context
	end     context.CancelFunc
	host    *nodeHost // guarded by loading
}

func (e *Engine) placeOf(unit string) *place {
	e.mu.Lock()
	defer e.mu.Unlock()
	id := e.plan.Of(unit)
	if e.places[id] == nil {
		p := &place{loading: newGate()}
		p.life, p.end = context.WithCancel(e.life)
		e.places[id] = p
	}
	return e.places[id]
}

// load puts a module into the domain's process, which it starts if need be.
func (p *place) load(ctx context.Context, config *Config, spec Spec) (peer, catalog, error) {
	if err := p.loading.enter(ctx); err != nil {
		return nil, catalog{}, err
	}
	defer p.loading.leave()
	if p.life.Err() != nil {
		return nil, catalog{}, errors.New("its domain has just been replanned; call again")
	}
	ctx, cancel := config.starting(ctx)
	defer cancel()
	defer context.AfterFunc(p.life, cancel)()
	if p.host == nil || !p.host.alive() {
		host, err := startNode(config, spec)
		if err != nil {
			return nil, catalog{}, err
		}
		p.host = host
	}
	return p.host.load(ctx, spec)
}

// retire stops the process for good.
func (p *place) retire() {
	p.end()
	_ = p.loading.enter(context.Background())
	defer p.loading.leave()
	if p.host != nil {
		p.host.process.Stop()
	}
}

// A gate is a mutex for which a context can give up waiting.
type gate chan struct{}

func newGate() gate { return make(gate, 1) }

func (g gate) enter(ctx context.Context) error {
	select {
	case g <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (g gate) leave() { <-g }
