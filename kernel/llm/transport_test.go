package llm_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"strings"
	"testing"
	"time"

	"github.com/orbit/orbit/kernel/llm"
	"github.com/orbit/orbit/kernel/llm/llmtest"
)

func serveHTTP(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestBaseURL(t *testing.T) {
	host := serveHTTP(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, says(r.RequestURI)+stop) })
	for base, want := range map[string]string{
		"":                       "/chat/completions",
		"/v1/":                   "/v1/chat/completions",
		"/api/paas/v4":           "/api/paas/v4/chat/completions",
		"/v1/chat/completions/":  "/v1/chat/completions",
		"/deploy?api-version=v2": "/deploy/chat/completions?api-version=v2",
	} {
		same(t, complete(t, llm.New(llm.Endpoint{BaseURL: host + base + " "}), ask()).Message.Content, want)
	}
}

func TestWrongAddressIsNamed(t *testing.T) {
	for _, status := range []int{200, 404} {
		server := serve(t, llmtest.Response{Status: status, Body: []byte("\n<!doctype html>\n<p>Welcome")})
		fault := failure(t, llm.New(llm.Endpoint{BaseURL: server.URL + "?key=hidden"}), llm.FaultNotFound, server.URL+"/chat/completions", "baseURL")
		same(t, strings.Contains(fault.Error(), "hidden"), false)
	}
}

func TestUnusableEndpointSendsNothing(t *testing.T) {
	server := serve(t, llmtest.Say("ok"))
	for words, endpoint := range map[string]llm.Endpoint{
		"http or https": {BaseURL: "localhost:8080"},
		`"deepseek"`:    {BaseURL: server.URL, Dialect: "deepseak"},
		"line break":    {BaseURL: server.URL, APIKey: "a\nb"},
		`"X-Name"`:      {BaseURL: server.URL, Headers: map[string]string{"X-Name": "a\r\nb"}},
		"cannot build":  {BaseURL: server.URL, ExtraBody: map[string]any{"x": make(chan int)}},
	} {
		failure(t, llm.New(endpoint), llm.FaultBadRequest, words)
	}
	same(t, len(server.Requests()), 0)
}

func TestKeyIsSentAndNeverShown(t *testing.T) {
	server := llmtest.New(t, func(r *llmtest.Request) llmtest.Response {
		return llmtest.Error(401, r.Header.Get("X-Team")+" gave "+r.Header.Get("Authorization"))
	})
	client := llm.New(llm.Endpoint{BaseURL: server.URL, APIKey: "not-a-real-key\n", Headers: map[string]string{"X-Team": "a"}})
	same(t, failure(t, client, llm.FaultAuth).Message, "a gave Bearer [REDACTED]")
}

func TestRedirectsStayOnTheServer(t *testing.T) {
	other := serve(t, llmtest.Say("elsewhere"))
	server := serve(t,
		llmtest.Response{Status: 307}.WithHeader("Location", other.URL+"/chat/completions"),
		llmtest.Response{Status: 308}.WithHeader("Location", "/v2/chat/completions"),
		llmtest.Say("moved"))
	failure(t, server.Client(), llm.FaultNotFound, "redirects to "+other.URL)
	same(t, len(other.Requests()), 0)
	same(t, complete(t, server.Client(), ask()).Message.Content, "moved")
}

func TestConnectionIsKept(t *testing.T) {
	client := serve(t, llmtest.Error(503, "busy"), llmtest.Say("ok")).Client()
	reused := 0
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		if info.Reused {
			reused++
		}
	}})
	for range 10 {
		_, _ = client.Complete(ctx, ask())
	}
	if reused < 5 { // a starved machine may give one up
		t.Errorf("%d of 10 requests reused a connection", reused)
	}
}

func TestStreamLeftOpenAfterItsEnd(t *testing.T) {
	response := llmtest.SSE(says("ok"), stop)
	response.Hang = true
	same(t, complete(t, serve(t, response).Client(), ask()).Message.Content, "ok")
}

func TestDroppedConnection(t *testing.T) {
	host := serveHTTP(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	failure(t, llm.New(llm.Endpoint{BaseURL: host}), llm.FaultNetwork, host)
}

func TestSilenceTimesOut(t *testing.T) {
	midway := llmtest.SSE(says("hal"))
	midway.Hang = true
	for _, response := range []llmtest.Response{llmtest.Hang(), midway} {
		failure(t, llm.New(llm.Endpoint{BaseURL: serve(t, response).URL, IdleTimeout: 50 * time.Millisecond}), llm.FaultTimeout)
	}
}

func TestOnlyTokensKeepAStreamAliveForEver(t *testing.T) {
	const idle = 500 * time.Millisecond
	trickle := func(t *testing.T, event string, count int) llm.Model {
		t.Parallel()
		return llm.New(llm.Endpoint{IdleTimeout: idle, BaseURL: serveHTTP(t, func(w http.ResponseWriter, r *http.Request) {
			for i := 0; i != count && r.Context().Err() == nil; i++ {
				_, _ = io.WriteString(w, event)
				_ = http.NewResponseController(w).Flush()
				time.Sleep(idle / 25)
			}
			_, _ = io.WriteString(w, stop)
		})})
	}
	t.Run("keep-alives", func(t *testing.T) {
		failure(t, trickle(t, ": wait\n\n"+says(""), -1), llm.FaultTimeout, "only keep-alives")
	})
	t.Run("tokens", func(t *testing.T) {
		same(t, len(complete(t, trickle(t, says("x"), 100), ask()).Message.Content), 100)
	})
}

func TestCancellingIsNoFault(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	server := llmtest.New(t, func(*llmtest.Request) llmtest.Response {
		cancel()
		return llmtest.Hang()
	})
	if _, err := llm.Retrying(server.Client()).Complete(ctx, ask()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// BenchmarkTurn is a whole request over loopback, the server's reading included.
func BenchmarkTurn(b *testing.B) {
	client := llm.New(llm.Endpoint{BaseURL: serveHTTP(b, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, says("ok")+stop) })})
	req := llm.LongConversation()
	b.ReportAllocs()
	for b.Loop() {
		if _, err := client.Complete(b.Context(), req); err != nil {
			b.Fatal(err)
		}
	}
}
