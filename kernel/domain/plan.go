// Package domain decides which adapters may share a process, and accounts for
// the calls that cross into each one. It is pure: package adapt runs the
// processes, and the journal holds the calls.
package domain

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/orbit/orbit/kernel/graph"
)

// Host is the domain of the program itself.
const Host = "host"

// Isolated names the domain of a unit that has a process to itself.
func Isolated(unit string) string { return "iso:" + unit }

// Remote names the domain of a unit that is reached over the network.
func Remote(unit string) string { return "remote:" + unit }

// A Unit is an adapter to be placed.
type Unit struct {
	Name string
	// Fixed, if set, is the only domain in which the unit can run.
	Fixed string
	// Class is equal for units that may see each other's environment.
	Class string
}

// Limits bound what one process's death can cost.
type Limits struct {
	MaxImpact int // a unit with a larger impact gets its own process; default 1
	MaxSize   int // units in a shared process; default 3
}

// A Plan maps each domain to its units' names, in order. Nobody changes a plan
// once it is made.
type Plan map[string][]string

// Allocate places every unit. A shared domain of the previous plan, which may be
// nil, stays exactly as it is while it obeys the rules, so that its process can
// go on running.
func Allocate(g *graph.Graph, units []Unit, limits Limits, previous Plan) Plan {
	plan := Plan{}
	p := packer{graph: g, size: cmp.Or(limits.MaxSize, 3), unplaced: map[string]Unit{}}
	for _, unit := range units {
		switch {
		case unit.Fixed != "":
			plan[unit.Fixed] = append(plan[unit.Fixed], unit.Name)
			slices.Sort(plan[unit.Fixed])
		case len(g.Impact(node(unit.Name))) > cmp.Or(limits.MaxImpact, 1):
			plan[Isolated(unit.Name)] = []string{unit.Name}
		default:
			p.unplaced[unit.Name] = unit
		}
	}
	for id, members := range previous {
		if isShared(id) && slices.Equal(p.chunk(members), members) {
			plan[id] = p.take(members)
		}
	}
	for n := 0; len(p.unplaced) > 0; n++ {
		if id := sharedPrefix + strconv.Itoa(n); plan[id] == nil {
			plan[id] = p.take(p.chunk(slices.Sorted(maps.Keys(p.unplaced))))
		}
	}
	return plan
}

const sharedPrefix = "shared:"

func isShared(id string) bool { return strings.HasPrefix(id, sharedPrefix) }

func node(unit string) graph.Node { return graph.Node{Kind: graph.Adapter, Name: unit} }

type packer struct {
	graph    *graph.Graph
	size     int
	unplaced map[string]Unit
}

// chunk picks the first unplaced candidates that can share one process.
func (p packer) chunk(candidates []string) []string {
	var members []string
	for _, name := range candidates {
		unit, waiting := p.unplaced[name]
		clashes := func(member string) bool {
			return p.unplaced[member].Class != unit.Class || !p.graph.Independent(node(member), node(name))
		}
		if waiting && !slices.ContainsFunc(members, clashes) {
			if members = append(members, name); len(members) >= p.size {
				break
			}
		}
	}
	return members
}

func (p packer) take(members []string) []string {
	for _, name := range members {
		delete(p.unplaced, name)
	}
	return members
}

// Of returns the domain of a unit, or "" if the plan does not place it.
func (p Plan) Of(unit string) string {
	for id, members := range p {
		if slices.Contains(members, unit) {
			return id
		}
	}
	return ""
}

// Changed returns, in order, the domains that next drops or gives other members.
// Only their processes have to stop.
func (p Plan) Changed(next Plan) []string {
	var changed []string
	for id, members := range p {
		if !slices.Equal(members, next[id]) {
			changed = append(changed, id)
		}
	}
	slices.Sort(changed)
	return changed
}

// Impact returns, in order, what the death of a unit takes down besides itself:
// the units that share its child process, and whatever depends on any of them.
func (p Plan) Impact(g *graph.Graph, unit string) []graph.Node {
	impact := g.Impact(node(unit))
	if id := p.Of(unit); isShared(id) {
		for _, member := range p[id] {
			if member != unit {
				impact = append(append(impact, node(member)), g.Impact(node(member))...)
			}
		}
	}
	slices.SortFunc(impact, graph.Compare)
	return slices.Compact(impact)
}
