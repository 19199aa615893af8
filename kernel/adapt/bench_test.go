package adapt

import (
	"context"
	"encoding/json"
	"testing"
)

// Each call has its arguments checked against a schema and runs under a timeout.
func benchmarkCall(b *testing.B, spec Spec) {
	e, name, args := with(b, spec), spec.Name+"__shout", json.RawMessage(`{"word":"hi"}`)
	succeeds(b, e, name, string(args))
	for b.Loop() {
		if _, err := e.Call(context.Background(), name, args); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkInProcessCall(b *testing.B) { benchmarkCall(b, native(echo("shout", wordSchema))) }
func BenchmarkNodeChildCall(b *testing.B) { benchmarkCall(b, unit(b, "js")) }
func BenchmarkMCPChildCall(b *testing.B)  { benchmarkCall(b, server(b)) }
