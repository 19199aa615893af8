package adapt

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/orbit/orbit/kernel"
)

// A peer is one running instance of an adapter.
type peer interface {
	// call returns a [*kernel.Error] if the peer is sound and the call failed.
	// Any other error is the peer's own fault.
	call(ctx context.Context, tool string, args json.RawMessage) (Result, error)
	alive() bool
	close()
}

// errStale says that a peer turned a call away unread because it has forgotten
// the session, so that the call can safely be sent again.
var errStale = errors.New("the server no longer knows the session")

// An adapter keeps one spec running.
type adapter struct {
	engine  *Engine
	spec    Spec
	surface atomic.Pointer[surface] // set by the first start that succeeds
	failure atomic.Pointer[error]   // why the first listing found no tools
	breaker *kernel.Breaker
	guard   gate
	peer    peer // guarded by guard
}

func newAdapter(e *Engine, spec Spec) *adapter {
	breaker := kernel.NewBreaker(e.config.Tier.TripFailures, e.config.Tier.Cooldown)
	return &adapter{engine: e, spec: spec, breaker: breaker, guard: newGate()}
}

// admitted says why the adapter must not run at all, if so.
func (a *adapter) admitted() error {
	switch tier := a.engine.config.Tier; {
	case tier.MaxIsolation > 0 && a.spec.isolation() > tier.MaxIsolation:
		return kernel.Errorf(CodeNotAdmitted, "adapter %s runs outside this process, which the %s tier forbids", a.spec.Name, tier.Name)
	case tier.NoAdapters:
		return kernel.Errorf(CodeNotAdmitted, "adapter %s cannot run, as the %s tier allows no adapters", a.spec.Name, tier.Name)
	}
	if offered, note := a.spec.fidelity(); offered.rank() < a.spec.MinFidelity.rank() {
		return kernel.Errorf(CodeNotAdmitted, "adapter %s has %s fidelity (%s), but minFidelity demands %s",
			a.spec.Name, offered, note, a.spec.MinFidelity)
	}
	return nil
}

// list is discover with a memory for failure, so that an adapter which hangs
// at its start delays only the first listing. A call still tries again.
func (a *adapter) list(ctx context.Context) (*surface, error) {
	if failure := a.failure.Load(); failure != nil && a.surface.Load() == nil {
		return nil, *failure
	}
	found, err := a.discover(ctx)
	if err != nil && ctx.Err() == nil {
		a.failure.Store(&err)
	}
	return found, err
}

// discover returns the adapter's tools, and starts it if they are not known.
func (a *adapter) discover(ctx context.Context) (*surface, error) {
	if found := a.surface.Load(); found != nil {
		return found, nil
	}
	if err := a.admitted(); err != nil {
		return nil, err
	}
	err := a.protected(ctx, func() error {
		_, err := a.running(ctx)
		return err
	})
	return a.surface.Load(), err
}

func (a *adapter) call(ctx context.Context, t *tool, args json.RawMessage) (result Result, err error) {
	err = a.protected(ctx, func() (err error) {
		if result, err = a.attempt(ctx, t, args); errors.Is(err, errStale) {
			result, err = a.attempt(ctx, t, args)
		}
		return err
	})
	if err != nil {
		return Result{}, err
	}
	return result.bounded()
}

// protected runs work under the breaker, and gives its error a code.
func (a *adapter) protected(ctx context.Context, work func() error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	entered := a.breaker.Enter()
	if entered == kernel.Tripped {
		return kernel.Errorf(kernel.CodeTripped, "adapter %s has failed too often in a row; one call is let through every %v",
			a.spec.Name, a.engine.config.Tier.Cooldown)
	}
	err := work()
	if err != nil && ctx.Err() != nil {
		a.breaker.Leave(entered, context.Canceled)
		return context.Cause(ctx)
	}
	verdict := err
	switch failure, coded := errors.AsType[*kernel.Error](err); {
	case err != nil && !coded:
		err = kernel.Errorf(CodeDied, "adapter %s failed during the call, whose effect is unknown; the next call tries it afresh: %v", a.spec.Name, err)
	case coded && failure.Code == CodeUnavailable:
		verdict = errors.New(failure.Message) // the breaker would take a coded error for an answer
	}
	a.breaker.Leave(entered, verdict)
	return err
}

func (a *adapter) attempt(ctx context.Context, t *tool, args json.RawMessage) (Result, error) {
	p, err := a.running(ctx)
	if err != nil {
		return Result{}, err
	}
	limited, cancel := context.WithTimeout(ctx, a.spec.timeout())
	defer cancel()
	result, err := p.call(limited, t.remote, args)
	if err != nil && limited.Err() != nil {
		err = kernel.Errorf(kernel.CodeTimeout, "%s did not finish within %v, and its effect is unknown; raise the adapter's timeoutMs if it needs longer", t.Name, a.spec.timeout())
	}
	return result, err
}

// running returns a live peer, starting one if the last has died.
func (a *adapter) running(ctx context.Context) (peer, error) {
	if err := a.guard.enter(ctx); err != nil {
		return nil, err
	}
	defer a.guard.leave()
	if a.engine.life.Err() != nil {
		return nil, kernel.Errorf(CodeUnavailable, "the engine is closed")
	}
	if a.peer != nil && a.peer.alive() {
		return a.peer, nil
	}
	a.drop()
	p, offered, err := a.start(ctx)
	if err == nil && a.surface.Load() == nil {
		var found *surface
		if found, err = newSurface(a.spec.Name, offered); err != nil {
			p.close()
		}
		a.surface.Store(found)
	}
	if err != nil {
		return nil, kernel.Errorf(CodeUnavailable, "adapter %s cannot start: %v", a.spec.Name, err)
	}
	a.peer = p
	return p, nil
}

func (a *adapter) start(ctx context.Context) (peer, catalog, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(a.engine.life, cancel)()
	config := &a.engine.config
	switch a.spec.Kind {
	case Go:
		return startFuncs(config.World, a.spec.Funcs)
	case MCP:
		return startMCP(ctx, config, a.spec)
	case OpenAPI:
		return startOpenAPI(ctx, config, a.spec)
	default:
		return a.engine.placeOf(a.spec.Name).load(ctx, config, a.spec)
	}
}

func (c *Config) starting(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, c.StartTimeout, fmt.Errorf("it was not ready within %v", c.StartTimeout))
}

func (a *adapter) stop() {
	_ = a.guard.enter(context.Background())
	defer a.guard.leave()
	a.drop()
}

func (a *adapter) drop() {
	if a.peer != nil {
		a.peer.close()
		a.peer = nil
	}
}
