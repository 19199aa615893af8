// Package graph records what depends on what, and answers what a failure takes
// down. A node can depend only on nodes added before it, so there are no cycles.
package graph

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// Kind says what a node is.
type Kind string

// The kinds of node. Roles and plugins hold capabilities; the others ask for them.
const (
	Role     Kind = "role"
	Plugin   Kind = "plugin"
	Channel  Kind = "channel"
	Provider Kind = "provider"
	Adapter  Kind = "adapter"
)

// A Node is known by its kind and name together.
type Node struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
}

func (n Node) String() string { return string(n.Kind) + ":" + n.Name }

// Compare orders nodes by kind, then by name.
func Compare(a, b Node) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
}

// An Entry is a node as it is registered.
type Entry struct {
	Node
	DependsOn []Node `json:"depends_on,omitempty"`
	// Requires lists the capabilities needed to reach this node, even indirectly.
	Requires []string `json:"requires,omitempty"`
	// Grants lists the capabilities that a role or plugin holds.
	Grants []string `json:"grants,omitempty"`
}

// A Graph is empty at its zero value. It may be read concurrently, but not
// during [Graph.Add].
type Graph struct {
	entries    map[Node]Entry
	dependents map[Node][]Node
}

// Add registers a node. A role or plugin must hold every capability that its
// dependencies require, at any depth. A refused entry leaves no trace.
func (g *Graph) Add(entry Entry) error {
	if !slices.Contains([]Kind{Role, Plugin, Channel, Provider, Adapter}, entry.Kind) || entry.Name == "" {
		return fmt.Errorf("node %q needs a name and a kind: role, plugin, channel, provider or adapter", entry.Node)
	}
	if _, taken := g.entries[entry.Node]; taken {
		return fmt.Errorf("node %q is already registered", entry.Node)
	}
	for _, dependency := range entry.DependsOn {
		if _, known := g.entries[dependency]; !known {
			return fmt.Errorf("%q depends on %q, which is not registered; add that first", entry.Node, dependency)
		}
	}
	if err := g.checkCapabilities(entry); err != nil {
		return err
	}
	if g.entries == nil {
		g.entries, g.dependents = map[Node]Entry{}, map[Node][]Node{}
	}
	entry.DependsOn = slices.Compact(slices.SortedFunc(slices.Values(entry.DependsOn), Compare))
	entry.Requires, entry.Grants = slices.Clone(entry.Requires), slices.Clone(entry.Grants)
	g.entries[entry.Node] = entry
	for _, dependency := range entry.DependsOn {
		g.dependents[dependency] = append(g.dependents[dependency], entry.Node)
	}
	return nil
}

func (g *Graph) checkCapabilities(entry Entry) error {
	if entry.Kind != Role && entry.Kind != Plugin {
		return nil
	}
	for _, reached := range closure(entry.DependsOn, func(n Node) []Node { return g.entries[n].DependsOn }) {
		for _, capability := range g.entries[reached].Requires {
			if !slices.Contains(entry.Grants, capability) {
				return fmt.Errorf("%q reaches %q, which requires the capability %q; grant it or drop the dependency",
					entry.Node, reached, capability)
			}
		}
	}
	return nil
}

// Nodes returns every node, in order.
func (g *Graph) Nodes() []Node {
	return slices.SortedFunc(maps.Keys(g.entries), Compare)
}

// Impact returns, in order, everything that depends on a node, directly or not.
// A node that was never added has no impact.
func (g *Graph) Impact(node Node) []Node {
	return closure(g.dependents[node], func(n Node) []Node { return g.dependents[n] })
}

// Independent reports whether neither node is in the other's impact.
func (g *Graph) Independent(a, b Node) bool {
	return !slices.Contains(g.Impact(a), b) && !slices.Contains(g.Impact(b), a)
}

// closure returns, in order, the start nodes and all that next leads to.
func closure(start []Node, next func(Node) []Node) []Node {
	seen := map[Node]bool{}
	for queue := slices.Clone(start); len(queue) > 0; queue = queue[1:] {
		if node := queue[0]; !seen[node] {
			seen[node] = true
			queue = append(queue, next(node)...)
		}
	}
	return slices.SortedFunc(maps.Keys(seen), Compare)
}
