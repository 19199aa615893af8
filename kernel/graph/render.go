package graph

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Text lists each node with what it needs and what its failure takes down.
func (g *Graph) Text() string {
	var out strings.Builder
	for _, node := range g.Nodes() {
		fmt.Fprintln(&out, printable(node))
		writeList(&out, "depends on", g.entries[node].DependsOn)
		writeList(&out, "takes down", g.Impact(node))
	}
	return out.String()
}

func writeList(out *strings.Builder, label string, nodes []Node) {
	if len(nodes) > 0 {
		fmt.Fprintf(out, "  %s: %s\n", label, List(nodes))
	}
}

// List names nodes as [Graph.Text] does.
func List(nodes []Node) string {
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = printable(node)
	}
	return strings.Join(names, ", ")
}

// printable quotes a name that could pass for two, or drive a terminal.
func printable(node Node) string {
	if strings.ContainsFunc(node.Name, func(r rune) bool { return !unicode.IsPrint(r) || r == ',' || r == '"' }) {
		node.Name = strconv.Quote(node.Name)
	}
	return node.String()
}

// Mermaid draws a flowchart whose arrows point at what a node depends on.
func (g *Graph) Mermaid() string {
	var out strings.Builder
	out.WriteString("flowchart LR\n")
	nodes, ids := g.Nodes(), map[Node]int{}
	for i, node := range nodes {
		ids[node] = i
		fmt.Fprintf(&out, "  n%d[\"%s %s\"]\n", i, node.Kind, mermaidLabel(node.Name))
	}
	for i, node := range nodes {
		for _, dependency := range g.entries[node].DependsOn {
			fmt.Fprintf(&out, "  n%d --> n%d\n", i, ids[dependency])
		}
	}
	return out.String()
}

// mermaidLabel writes punctuation as entity codes, since Mermaid reads a label
// as both Markdown and HTML.
func mermaidLabel(name string) string {
	var label strings.Builder
	for _, r := range name {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" -./", r) {
			label.WriteRune(r)
		} else {
			fmt.Fprintf(&label, "#%d;", r)
		}
	}
	return label.String()
}

// MarshalJSON encodes the graph as {"nodes": [...]}, each entry with its impact.
func (g *Graph) MarshalJSON() ([]byte, error) {
	type described struct {
		Entry
		Impact []Node `json:"impact"`
	}
	nodes := []described{}
	for _, node := range g.Nodes() {
		nodes = append(nodes, described{g.entries[node], append([]Node{}, g.Impact(node)...)})
	}
	return json.Marshal(map[string]any{"nodes": nodes})
}
