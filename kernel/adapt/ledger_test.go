package adapt

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"testing"

	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/kernel/domain"
	"github.com/orbit/orbit/kernel/llm"
	"github.com/orbit/orbit/tools"
)

// The ledger reads records whose form belongs to package tools, which the
// kernel cannot import. This keeps the two in step.
func TestLedgerOfAModelsCalls(t *testing.T) {
	e := with(t, server(t))
	set, err := tools.New(tools.Config{Root: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer set.Close()
	for name, tool := range toolsOf(t, e) {
		set.Add(tools.Tool{Name: name, Parameters: tool.Schema, Capability: "mcp", Writes: tool.Writes,
			Run: func(ctx context.Context, args json.RawMessage) (tools.Result, error) {
				result, err := e.Call(ctx, name, args)
				return tools.Result{Text: result.Text}, err
			}})
	}
	var journal bytes.Buffer
	stream := kernel.New(kernel.Config{Journal: kernel.NewJournal(&journal), Channels: []kernel.Channel{set.Channel()}}).Stream("executor/P1/1")
	for _, call := range [][2]string{{"mcp", `{"word":"hi"}`}, {"mcp", `{"word":7}`}, {"mcp", `{"word":"die"}`}, {"shell", `{"word":"hi"}`}} {
		grant := tools.Grant{Role: "executor", Capabilities: []string{call[0]}}
		if _, err := stream.Call(t.Context(), tools.NewCall(grant, llm.ToolCall{Name: "mcp__shout", Arguments: call[1]})); err != nil {
			t.Fatal(err)
		}
	}
	records, err := kernel.NewReader(&journal, kernel.Position{}).Rest()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, hop := range domain.ReadLedger(records, e.Plan()) {
		got = append(got, hop.Source+" "+hop.Target+" "+string(hop.State)+" "+hop.Code)
	}
	want := []string{
		"executor iso:mcp settled ", "executor iso:mcp refused bad_arguments",
		"executor iso:mcp failed adapter_died", "executor iso:mcp refused denied",
	}
	if !slices.Equal(got, want) {
		t.Errorf("ledger = %q, want %q", got, want)
	}
}
