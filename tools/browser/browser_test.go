//go:build unix

package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/orbit/orbit/internal/testenv"
	"github.com/orbit/orbit/tools"
	"github.com/orbit/orbit/tools/internal/steptest"
)

const shop = `<title>Shop</title><h1>Order</h1>
<form action=/done><label>Name <input name=who value=old></label><input type=date name=day>
<select name=size><option value=s>Small<option value=l>Large</select><button>Send</button></form>
<p><button onclick="fetch('/slow').then(r => r.text()).then(t => document.body.append(t))">Load</button>
<button onclick="console.error('LOGGED'); confirm('Sure?') && missing()">Break</button>
<button id=off disabled>Off</button><a href=/done target=_blank>Away</a><a id=local href="file:///">Files</a></p>
<script>document.cookie = 'seen=1'</script>`

type fixture struct {
	t    *testing.T
	step *steptest.Step
	tool tools.Tool
	site string
	// waiting gets a value when /wait is asked for, and another when the browser hangs up.
	waiting chan struct{}
}

// newFixture wraps Chromium so that it logs its network use and can resolve
// nothing but the test's own server.
func newFixture(t *testing.T) *fixture {
	testenv.Need(t, "chromium")
	f := &fixture{t: t, step: steptest.New(t), waiting: make(chan struct{}, 2)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		switch r.URL.Path {
		case "/":
			fmt.Fprint(w, shop)
		case "/slow":
			time.Sleep(300 * time.Millisecond)
			fmt.Fprint(w, "LOADED")
		case "/done":
			fmt.Fprintf(w, "<title>Done</title>cookie:[%s]", r.Header.Get("Cookie"))
		case "/escape":
			http.Redirect(w, r, "file://"+f.step.Root+"/private.txt", http.StatusFound)
		case "/wait":
			f.waiting <- struct{}{}
			<-r.Context().Done()
			f.waiting <- struct{}{}
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(func() { f.step.End(); server.Close() })
	f.site = server.URL

	program := filepath.Join(f.step.Root, "wrapper")
	script := `#!/bin/sh
exec chromium "$@" --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' --log-net-log=` + f.step.Root + "/net.json\n"
	if err := os.WriteFile(program, []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	offer, err := New(Config{Root: t.TempDir(), Program: program, Workspace: f.step})
	if err != nil {
		t.Fatal(err)
	}
	f.tool = offer[0]
	return f
}

func (f *fixture) try(ctx context.Context, steps ...step) (tools.Result, error) {
	var args arguments
	args.Job.Steps = steps
	raw, _ := json.Marshal(args)
	return f.tool.Run(ctx, raw)
}

// job runs steps and looks for texts in the result, which has failed if the first is FAILED.
func (f *fixture) job(steps []step, texts ...string) tools.Result {
	f.t.Helper()
	result, err := f.try(f.t.Context(), steps...)
	if err != nil || result.IsError != (len(texts) > 0 && texts[0] == "FAILED") {
		f.t.Fatalf("%v\n%s", err, result.Text)
	}
	for _, text := range texts {
		if !strings.Contains(result.Text, text) {
			f.t.Errorf("no %q in:\n%s", text, result.Text)
		}
	}
	return result
}

func (f *fixture) open(path string) step { return step{Action: "open", URL: f.site + path} }

var snapshot = step{Action: "snapshot"}

func TestJobs(t *testing.T) {
	f := newFixture(t)
	run := func(name string, test func()) {
		t.Run(name, func(t *testing.T) { f.t = t; test() })
	}
	run("a form is filled in across calls", func() {
		f.job([]step{f.open("/"), snapshot}, `"Shop" (HTTP 200)`, "Order", `input[name="who"] | text "Name" value="old"`, "options: Small, Large")
		f.job([]step{
			{Action: "fill", Selector: "text=Name", Text: `"中'`},
			{Action: "fill", Selector: "[name=day]", Value: "2020-02-03"},
			{Action: "select", Selector: "select", Value: "Large"},
			{Action: "type", Selector: "[name=who]", Text: "x\n"},
			{Action: "assertUrl", URL: "/done?who=%22%"},
			{Action: "assertText", Text: "cookie:[seen=1]"},
		}, "%27x&day=2020-02-03&size=l")
	})
	run("a snapshot's selector works, and a click's request is awaited", func() {
		page := f.job([]step{f.open("/"), snapshot}).Text
		selector := regexp.MustCompile(`(?m)^(.*) \| button "Load"`).FindStringSubmatch(page)[1]
		f.job([]step{{Action: "click", Selector: selector}, {Action: "wait", Text: "LOADED"}, snapshot}, "LOADED")
		f.job([]step{{Action: "fill", Selector: "[name=who]"}, {Action: "click", Selector: "text=Send"}}, "/done?who=&")
	})
	run("errors and dialogs are reported once", func() {
		f.job([]step{f.open("/"), {Action: "click", Selector: "text=Break"}, {Action: "wait", Milliseconds: 200}}, "Console error: LOGGED", "missing is not defined", "Sure?")
		if text := f.job([]step{{Action: "click", Selector: "text=Away"}}, `"Done"`).Text; strings.Contains(text, "LOGGED") {
			f.t.Error(text)
		}
	})
	run("a failed step says why and ends the job", func() {
		f.job([]step{f.open("/")})
		for want, failing := range map[string]step{
			"nothing matches #no":         {Action: "click", Selector: "#no"},
			"#off is disabled":            {Action: "click", Selector: "#off"},
			"neither a CSS selector":      {Action: "click", Selector: `");throw 1//`},
			"there are: Small, Large":     {Action: "select", Selector: "select", Value: "Huge"},
			"no editable text field":      {Action: "fill", Selector: "h1", Text: "x"},
			"what is shown starts: Order": {Action: "assertText", Selector: "h1", Text: "Name"},
			"the address is " + f.site:    {Action: "assertUrl", URL: "/done"},
		} {
			failing.Milliseconds = 1
			f.job([]step{failing, snapshot}, "FAILED", want, "later steps did not run")
		}
		f.job([]step{f.open("/absent")}, "HTTP 404")
	})
	run("a server that is still starting is awaited", func() {
		earlier := httptest.NewServer(nil)
		earlier.Close()
		address := earlier.Listener.Addr().String()
		late := &http.Server{Addr: address, Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "UP") })}
		defer late.Close()
		f.job([]step{{Action: "open", URL: "http://" + address, Milliseconds: 1}}, "FAILED", "ERR_CONNECTION_REFUSED")
		time.AfterFunc(300*time.Millisecond, func() { _ = late.ListenAndServe() })
		f.job([]step{{Action: "open", URL: "http://" + address, Milliseconds: 60_000}, snapshot}, "(HTTP 200)", "UP")
	})
	run("a screenshot is an image", func() {
		if image := f.job([]step{f.open("/"), {Action: "screenshot"}}, "1280x800").Image; !strings.HasPrefix(image, "data:image/png;base64,") {
			f.t.Errorf("%.40s", image)
		}
	})
	run("only web addresses open", func() {
		for _, address := range []string{"file:///", "FILE:///", "view-source:" + f.site, "chrome://version", "javascript:1", "data:text/html,x", ""} {
			if _, err := f.try(f.t.Context(), step{Action: "open", URL: address}); err == nil || !strings.Contains(err.Error(), "http://") {
				f.t.Errorf("%s: %v", address, err)
			}
		}
		f.job([]step{f.open("/escape")}, "FAILED", "ERR_UNSAFE_REDIRECT")
		f.job([]step{f.open("/"), {Action: "click", Selector: "#local"}, snapshot}, "Order", "Not allowed to load local resource")
	})
}

