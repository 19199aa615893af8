package console

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel/llm/llmtest"
	"github.com/orbit/orbit/state"
)

const (
	token    = "a-token-for-the-tests"
	patience = 90 * time.Second
	check    = "grep -qx 42 answer.txt"
)

type object = map[string]any

// The test binary doubles as a detached driver, and as a server that can be killed.
func TestMain(m *testing.M) {
	switch ctx := context.Background(); os.Args[len(os.Args)-1] {
	case controller.DetachedCommand:
		os.Exit(controller.ServeDetached(ctx, os.Stdin, os.Stdout))
	case "serve":
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		fmt.Printf("http://%s\n", listener.Addr())
		panic(must(New(Config{Dirs: []string{"."}, Token: token})).Serve(ctx, listener))
	default:
		m.Run()
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A client talks to a server on a real socket.
type client struct {
	t         testing.TB
	base      string
	workspace string
}

// serve starts a server until the test ends or stop is called.
func serve(t testing.TB, addr string, config Config) (c client, stop func()) {
	config.Token = token
	server, listener := must(New(config)), must(net.Listen("tcp", addr))
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- server.Serve(ctx, listener) }()
	stop = sync.OnceFunc(func() {
		if cancel(); <-ended != nil {
			t.Error("the server did not end cleanly")
		}
	})
	t.Cleanup(stop)
	for _, w := range server.Workspaces() {
		t.Cleanup(func() { windUp(t, w.controller) })
	}
	return client{t: t, base: "http://" + listener.Addr().String()}, stop
}

// windUp leaves no driver behind, and holds every run of every test to its replay.
func windUp(t testing.TB, c *controller.Controller) {
	ctx := context.Background()
	if c.Status().DriverAlive {
		c.Stop(ctx, "")
		c.Wait(ctx)
	}
	if _, benchmark := t.(*testing.B); benchmark {
		return
	}
	runs, _ := c.Runs()
	for _, run := range runs {
		if replay, err := c.Replay(ctx, run.RunID); run.Problem == "" && !replay.OK {
			t.Errorf("the run %q does not replay: %+v %v", run.Goal, replay, err)
		}
	}
}

func newSite(t testing.TB, script runtest.Script) (*runtest.Site, client) {
	site := runtest.New(t, script)
	c, _ := serve(t, "127.0.0.1:0", Config{Dirs: []string{site.Dir}})
	return site, c
}

func (c client) in(workspace string) client {
	c.workspace = workspace
	return c
}

// request takes a line such as "GET /api/runs". A body that is a string is sent as it is.
func (c client) request(line string, body any) *http.Request {
	method, path, _ := strings.Cut(line, " ")
	content, raw := body.(string)
	if !raw && body != nil {
		content = string(must(json.Marshal(body)))
	}
	r := must(http.NewRequestWithContext(c.t.Context(), method, c.base+path, strings.NewReader(content)))
	r.Header.Set("Authorization", "Bearer "+token)
	if query := r.URL.Query(); c.workspace != "" {
		query.Set("workspace", c.workspace)
		r.URL.RawQuery = query.Encode()
	}
	return r
}

func exchange(r *http.Request) (int, http.Header, string) {
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		panic(err)
	}
	defer response.Body.Close()
	return response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))
}

// expect fails the test unless the answer has that status and holds each of want.
func (c client) expect(status int, line string, body any, want ...string) string {
	c.t.Helper()
	got, _, answer := exchange(c.request(line, body))
	if got != status {
		c.t.Fatalf("%s: status %d, not %d: %.2000s", line, got, status, answer)
	}
	for _, words := range want {
		if !strings.Contains(answer, words) {
			c.t.Fatalf("%s lacks %q: %.2000s", line, words, answer)
		}
	}
	return answer
}

func fetch[T any](c client, line string, body any) (value T) {
	c.t.Helper()
	if err := json.Unmarshal([]byte(c.expect(http.StatusOK, line, body)), &value); err != nil {
		c.t.Fatal(err)
	}
	return value
}

// start returns the id of a new run.
func (c client) start(input object) string {
	c.t.Helper()
	result := fetch[controller.Result](c, "POST /api/runs", input)
	if !result.OK {
		c.t.Fatalf("the run did not start: %s", result.Message)
	}
	return result.RunID
}

// await waits until the workspace's run has no driver, and must then be in that phase.
func (c client) await(phase state.Phase) controller.Result {
	c.t.Helper()
	result := fetch[controller.Result](c, "POST /api/controller", object{"action": "status", "wait_seconds": patience.Seconds()})
	if result.Phase != phase {
		c.t.Fatalf("the run is in %s, not %s: %s", result.Phase, phase, result.Message)
	}
	return result
}

func (c client) complete(goal string) string {
	c.t.Helper()
	c.start(object{"goal": goal, "checks": []string{check}})
	return c.await(state.Success).RunID
}

func write(name, content string) llmtest.Response {
	return llmtest.Call("write", object{"file_path": name, "content": content})
}

func mend() runtest.Script {
	return runtest.Script{"executor": llmtest.Turns(write("answer.txt", "42\n"))}
}

// asking has the Commander ask a question before it plans.
func asking(question string, script runtest.Script) runtest.Script {
	plan := llmtest.Call("submit_plan", `{"summary": "The plan.", "steps": [{"goal": "Do the work", "capabilities": ["filesystem"]}]}`)
	script["plan"] = llmtest.Sequence(llmtest.Call("submit_plan", object{"question": question}), plan)
	return script
}

// gated holds a handler's replies back until open is called.
func gated(t testing.TB, handler llmtest.Handler) (_ llmtest.Handler, open func()) {
	gate, open := context.WithCancel(t.Context())
	return func(r *llmtest.Request) llmtest.Response {
		<-gate.Done()
		return handler(r)
	}, open
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}
