package controller_test

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel/llm/llmtest"
)

func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case controller.DetachedCommand:
		os.Exit(controller.ServeDetached(context.Background(), os.Stdin, os.Stdout))
	case doomedCommand:
		os.Exit(serveDoomed())
	}
	m.Run()
}

const (
	answerIs42 = "grep -qx 42 answer.txt"
	patience   = time.Minute
)

var (
	goal   = controller.Request{Text: "Make the answer 42"}
	resume = controller.Request{Resume: true}
	done   = llmtest.Say("Done.")
)

func reply(text string) controller.Request { return controller.Request{Resume: true, Text: text} }

func bash(command string) llmtest.Response {
	return llmtest.Call("bash", map[string]string{"command": command})
}

func write(file, content string) llmtest.Response {
	return llmtest.Call("write", map[string]string{"file_path": file, "content": content})
}

func decide(kind, decision string) llmtest.Response {
	return llmtest.Call("submit_"+kind, map[string]string{"decision": decision})
}

// askThenPass pauses the run in its first review.
func askThenPass() llmtest.Handler {
	return llmtest.Sequence(llmtest.Call("submit_step_review", `{"decision": "NEEDS_USER", "reason": "Sure?"}`), decide("step_review", "PASS_CURRENT_STEP"))
}

// A rig is a site with its controller.
type rig struct {
	*runtest.Site
	*controller.Controller
	Dir string
	t   testing.TB
}

func newRig(t testing.TB, script runtest.Script) *rig {
	t.Helper()
	r := &rig{Site: runtest.New(t, script), t: t}
	r.Dir = r.Site.Dir
	r.Controller = r.open(controller.Options{})
	return r
}

func (r *rig) open(options controller.Options) *controller.Controller {
	r.t.Helper()
	options.Dir = r.Dir
	c, err := controller.New(options)
	r.must(err)
	return c
}

func (r *rig) must(err error) {
	if r.t.Helper(); err != nil {
		r.t.Fatal(err)
	}
}

// run expects an exit code and words in the message. Unless the request is
// refused, the journal must then replay and pass its audit.
func (r *rig) run(request controller.Request, exit int, words ...string) controller.Result {
	r.t.Helper()
	result := r.expect(r.Run(r.t.Context(), request), exit, words...)
	if exit != controller.ExitRefused {
		r.verify()
	}
	return result
}

func (r *rig) expect(result controller.Result, exit int, words ...string) controller.Result {
	if r.t.Helper(); result.ExitCode != exit {
		r.t.Fatalf("exit code %d, want %d:\n%s", result.ExitCode, exit, result.Text())
	}
	holds(r.t, result.Message, words...)
	return result
}

// verify replays and audits the latest run, and compares state.json with it.
func (r *rig) verify() {
	r.t.Helper()
	var file struct {
		Phase    string
		Revision int `json:"state_revision"`
	}
	r.must(json.Unmarshal([]byte(r.Read(".cx/state.json")), &file))
	if status := r.Status(); status.Data == nil || file.Revision != status.Data.Revision {
		r.t.Fatalf("state.json is at revision %d, unlike the journal:\n%s", file.Revision, status.Text())
	}
	if replay, err := r.Replay(r.t.Context(), ""); err != nil || !replay.OK || string(replay.Phase) != file.Phase {
		r.t.Fatalf("replay = %+v, %v; want it to end in %s", replay, err, file.Phase)
	}
	if audit, err := r.Audit("", ""); err != nil || !audit.OK || !audit.SealsChecked {
		r.t.Fatalf("audit = %+v, %v", audit, err)
	}
}

// start drives a run in the background, and returns a way to interrupt it and its result.
func (r *rig) start(request controller.Request) (interrupt func(), result <-chan controller.Result) {
	ctx, cancel := context.WithCancel(context.Background())
	results, ended := make(chan controller.Result, 1), make(chan struct{})
	go func() {
		defer close(ended)
		results <- r.Run(ctx, request)
	}()
	r.t.Cleanup(func() { cancel(); <-ended })
	return cancel, results
}

func (r *rig) await(what string, condition func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("waited in vain for %s:\n%s", what, r.Status().Text())
		}
	}
}

func (r *rig) awaitRequests(kind string, count int) {
	r.t.Helper()
	r.await("a request of kind "+kind, func() bool { return len(r.Model.Asked(kind)) >= count })
}

// last is the latest request of a kind.
func (r *rig) last(kind string) *llmtest.Request {
	r.t.Helper()
	asked := r.Model.Asked(kind)
	if len(asked) == 0 {
		r.t.Fatalf("no request of kind %s", kind)
	}
	return asked[len(asked)-1]
}

// journal names the latest run's, relative to the workspace.
func (r *rig) journal() string { return ".cx/runs/" + r.Status().RunID + "/journal.jsonl" }

func (r *rig) path(name string) string { return filepath.Join(r.Dir, name) }

// editState changes keys of state.json, as another program might.
func (r *rig) editState(changes map[string]any) {
	r.t.Helper()
	var saved map[string]any
	r.must(json.Unmarshal([]byte(r.Read(".cx/state.json")), &saved))
	maps.Copy(saved, changes)
	data, err := json.Marshal(saved)
	r.must(err)
	r.Write(".cx/state.json", string(data))
}

func holds(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Fatalf("no %q in:\n%s", word, text)
		}
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	if t.Helper(); got != want {
		t.Fatalf("%s = %#v, want %#v", what, got, want)
	}
}

func warned(result controller.Result, word string) bool {
	return slices.ContainsFunc(result.Warnings, func(warning string) bool { return strings.Contains(warning, word) })
}

func contains(r *llmtest.Request, text string) bool { return strings.Contains(r.Text(), text) }