func TestTheBrowserEndsWithItsStepAndLeavesNoProfile(t *testing.T) {
	f := newFixture(t)
	f.job([]step{f.open("/")})
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-f.waiting; cancel() }()
	if _, err := f.try(ctx, f.open("/wait")); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled job returned %v", err)
	}
	f.step.End()
	<-f.waiting
	if _, err := f.try(t.Context(), snapshot); err == nil || !strings.Contains(err.Error(), "no page is open") {
		t.Errorf("the next step got %v", err)
	}
	f.job([]step{f.open("/done"), snapshot}, "cookie:[]")
}

func TestChromiumsOwnRequestsGoNowhere(t *testing.T) {
	f := newFixture(t)
	f.job([]step{f.open("/"), {Action: "fill", Selector: "[name=who]", Text: "x"}, {Action: "wait", Milliseconds: 1500}, {Action: "click", Selector: "text=Send"}})
	f.step.End()
	log, err := os.ReadFile(filepath.Join(f.step.Root, "net.json"))
	if err != nil {
		t.Fatal(err)
	}
	// The log has one event a line, and each request is followed by its route.
	target, route := regexp.MustCompile(`"is_preconnect":.*"url":"([^"]*)"`), regexp.MustCompile(`"proxy_info":"([^"]*)"`)
	targets, routes := target.FindAllSubmatch(log, -1), route.FindAllSubmatch(log, -1)
	if len(targets) == 0 || len(targets) != len(routes) {
		t.Fatalf("the log holds %d requests and %d routes", len(targets), len(routes))
	}
	for i := range targets {
		address, via := string(targets[i][1]), string(routes[i][1])
		if !strings.HasPrefix(address, f.site) && !strings.Contains(via, "nowhere.invalid") {
			t.Errorf("%s was sent by %s", address, via)
		}
	}
}

func TestAMissingOrBrokenBrowserIsExplained(t *testing.T) {
	step := steptest.New(t)
	program := filepath.Join(step.Root, "chromium")
	if err := os.WriteFile(program, []byte("#!/bin/sh\necho NO-LIBRARY; exit 1\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	if _, err := New(Config{Root: step.Root, Program: program}); !errors.Is(err, ErrUnavailable) {
		t.Errorf("a program in the workspace: %v", err)
	}
	offer, err := New(Config{Root: t.TempDir(), Program: program, Workspace: step})
	if err != nil {
		t.Fatal(err)
	}
	_, err = offer[0].Run(t.Context(), json.RawMessage(`{"job":{"steps":[{"action":"open","url":"http://127.0.0.1/"}]}}`))
	if err == nil || !strings.Contains(err.Error(), "NO-LIBRARY") {
		t.Errorf("got %v", err)
	}
}
