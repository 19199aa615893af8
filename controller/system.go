package controller

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/orbit/orbit/internal/workspace"
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/kernel/channels"
	"github.com/orbit/orbit/kernel/domain"
	"github.com/orbit/orbit/kernel/graph"
	"github.com/orbit/orbit/roles"
	"github.com/orbit/orbit/settings"
	"github.com/orbit/orbit/state"
)

// A System is what the next run would be made of.
type System struct {
	Governance string       `json:"governance"`
	Graph      *graph.Graph `json:"graph"`
	Agents     []Agent      `json:"agents"`
	Units      []Unit       `json:"units"`
	// Ledger reconciles the latest run's calls of adapters, if there are any.
	Ledger *domain.Reconciliation `json:"ledger,omitempty"`
	// Problem says why no run could start, such as a missing route.
	Problem string `json:"problem,omitempty"`
}

// An Agent is a role, with its route and what that costs.
type Agent struct {
	Name  string       `json:"name"`
	Route state.Route  `json:"route"`
	Price *state.Price `json:"price,omitempty"`
}

// A Unit is a channel, a plugin or an adapter.
type Unit struct {
	graph.Node
	Domain string `json:"domain"`
	// Trip is NORMAL or TRIPPED, as the latest run left it. Only an adapter trips.
	Trip string `json:"trip"`
	// Impact is what the death of an adapter's process takes down, its neighbours included.
	Impact []graph.Node `json:"impact,omitempty"`
}

// System describes the workspace's set-up. It starts nothing and writes nothing.
func (c *Controller) System() (System, error) {
	config, err := c.settings()
	if err != nil {
		return System{}, err
	}
	system := System{Governance: config.Governance}
	brief, err := c.brief(Request{}, config)
	if err != nil {
		system.Problem = err.Error()
	}
	engine, err := c.adapters(config, &brief)
	if err != nil {
		return System{}, err
	}
	defer engine.Close()
	if system.Graph, err = impactGraph(config, &brief); err != nil {
		return System{}, err
	}
	system.Agents = agents(&brief)

	tier, _ := kernel.TierNamed(config.Governance) // the engine has accepted it
	var ledger domain.Ledger
	if len(config.Adapters) > 0 {
		records, _ := c.readTrace("") // as far as there is one
		ledger = domain.ReadLedger(records, engine.Plan())
		system.Ledger = new(ledger.Reconcile())
	}
	for _, node := range system.Graph.Nodes() {
		unit := Unit{Node: node, Domain: domain.Host, Trip: "NORMAL"}
		switch node.Kind {
		case graph.Role, graph.Provider:
			continue
		case graph.Adapter:
			unit.Domain, unit.Impact = engine.Plan().Of(node.Name), engine.Plan().Impact(system.Graph, node.Name)
			if ledger.Tripped(node.Name, tier.TripFailures) {
				unit.Trip = "TRIPPED"
			}
		}
		system.Units = append(system.Units, unit)
	}
	return system, nil
}

func agents(brief *state.Brief) []Agent {
	all := []Agent{{Name: roles.Commander}, {Name: roles.Executor}, {Name: roles.Watchdog}}
	if policy := brief.MoAPolicy; policy != nil {
		for i := range policy.Candidates {
			all = append(all, Agent{Name: fmt.Sprint(roles.Candidate, " ", i+1)})
		}
		all = append(all, Agent{Name: roles.Judge})
	}
	for i, route := range brief.AllRoutes() {
		all[i].Route = route
		if price, ok := brief.Price(route); ok {
			all[i].Price = &price
		}
	}
	return all
}

// impactGraph says what each role of a run, and an agent script, depends on.
func impactGraph(config *settings.Settings, brief *state.Brief) (*graph.Graph, error) {
	var (
		g    graph.Graph
		errs []error
	)
	// need adds nodes that others depend on. Reaching a guarded one takes the capability of its name.
	need := func(kind graph.Kind, guarded bool, names ...string) (nodes []graph.Node) {
		for _, name := range names {
			entry := graph.Entry{Kind: kind, Name: name}
			if guarded {
				entry.Requires = []string{name}
			}
			if nodes = append(nodes, entry.Node); !slices.Contains(g.Nodes(), entry.Node) {
				errs = append(errs, g.Add(entry))
			}
		}
		return nodes
	}
	add := func(kind graph.Kind, name string, grants []string, needs ...[]graph.Node) {
		errs = append(errs, g.Add(graph.Entry{Kind: kind, Name: name, Grants: grants, DependsOn: slices.Concat(needs...)}))
	}

	builtIn, adapters := state.BuiltInCapabilities(), slices.Sorted(maps.Keys(config.Adapters))
	for _, agent := range agents(brief) {
		model := need(graph.Provider, false, cmp.Or(agent.Route.Provider, "(not chosen)"))
		switch agent.Name {
		case roles.Executor:
			add(graph.Role, agent.Name, slices.Concat(builtIn, adapters), model, need(graph.Channel, false, "read"), need(graph.Channel, true, builtIn...), need(graph.Adapter, true, adapters...))
		case roles.Commander:
			add(graph.Role, agent.Name, []string{state.Web}, model, need(graph.Channel, false, "read"), need(graph.Channel, true, state.Web))
		case roles.Watchdog:
			add(graph.Role, agent.Name, nil, model, need(graph.Channel, false, "read"))
		default:
			add(graph.Role, agent.Name, nil, model)
		}
	}
	add(graph.Role, "supervisor", nil, need(graph.Channel, false, workspace.ChannelName))
	add(graph.Plugin, "script", nil, need(graph.Channel, false, channels.MemoryName, channels.ModelName, channels.FilesName, channels.CommandsName))
	return &g, errors.Join(errs...)
}
