package tools

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/kernel/llm"
	"github.com/orbit/orbit/tools/internal/steptest"
)

var executor = Grant{Role: RoleExecutor, Capabilities: []string{CapabilityFilesystem, CapabilityShell}}

type args = map[string]any

// bench is a workspace with its tools, called through a real gateway.
type bench struct {
	t      *testing.T
	step   *steptest.Step
	set    *Set
	stream *kernel.Stream
}

func newBench(t *testing.T, configure ...func(*Config)) *bench {
	t.Helper()
	step := steptest.New(t)
	config := Config{Root: step.Root, Workspace: step}
	for _, change := range configure {
		change(&config)
	}
	set, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	file, err := os.OpenFile(filepath.Join(t.TempDir(), "journal"), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { must(t, errors.Join(set.Close(), file.Close())) })
	journal, _, err := kernel.OpenJournal(file)
	must(t, err)
	gateway := kernel.New(kernel.Config{Journal: journal, Channels: []kernel.Channel{set.Channel()}})
	return &bench{t, step, set, gateway.Stream("test")}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (b *bench) path(name string) string { return filepath.Join(b.step.Root, name) }

func (b *bench) put(name, content string) { putFile(b.t, b.path(name), content) }

func putFile(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
}

func (b *bench) holds(name, want string) {
	b.t.Helper()
	if got, err := os.ReadFile(b.path(name)); err != nil || string(got) != want {
		b.t.Errorf("%s holds %.200q, %v; want %.200q", name, got, err, want)
	}
}

func toolCall(name string, arguments args) llm.ToolCall {
	encoded, _ := json.Marshal(arguments)
	return llm.ToolCall{Name: name, Arguments: string(encoded)}
}

func (b *bench) invoke(ctx context.Context, grant Grant, call llm.ToolCall) (Result, error) {
	return b.stream.Invoke[Result](ctx, NewCall(grant, call))
}

func (b *bench) callAs(grant Grant, call llm.ToolCall) Result {
	b.t.Helper()
	result, err := b.invoke(b.t.Context(), grant, call)
	must(b.t, err)
	if result.Text == "" || len(result.Text) > maxOutput {
		b.t.Errorf("%s returned %d bytes", call.Name, len(result.Text))
	}
	return result
}

// ok and fails make a call as the Executor, and look for texts in its result.
func (b *bench) ok(name string, arguments args, texts ...string) Result {
	b.t.Helper()
	return b.expect(b.callAs(executor, toolCall(name, arguments)), false, texts...)
}

func (b *bench) fails(name string, arguments args, texts ...string) Result {
	b.t.Helper()
	return b.expect(b.callAs(executor, toolCall(name, arguments)), true, texts...)
}

func (b *bench) expect(result Result, isError bool, texts ...string) Result {
	b.t.Helper()
	if result.IsError != isError {
		b.t.Errorf("IsError is %v: %.500s", result.IsError, result.Text)
	}
	for _, text := range texts {
		if !strings.Contains(result.Text, text) {
			b.t.Errorf("no %q in: %.500s", text, result.Text)
		}
	}
	return result
}

func (b *bench) exactly(name string, arguments args, want string) {
	b.t.Helper()
	if got := b.ok(name, arguments).Text; got != want {
		b.t.Errorf("%s %v returned\n%.500s\nwant\n%.500s", name, arguments, got, want)
	}
}
