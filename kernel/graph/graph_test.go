package graph

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/orbit/orbit/internal/property"
)

var (
	provider = Node{Provider, "local"}
	model    = Node{Channel, "llm"}
	tracker  = Node{Adapter, "tracker"}
	executor = Node{Role, "executor"}
)

func build(t *testing.T, entries ...Entry) *Graph {
	t.Helper()
	g := new(Graph)
	for _, entry := range entries {
		if err := g.Add(entry); err != nil {
			t.Fatal(err)
		}
	}
	return g
}

func sample(t *testing.T) *Graph {
	return build(t,
		Entry{Node: provider, Requires: []string{"web"}},
		Entry{Node: model, DependsOn: []Node{provider}},
		Entry{Node: tracker},
		Entry{Node: executor, DependsOn: []Node{model, tracker, model}, Grants: []string{"web"}},
	)
}

func TestAddRefuses(t *testing.T) {
	plugin := Node{Plugin, "p"}
	for want, entry := range map[string]Entry{
		"needs a name":       {Node: Node{Plugin, ""}},
		"and a kind":         {Node: Node{"thing", "p"}},
		"already registered": {Node: tracker},
		"not registered":     {Node: plugin, DependsOn: []Node{plugin}},
		`reaches "provider:local", which requires the capability "web"`: {Node: plugin, DependsOn: []Node{model}},
	} {
		g := sample(t)
		if err := g.Add(entry); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Add(%v) = %v, want %q", entry, err, want)
		}
		if g.Text() != sample(t).Text() {
			t.Errorf("the refused %v changed the graph", entry)
		}
	}
}

func TestImpactIsReverseReachability(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var g Graph
		var nodes []Node
		reaches := map[[2]Node]bool{}
		for i := range rapid.IntRange(1, 12).Draw(t, "nodes") {
			entry := Entry{Node: Node{Plugin, strconv.Itoa(i)}}
			if i > 0 {
				entry.DependsOn = rapid.SliceOfN(rapid.SampledFrom(nodes), 0, 3).Draw(t, "dependencies")
			}
			for _, direct := range entry.DependsOn {
				for _, other := range nodes {
					if other == direct || reaches[[2]Node{direct, other}] {
						reaches[[2]Node{entry.Node, other}] = true
					}
				}
			}
			if err := g.Add(entry); err != nil {
				t.Fatal(err)
			}
			nodes = append(nodes, entry.Node)
		}
		for _, a := range nodes {
			for _, b := range nodes {
				down, up := reaches[[2]Node{a, b}], reaches[[2]Node{b, a}]
				if slices.Contains(g.Impact(b), a) != down || g.Independent(a, b) != (!down && !up) {
					t.Fatalf("%v and %v are misjudged in\n%s", a, b, g.Text())
				}
			}
		}
	})
}

func TestRendering(t *testing.T) {
	const text = `adapter:tracker
  takes down: role:executor
channel:llm
  depends on: provider:local
  takes down: role:executor
provider:local
  takes down: channel:llm, role:executor
role:executor
  depends on: adapter:tracker, channel:llm
`
	const mermaid = `flowchart LR
  n0["adapter tracker"]
  n1["channel llm"]
  n2["provider local"]
  n3["role executor"]
  n1 --> n2
  n3 --> n0
  n3 --> n1
`
	g := sample(t)
	if g.Text() != text || g.Mermaid() != mermaid {
		t.Errorf("got\n%s\n%s", g.Text(), g.Mermaid())
	}
	encoded, err := json.Marshal(build(t, Entry{Node: tracker}, Entry{Node: executor, DependsOn: []Node{tracker}}))
	const want = `{"nodes":[{"kind":"adapter","name":"tracker","impact":[{"kind":"role","name":"executor"}]},` +
		`{"kind":"role","name":"executor","depends_on":[{"kind":"adapter","name":"tracker"}],"impact":[]}]}`
	if err != nil || string(encoded) != want {
		t.Errorf("got %s, %v", encoded, err)
	}
}

func TestNamesStayText(t *testing.T) {
	g := build(t, Entry{Node: Node{Provider, "a\"]\n<b>`\x1b"}})
	if got, want := g.Text(), "provider:\"a\\\"]\\n<b>`\\x1b\"\n"; got != want {
		t.Errorf("Text = %q, want %q", got, want)
	}
	if got, want := g.Mermaid(), "flowchart LR\n  n0[\"provider a#34;#93;#10;#60;b#62;#96;#27;\"]\n"; got != want {
		t.Errorf("Mermaid = %q, want %q", got, want)
	}
}
