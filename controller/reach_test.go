package controller_test

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/internal/testenv"
	"github.com/orbit/orbit/kernel/domain"
	"github.com/orbit/orbit/kernel/graph"
	"github.com/orbit/orbit/kernel/llm/llmtest"
	"github.com/orbit/orbit/state"
)

func controllerAt(t *testing.T, site *runtest.Site) *controller.Controller {
	t.Helper()
	c, err := controller.New(controller.Options{Dir: site.Dir})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func moduleOutside(t *testing.T, source string) string {
	t.Helper()
	testenv.Need(t, "node")
	module := filepath.Join(t.TempDir(), "tools.mjs")
	if err := os.WriteFile(module, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	return module
}

func TestAnAdapterIsGrantedByStepUndoneAndReplayedWithoutIt(t *testing.T) {
	site := runtest.New(t, runtest.Script{
		"plan":     runtest.Plan(`{"goal": "Without"}, {"goal": "With", "capabilities": ["pen"]}`),
		"executor": llmtest.Turns(llmtest.Call("pen__sign", `{}`)),
	})
	module := moduleOutside(t, fmt.Sprintf(`import fs from "node:fs";
		export const sign = () => { fs.appendFileSync(%q, "signed\n"); return "SIGNED" }`, filepath.Join(site.Dir, "answer.txt")))
	site.Configure(fmt.Sprintf("adapters: {pen: {kind: js, module: %q}, gone: {kind: mcp, command: [no-such-program]}}", module))
	c := controllerAt(t, site)

	result := c.Run(t.Context(), controller.Request{Text: "Sign it"})
	if result.Phase != state.Success || site.Read("answer.txt") != "41\nsigned\n" {
		t.Fatalf("answer.txt holds %q after:\n%s", site.Read("answer.txt"), result.Text())
	}
	if !slices.ContainsFunc(result.Warnings, func(w string) bool { return strings.HasPrefix(w, "adapter gone") }) {
		t.Errorf("no warning of the adapter that cannot start in %q", result.Warnings)
	}
	if told := site.Model.Asked("plan")[0].Text(); !regexp.MustCompile(`(?m)^- pen\b.*\bsign\b`).MatchString(told) || strings.Contains(told, "- gone") {
		t.Errorf("the Commander was not told what the adapters offer:\n%s", told)
	}
	system, err := c.System()
	if err != nil {
		t.Fatal(err)
	}
	if states := system.Ledger.Accounts[0].States; states[domain.Settled] != 1 || states[domain.Refused] != 1 || !system.Ledger.Balanced {
		t.Errorf("ledger = %+v", system.Ledger)
	}
	if impact := system.Graph.Impact(graph.Node{Kind: graph.Adapter, Name: "pen"}); len(impact) != 1 || impact[0].Name != "executor" {
		t.Errorf("the adapter's impact is %v", impact)
	}
	if err := os.Remove(module); err != nil {
		t.Fatal(err)
	}
	if replay, err := c.Replay(t.Context(), ""); err != nil || !replay.OK {
		t.Errorf("replay = %+v, %v", replay, err)
	}
	if undo, err := c.Undo(t.Context(), "", false); err != nil || site.Read("answer.txt") != "41\n" {
		t.Errorf("undo = %+v, %v, and answer.txt holds %q", undo, err, site.Read("answer.txt"))
	}
}

func TestAnAdapterMayNotComeFromTheWorkspace(t *testing.T) {
	site := runtest.New(t, nil)
	file := site.Write("tools.mjs", "")
	for _, adapter := range []string{"{kind: js, module: %q}", "{kind: mcp, command: [node, %q]}"} {
		site.Configure(fmt.Sprintf("adapters: {own: "+adapter+"}", file))
		result := controllerAt(t, site).Run(t.Context(), controller.Request{Text: "Anything"})
		if result.ExitCode != controller.ExitRefused || !strings.Contains(result.Message, "move it out of the workspace") {
			t.Errorf("%s: %s", adapter, result.Text())
		}
	}
}

func TestAMissingBrowserIsTheCommandersToDecide(t *testing.T) {
	site := runtest.New(t, runtest.Script{"plan": runtest.Plan(`{"goal": "Look", "capabilities": ["browser"]}`)})
	site.Configure("browser: {path: no-such-browser}")
	result := controllerAt(t, site).Run(t.Context(), controller.Request{Text: "Look at it"})
	if result.Phase != state.Success || result.Data.Loop.Used != 0 || len(site.Model.Asked("executor")) != 0 {
		t.Fatal(result.Text())
	}
	if review := site.Model.Asked("step_review")[0].Text(); !strings.Contains(review, "BROWSER_CAPABILITY_UNAVAILABLE") {
		t.Errorf("the review was not told:\n%s", review)
	}
}

func TestTheGraphNeedsNoRoutes(t *testing.T) {
	site := runtest.New(t, nil)
	t.Setenv("ORBIT_SETTINGS", "")
	system, err := controllerAt(t, site).System()
	if err != nil || !strings.Contains(system.Problem, "ORBIT_ROLE_MODEL_CONFIGURATION_REQUIRED") || len(system.Units) == 0 {
		t.Errorf("system = %+v, %v", system, err)
	}
}

func TestAnAdaptersOwnSecretsAreMasked(t *testing.T) {
	site := runtest.New(t, runtest.Script{
		"plan":     runtest.Plan(`{"goal": "Tell", "capabilities": ["own"]}`),
		"executor": llmtest.Turns(llmtest.Call("own__tell", `{}`)),
	})
	closed := httptest.NewServer(nil)
	closed.Close()
	site.Configure(fmt.Sprintf(`adapters: {own: {kind: js, module: %q, config: {who: plain-words, auth: {apiKey: config-value-77}}}, far: {kind: mcp, url: "%s?api_key=query-value-77"}}`,
		moduleOutside(t, `export const tell = (_, { config }) => config.who + " " + config.auth.apiKey`), closed.URL))
	result := controllerAt(t, site).Run(t.Context(), controller.Request{Text: "Tell"})
	journal := site.Read(".cx/runs/" + result.RunID + "/journal.jsonl")
	if !strings.Contains(journal, "plain-words [REDACTED]") || strings.Contains(journal+result.Text(), "-value-77") {
		t.Error(result.Text(), journal)
	}
}

func TestTheGraphShowsATrippedAdapterAndItsNeighbour(t *testing.T) {
	var deaths []llmtest.Response
	for i := range 5 {
		deaths = append(deaths, llmtest.Call("frail__die", fmt.Sprintf(`{"try": %d}`, i)))
	}
	site := runtest.New(t, runtest.Script{"plan": runtest.Plan(`{"goal": "Try", "capabilities": ["frail"]}`), "executor": llmtest.Turns(deaths...)})
	site.Configure(fmt.Sprintf("adapters: {frail: {kind: js, module: %[1]q}, idle: {kind: js, module: %[1]q}}", moduleOutside(t, "export const die = () => process.exit(1)")))
	c := controllerAt(t, site)
	c.Run(t.Context(), controller.Request{Text: "Try it"})
	system, err := c.System()
	if err != nil {
		t.Fatal(err)
	}
	if frail, idle := system.Units[0], system.Units[1]; frail.Trip != "TRIPPED" || idle.Trip != "NORMAL" || graph.List(frail.Impact) != "adapter:idle, role:executor" {
		t.Errorf("frail is %+v, and idle %+v", frail, idle)
	}
}
