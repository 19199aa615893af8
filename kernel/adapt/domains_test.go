package adapt

import (
	"flag"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/orbit/orbit/internal/property"
	"github.com/orbit/orbit/kernel/graph"
)

func adapterNode(name string) graph.Node { return graph.Node{Kind: graph.Adapter, Name: name} }

func TestReplanRestartsOnlyWhatChanged(t *testing.T) {
	e := with(t, unit(t, "a"), unit(t, "b"), unit(t, "c"), unit(t, "d"))
	pid := func(name string) string { return succeeds(t, e, name+"__pid", "").Text }
	first, second := pid("a"), pid("d")
	if pid("b") != first || pid("c") != first || second == first {
		t.Fatalf("the processes do not follow %v", e.Plan())
	}
	var g graph.Graph
	for _, entry := range []graph.Entry{
		{Node: adapterNode("a")},
		{Kind: graph.Role, Name: "one", DependsOn: []graph.Node{adapterNode("a")}},
		{Kind: graph.Plugin, Name: "two", DependsOn: []graph.Node{adapterNode("a")}},
	} {
		if err := g.Add(entry); err != nil {
			t.Fatal(err)
		}
	}
	if changed := e.Replan(&g); !slices.Equal(changed, []string{"shared:0"}) || e.Plan().Of("a") != "iso:a" {
		t.Fatalf("changed %v, plan %v", changed, e.Plan())
	}
	if pid("d") != second {
		t.Error("an unchanged domain was restarted")
	}
	if pid("a") == first || pid("b") == first || pid("a") == pid("b") || pid("b") != pid("c") {
		t.Error("the changed domain kept its process")
	}
}

func TestKillingAUnitHarmsNothingOutsideItsImpact(t *testing.T) {
	// Each case starts real processes, so there are fewer than rapid's hundred.
	if checks := flag.Lookup("rapid.checks").Value; checks.String() == "100" {
		_ = checks.Set("5")
		defer func() { _ = checks.Set("100") }()
	}
	module := script(t, "unit.mjs")
	property.Check(t, func(t *rapid.T) {
		config := Config{Graph: new(graph.Graph)}
		var nodes []graph.Node
		for i := range rapid.IntRange(3, 6).Draw(t, "units") {
			entry := graph.Entry{Node: adapterNode("u" + strconv.Itoa(i))}
			if i > 0 {
				entry.DependsOn = rapid.SliceOfN(rapid.SampledFrom(nodes), 0, 1).Draw(t, "dependencies")
			}
			if err := config.Graph.Add(entry); err != nil {
				t.Fatal(err)
			}
			nodes, config.Specs = append(nodes, entry.Node), append(config.Specs, Spec{Name: entry.Name, Kind: JS, Module: module})
		}
		e, err := New(config)
		if err != nil {
			t.Fatal(err)
		}
		defer e.Close()
		count := func(node graph.Node) string {
			result, err := e.Call(t.Context(), node.Name+"__count", nil)
			if err != nil {
				t.Fatal(err)
			}
			return result.Text
		}
		for _, node := range nodes {
			count(node)
		}
		victim := rapid.SampledFrom(nodes).Draw(t, "victim")
		if _, err := e.Call(t.Context(), victim.Name+"__die", nil); err == nil {
			t.Fatal("the victim lived")
		}
		impact := e.Plan().Impact(config.Graph, victim.Name)
		for _, node := range nodes {
			if lostState := count(node) != "2"; lostState != (node == victim) && !slices.Contains(impact, node) {
				t.Fatalf("killing %v: %v lost its state: %t; impact %v, plan %v", victim, node, lostState, impact, e.Plan())
			}
		}
	})
}
