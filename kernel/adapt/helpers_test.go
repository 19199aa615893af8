package adapt

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orbit/orbit/internal/testenv"
	"github.com/orbit/orbit/kernel"
)

func open(t testing.TB, config Config) *Engine {
	t.Helper()
	e, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { e.Close() })
	return e
}

func with(t testing.TB, specs ...Spec) *Engine {
	t.Helper()
	return open(t, Config{Specs: specs})
}

func echo(name, schema string) Func {
	return Func{Name: name, Schema: json.RawMessage(schema), Run: func(_ context.Context, _ World, args json.RawMessage) (any, error) {
		return args, nil
	}}
}

func native(funcs ...Func) Spec { return Spec{Name: "go", Kind: Go, Funcs: funcs} }

func script(t testing.TB, name string) string {
	t.Helper()
	testenv.Need(t, "node")
	path, err := filepath.Abs(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func unit(t testing.TB, name string) Spec {
	return Spec{Name: name, Kind: JS, Module: script(t, "unit.mjs")}
}

func server(t testing.TB) Spec {
	return Spec{Name: "mcp", Kind: MCP, Command: []string{"node", script(t, "server.cjs")}}
}

func tempFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func succeeds(t testing.TB, e *Engine, name, args string) Result {
	t.Helper()
	result, err := e.Call(t.Context(), name, json.RawMessage(args))
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return result
}

func returns(t testing.TB, e *Engine, name, args, want string) {
	t.Helper()
	if got := succeeds(t, e, name, args).Text; got != want {
		t.Errorf("%s = %.300q, want %q", name, got, want)
	}
}

func fails(t testing.TB, e *Engine, name, args, code, part string) {
	t.Helper()
	_, err := e.Call(t.Context(), name, json.RawMessage(args))
	isError(t, err, code, part)
}

func isError(t testing.TB, err error, code, part string) {
	t.Helper()
	if failure, ok := errors.AsType[*kernel.Error](err); !ok || failure.Code != code || !strings.Contains(failure.Message, part) {
		t.Errorf("error = %v, want %s with %q", err, code, part)
	}
}

// toolsOf returns the tools of an engine's one adapter, by name.
func toolsOf(t testing.TB, e *Engine) map[string]Tool {
	t.Helper()
	listed := e.Adapters(t.Context())[0]
	if listed.Err != nil {
		t.Fatal(listed.Err)
	}
	tools := map[string]Tool{}
	for _, tool := range listed.Tools {
		tools[tool.Name] = tool
	}
	return tools
}
