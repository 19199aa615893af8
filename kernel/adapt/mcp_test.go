package adapt

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/orbit/orbit/kernel"
)

func TestMCPOverStdio(t *testing.T) {
	e := with(t, server(t))
	if tools := toolsOf(t, e); len(tools) != 2 || !tools["mcp__shout"].Writes || tools["mcp__process_id"].Writes {
		t.Errorf("only a tool that says so may count as reading: %+v", tools)
	}
	first := succeeds(t, e, "mcp__process_id", "").Text
	fails(t, e, "mcp__shout", `{"word":7}`, kernel.CodeBadArguments, `argument "word"`)
	fails(t, e, "mcp__shout", `{"word":"fail"}`, CodeToolFailed, "FAIL")
	fails(t, e, "mcp__shout", `{"word":"refuse"}`, CodeToolFailed, "no such method")
	if odd := succeeds(t, e, "mcp__shout", `{"word":"odd"}`); !strings.HasSuffix(odd.Text, "]\nrest") || string(odd.Value) != `{"id":9007199254740993}` {
		t.Errorf("an unknown block and a large number became %q and %s", odd.Text, odd.Value)
	}
	returns(t, e, "mcp__process_id", "", first)
	fails(t, e, "mcp__shout", `{"word":"die"}`, CodeDied, "exit status 1")
	returns(t, e, "mcp__shout", `{"word":"again"}`, "AGAIN")
}

func TestATimeoutKillsOnlyAStuckServer(t *testing.T) {
	t.Parallel()
	spec := server(t)
	spec.Timeout = time.Second
	e := with(t, spec)
	first := succeeds(t, e, "mcp__process_id", "").Text
	fails(t, e, "mcp__shout", `{"word":"wait"}`, kernel.CodeTimeout, "")
	returns(t, e, "mcp__shout", `{"word":"cancelled"}`, "1")
	returns(t, e, "mcp__process_id", "", first)
	fails(t, e, "mcp__shout", `{"word":"spin"}`, kernel.CodeTimeout, "")
	if succeeds(t, e, "mcp__process_id", "").Text == first {
		t.Error("the stuck server was kept")
	}
}

func TestAServerThatStopsReadingCannotBlockACall(t *testing.T) {
	t.Parallel()
	spec := server(t)
	spec.Timeout = time.Second
	e := with(t, spec)
	toolsOf(t, e)
	stuck := make(chan error)
	go func() {
		_, err := e.Call(t.Context(), "mcp__shout", []byte(`{"word":"spin"}`))
		stuck <- err
	}()
	time.Sleep(200 * time.Millisecond)
	_, _ = e.Call(t.Context(), "mcp__shout", []byte(`{"word":"`+strings.Repeat("a", 1<<20)+`"}`))
	isError(t, <-stuck, kernel.CodeTimeout, "")
	returns(t, e, "mcp__shout", `{"word":"free"}`, "FREE")
}

func TestCancellingReturnsTheCause(t *testing.T) {
	e := with(t, server(t))
	toolsOf(t, e)
	cause := errors.New("stopped")
	ctx, cancel := context.WithCancelCause(t.Context())
	time.AfterFunc(20*time.Millisecond, func() { cancel(cause) })
	if _, err := e.Call(ctx, "mcp__shout", []byte(`{"word":"wait"}`)); !errors.Is(err, cause) {
		t.Errorf("error = %v", err)
	}
}

func TestMCPOverHTTP(t *testing.T) {
	type pair struct {
		N int `json:"n"`
	}
	var handler atomic.Pointer[mcp.StreamableHTTPHandler]
	restart := func() {
		s := mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
		mcp.AddTool(s, &mcp.Tool{Name: "double"}, func(_ context.Context, _ *mcp.CallToolRequest, in pair) (*mcp.CallToolResult, pair, error) {
			return nil, pair{2 * in.N}, nil
		})
		handler.Store(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return s }, nil))
	}
	restart()
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer key" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.Load().ServeHTTP(w, r)
	}))
	defer remote.Close()
	e := with(t,
		Spec{Name: "web", Kind: MCP, URL: remote.URL, Headers: map[string]string{"Authorization": "Bearer key"}},
		Spec{Name: "keyless", Kind: MCP, URL: remote.URL},
	)
	returns(t, e, "web__double", `{"n":2}`, `{"n":4}`)
	restart()
	returns(t, e, "web__double", `{"n":3}`, `{"n":6}`)
	fails(t, e, "keyless__double", `{"n":3}`, CodeUnavailable, "Unauthorized")
	remote.Close()
	fails(t, e, "web__double", `{"n":3}`, CodeDied, "")
}
