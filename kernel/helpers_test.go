package kernel_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/orbit/orbit/kernel"
)

var key = []byte("test key")

// A world is a channel named "w", with a method for each way that a call can go.
type world struct{ runs atomic.Int64 }

func (w *world) channel() kernel.Channel {
	does := func(do func(context.Context, string) (string, error)) func(context.Context, kernel.Request) (any, error) {
		return kernel.Handle(func(ctx context.Context, text string) (string, error) {
			w.runs.Add(1)
			return do(ctx, text)
		})
	}
	echo := does(func(_ context.Context, text string) (string, error) { return text, nil })
	return kernel.Channel{Name: "w", Methods: map[string]kernel.Method{
		"echo":   {Run: echo},
		"data":   {Run: echo, Unmetered: true, Verbatim: true},
		"paid":   {Run: echo, Effect: kernel.Counted},
		"write":  {Run: echo, Effect: kernel.AtMostOnce, Writes: true},
		"save":   {Run: echo, Durable: true},
		"closed": {Run: echo, Admit: func(kernel.Request) error { return kernel.Errorf("closed", "not today") }},
		"wild":   {Run: echo, Admit: func(kernel.Request) error { panic("in Admit") }},
		"fail":   {Run: does(func(_ context.Context, text string) (string, error) { return "", errors.New(text) })},
		"miss":   {Run: does(func(context.Context, string) (string, error) { return "", kernel.Errorf("miss", "no match") })},
		"panic":  {Run: does(func(context.Context, string) (string, error) { panic("in Run") })},
		"hang": {Run: does(func(ctx context.Context, _ string) (string, error) {
			<-ctx.Done()
			return "", ctx.Err()
		})},
	}}
}

// A rig is a gateway on a journal file.
type rig struct {
	*kernel.Gateway
	t      *testing.T
	world  *world
	config kernel.Config
	path   string
}

func newRig(t *testing.T, config kernel.Config) *rig {
	r := &rig{t: t, world: new(world), config: config, path: filepath.Join(t.TempDir(), "journal.jsonl")}
	r.config.Channels = append(r.config.Channels, r.world.channel())
	r.restart()
	return r
}

// restart does what a new process would.
func (r *rig) restart() {
	file, err := os.OpenFile(r.path, os.O_RDWR|os.O_CREATE, 0o600)
	check(r.t, err)
	r.t.Cleanup(func() { file.Close() })
	r.Gateway, _, err = kernel.Open(file, key, r.config)
	check(r.t, err)
	check(r.t, r.Journal().Begin("inputs"))
}

func (r *rig) bytes() []byte {
	data, err := os.ReadFile(r.path)
	check(r.t, err)
	return data
}

func (r *rig) records() []*kernel.Record { return parse(r.t, r.bytes()) }

func (r *rig) seal() { check(r.t, r.Journal().Seal(key)) }

func parse(t testing.TB, data []byte) []*kernel.Record {
	t.Helper()
	records, err := kernel.NewReader(bytes.NewReader(data), kernel.Position{}).Rest()
	check(t, err)
	return records
}

func pact(id string) kernel.Pact {
	return kernel.Pact{ID: id, DisplayName: id, Edition: "0.1.0", MinHostEdition: "1.0.0",
		Capabilities: []kernel.Capability{kernel.CapabilityRead, kernel.CapabilityWrite}}
}

func register(t testing.TB, g *kernel.Gateway, p kernel.Pact, provided ...kernel.Channel) {
	t.Helper()
	check(t, g.Register(kernel.Plugin{Pact: p, Channels: provided}))
}

// call returns the result of w.method, or its error's code in angle brackets.
func call(t testing.TB, g *kernel.Gateway, plugin, method, text string) string {
	t.Helper()
	result, err := g.Stream("main").Invoke[string](t.Context(), kernel.Call{Channel: "w", Method: method, Args: text, Plugin: plugin})
	if failure, ok := errors.AsType[*kernel.Error](err); ok {
		return "<" + failure.Code + ">"
	}
	check(t, err)
	return result
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func says(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func lines(data []byte) []string {
	all := strings.SplitAfter(string(data), "\n")
	return all[:len(all)-1]
}
