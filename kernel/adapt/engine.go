// Package adapt turns other people's tools into governed ones: Go functions,
// MCP servers, OpenAPI documents, JavaScript modules and Cordis plugins.
//
// An [Engine] starts each adapter when it is first needed, checks arguments
// against the tool's schema, bounds each call in time and size, and restarts an
// adapter that has died. [Engine.Channel] offers it all to a kernel gateway.
package adapt

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/kernel/domain"
	"github.com/orbit/orbit/kernel/graph"
)

// Codes of the [*kernel.Error] that the engine returns, besides the kernel's own.
const (
	CodeUnavailable = domain.CodeUnavailable // the adapter cannot start, so nothing was sent
	CodeNotAdmitted = domain.CodeNotAdmitted // the tier or the minimum fidelity rules the adapter out
	CodeDied        = domain.CodeDied        // the process or connection ended during the call
	CodeToolFailed  = "tool_failed"          // the tool ran and reported a failure
	CodeTooLarge    = "too_large"            // the result is over the limit
)

// Config assembles an [Engine]. Only Specs is required.
type Config struct {
	Specs []Spec
	// FindProgram resolves a child's program. The default is [exec.LookPath].
	FindProgram func(name string) (string, error)
	// Dir is where children start, and what relative paths are relative to.
	Dir string
	// Tier says which adapters may run, and when one trips. The default is standard.
	Tier kernel.Tier
	// StartTimeout bounds each start of an adapter. The default is 30 seconds.
	StartTimeout time.Duration
	// Graph says what depends on the adapters, which decides who shares a
	// process. Without one, nothing does.
	Graph  *graph.Graph
	Limits domain.Limits
	// World is handed to Go functions.
	World World
}

// An Engine runs adapters. It is safe for concurrent use.
type Engine struct {
	config   Config
	adapters map[string]*adapter
	life     context.Context // ends with Close
	end      context.CancelFunc

	mu     sync.Mutex
	plan   domain.Plan
	places map[string]*place // by domain
}

// New checks the specs and plans the domains. It starts nothing.
func New(config Config) (*Engine, error) {
	if config.FindProgram == nil {
		config.FindProgram = exec.LookPath
	}
	if config.Tier.Name == "" {
		config.Tier = kernel.Standard()
	}
	config.StartTimeout = cmp.Or(config.StartTimeout, 30*time.Second)
	e := &Engine{config: config, adapters: map[string]*adapter{}, places: map[string]*place{}}
	for _, spec := range config.Specs {
		if err := spec.validate(); err != nil {
			return nil, fmt.Errorf("adapter %q: %w", spec.Name, err)
		}
		if e.adapters[spec.Name] != nil {
			return nil, fmt.Errorf("adapter %q is defined twice", spec.Name)
		}
		e.adapters[spec.Name] = newAdapter(e, spec)
	}
	e.life, e.end = context.WithCancel(context.Background())
	e.Replan(config.Graph)
	return e, nil
}

// An Adapter is what [Engine.Adapters] reports of one spec.
type Adapter struct {
	Name     string
	Kind     Kind
	Domain   string
	Fidelity Fidelity
	Note     string
	Tools    []Tool
	// Warnings name the tools that were left out or whose arguments go unchecked.
	Warnings []string
	// Err says why the adapter has no tools.
	Err error
}

// Problems words the adapter's error and warnings for its user.
func (a Adapter) Problems() []string {
	var problems []string
	if failure, ok := errors.AsType[*kernel.Error](a.Err); ok {
		problems = append(problems, failure.Message) // which names the adapter
	}
	for _, warning := range a.Warnings {
		problems = append(problems, "adapter "+a.Name+": "+warning)
	}
	return problems
}

// Adapters lists the adapters by name. It starts, in parallel, those not tried
// yet. An adapter's tools stay as its first successful start found them.
func (e *Engine) Adapters(ctx context.Context) []Adapter {
	plan := e.Plan()
	listed := make([]Adapter, len(e.adapters))
	var starts sync.WaitGroup
	for i, name := range slices.Sorted(maps.Keys(e.adapters)) {
		a, entry := e.adapters[name], &listed[i]
		*entry = Adapter{Name: name, Kind: a.spec.Kind, Domain: plan.Of(name)}
		entry.Fidelity, entry.Note = a.spec.fidelity()
		starts.Go(func() {
			var found *surface
			if found, entry.Err = a.list(ctx); entry.Err == nil {
				entry.Tools, entry.Warnings = slices.Clone(found.tools), slices.Clone(found.warnings)
			}
		})
	}
	starts.Wait()
	return listed
}

// Call runs the tool named <adapter>__<tool> with a JSON object of arguments.
// The error is a [*kernel.Error], or the cause of the context's end.
func (e *Engine) Call(ctx context.Context, name string, args json.RawMessage) (Result, error) {
	a, t, args, err := e.admit(ctx, name, args)
	if err != nil {
		return Result{}, err
	}
	return a.call(ctx, t, args)
}

// admit finds a tool and checks the arguments for it.
func (e *Engine) admit(ctx context.Context, name string, args json.RawMessage) (*adapter, *tool, json.RawMessage, error) {
	owner, _, _ := strings.Cut(name, separator)
	a := e.adapters[owner]
	if a == nil {
		return nil, nil, nil, kernel.Errorf(kernel.CodeNoMethod, "no adapter offers %q; a tool is named <adapter>__<tool>", name)
	}
	found, err := a.discover(ctx)
	if err != nil {
		return nil, nil, nil, err
	}
	t := found.byName[name]
	if t == nil {
		return nil, nil, nil, kernel.Errorf(kernel.CodeNoMethod, "adapter %s has no tool %q", owner, name)
	}
	args, err = t.check(args)
	return a, t, args, err
}

// Close ends every child process and connection, which fails the calls that
// they were serving.
func (e *Engine) Close() error {
	e.end()
	var stops sync.WaitGroup
	for _, a := range e.adapters {
		stops.Go(a.stop)
	}
	stops.Wait()
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, p := range e.places {
		stops.Go(p.retire)
	}
	stops.Wait()
	return nil
}
