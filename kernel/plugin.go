package kernel

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// A Plugin is a governed caller, and may provide channels too.
type Plugin struct {
	Pact Pact
	// Channels are added to the gateway. One with a built-in's name overrides
	// the methods that it has; the built-in keeps the others.
	Channels []Channel
}

type plugin struct {
	Pact     Pact
	channels map[string]Channel
	schemas  map[string]*jsonschema.Resolved
	account  *account // as a caller
	breaker  *Breaker // as a provider
}

// Register checks a plugin's pact and admits it, also while calls are in progress.
func (g *Gateway) Register(p Plugin) error {
	if err := g.register(p); err != nil {
		return fmt.Errorf("plugin %q: %w", p.Pact.ID, err)
	}
	return nil
}

func (g *Gateway) register(p Plugin) error {
	if g.tier.Sealed && g.mode != ModeReplay && !g.verified {
		return fmt.Errorf("the %s tier needs a verified journal: make the gateway with Open", g.tier.Name)
	}
	pact := p.Pact
	pact.Capabilities, pact.Dependencies = slices.Clone(pact.Capabilities), slices.Clone(pact.Dependencies)
	if err := pact.validate(&g.tier); err != nil {
		return err
	}
	schemas, err := compileSchemas(pact.Schemas)
	if err != nil {
		return err
	}
	threshold := min(g.tier.TripFailures, max(1, g.tier.TripFloor, g.tier.TripFailures-len(pact.Dependencies)))
	added := &plugin{Pact: pact, channels: map[string]Channel{}, schemas: schemas,
		account: g.account(pact.ID), breaker: NewBreaker(threshold, g.tier.Cooldown)}

	g.mu.Lock()
	defer g.mu.Unlock()
	if g.plugins[pact.ID] != nil {
		return errors.New("the id is taken: unregister that plugin first")
	}
	for _, name := range pact.Dependencies {
		channel := g.channels[name]
		if provider := g.providers[name]; provider != nil {
			channel.Needs = cmp.Or(provider.channels[name].Needs, channel.Needs)
		}
		if needed := cmp.Or(channel.Needs, CapabilityRead); !slices.Contains(pact.Capabilities, needed) {
			return fmt.Errorf("it depends on %s, so its pact must allow %s", name, needed)
		}
	}
	for _, channel := range p.Channels {
		if other := g.providers[channel.Name]; other != nil {
			return fmt.Errorf("plugin %q already provides the channel %s", other.Pact.ID, channel.Name)
		}
		added.channels[channel.Name] = channel
	}
	for name := range added.channels {
		g.providers[name] = added
	}
	g.plugins[pact.ID] = added
	return nil
}

// Unregister removes a plugin and its channels, which brings back the built-ins
// that it overrode. What it has spent stays on its account.
func (g *Gateway) Unregister(id string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.plugins, id)
	maps.DeleteFunc(g.providers, func(_ string, p *plugin) bool { return p.Pact.ID == id })
}

// Pacts returns the pacts of the registered plugins, by id. Do not change them.
func (g *Gateway) Pacts() []Pact {
	g.mu.RLock()
	defer g.mu.RUnlock()
	var pacts []Pact
	for _, id := range slices.Sorted(maps.Keys(g.plugins)) {
		pacts = append(pacts, g.plugins[id].Pact)
	}
	return pacts
}

// recheck returns a decision [*Drift] if today's pact answers a recorded call
// differently. The other verdicts depend on the clock, so they stand.
func (g *Gateway) recheck(record *Record) error {
	g.mu.RLock()
	caller := g.plugins[record.Plugin]
	g.mu.RUnlock()
	denial := caller.forbids(record, g.tier.Schemas)
	if (denial != nil) == record.Decision.Denied {
		return nil
	}
	detail := "the pact denied " + callName(record.Channel, record.Method, record.Plugin) + ", and now allows it"
	if denial != nil {
		detail = "the call was allowed, and now " + denial.Message
	}
	return &Drift{Kind: DriftDecision, Stream: record.Stream, Index: record.Index, Detail: detail}
}
