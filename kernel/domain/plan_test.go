package domain

import (
	"reflect"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/orbit/orbit/internal/property"
	"github.com/orbit/orbit/kernel/graph"
)

// chain registers units in order; each is a name followed by those it depends on.
func chain(t rapid.TB, lines ...[]string) (*graph.Graph, []Unit) {
	g := new(graph.Graph)
	var units []Unit
	for _, line := range lines {
		entry := graph.Entry{Node: node(line[0])}
		for _, dependency := range line[1:] {
			entry.DependsOn = append(entry.DependsOn, node(dependency))
		}
		if err := g.Add(entry); err != nil {
			t.Fatal(err)
		}
		units = append(units, Unit{Name: line[0]})
	}
	return g, units
}

func TestAllocate(t *testing.T) {
	g, units := chain(t, []string{"a"}, []string{"b", "a"}, []string{"c", "b"}, []string{"d"}, []string{"e"}, []string{"f"})
	units = append(units, Unit{Name: "secretive", Class: "own"}, Unit{Name: "native", Fixed: Host})
	plan := Allocate(g, units, Limits{}, nil)
	want := Plan{"iso:a": {"a"}, "shared:0": {"b", "d", "e"}, "shared:1": {"c", "f"}, "shared:2": {"secretive"}, Host: {"native"}}
	if !reflect.DeepEqual(plan, want) {
		t.Fatalf("plan = %v, want %v", plan, want)
	}
	if got, want := plan.Impact(g, "d"), []graph.Node{node("b"), node("c"), node("e")}; !slices.Equal(got, want) {
		t.Errorf("impact of d = %v, want %v", got, want)
	}

	without := slices.DeleteFunc(slices.Clone(units), func(u Unit) bool { return u.Name == "d" })
	if got := plan.Changed(Allocate(g, without, Limits{}, plan)); !slices.Equal(got, []string{"shared:0"}) {
		t.Errorf("removing d changes %v, want only its own domain", got)
	}
	if got := plan.Changed(Allocate(g, append(units, Unit{Name: "aa"}), Limits{}, plan)); got != nil {
		t.Errorf("adding a unit changes %v", got)
	}
}

func drawUnits(t *rapid.T) (*graph.Graph, []Unit) {
	var lines [][]string
	var names []string
	for i := range rapid.IntRange(1, 12).Draw(t, "units") {
		line := []string{"u" + strconv.Itoa(i)}
		if i > 0 {
			line = append(line, rapid.SliceOfN(rapid.SampledFrom(names), 0, 2).Draw(t, "dependencies")...)
		}
		lines, names = append(lines, line), append(names, line[0])
	}
	g, units := chain(t, lines...)
	for i := range units {
		units[i].Class = rapid.SampledFrom([]string{"", "", "other"}).Draw(t, "class")
	}
	return g, units
}

func TestEveryPlanObeysTheRules(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		limits := Limits{MaxImpact: rapid.IntRange(1, 4).Draw(t, "impact"), MaxSize: rapid.IntRange(1, 4).Draw(t, "size")}
		var plan Plan
		for range 2 {
			g, units := drawUnits(t)
			plan = Allocate(g, units, limits, plan)
			placed := 0
			for _, members := range plan {
				placed += len(members)
			}
			if placed != len(units) {
				t.Fatalf("%v does not place %d units once each", plan, len(units))
			}
			for _, a := range units {
				id := plan.Of(a.Name)
				if id == "" || len(plan[id]) > limits.MaxSize || (id == Isolated(a.Name)) != (len(g.Impact(node(a.Name))) > limits.MaxImpact) {
					t.Fatalf("%s is misplaced in %v", a.Name, plan)
				}
				for _, b := range units {
					if plan.Of(b.Name) == id && (a.Class != b.Class || !g.Independent(node(a.Name), node(b.Name))) {
						t.Fatalf("%s and %s must not share in %v", a.Name, b.Name, plan)
					}
				}
			}
			if again := Allocate(g, units, limits, plan); !reflect.DeepEqual(again, plan) {
				t.Fatalf("with nothing changed, %v became %v", plan, again)
			}
		}
	})
}
