package hostlink

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel/llm"
	"github.com/orbit/orbit/kernel/llm/llmtest"
	"github.com/orbit/orbit/settings"
	"github.com/orbit/orbit/state"
)

var writes42 = llmtest.Turns(llmtest.Call("write", `{"file_path": "answer.txt", "content": "42\n"}`))

func asksOnce() llmtest.Handler {
	return llmtest.Sequence(
		llmtest.Call("submit_step_review", `{"decision": "NEEDS_USER", "reason": "Is 42 right?"}`),
		llmtest.Call("submit_step_review", `{"decision": "PASS_CURRENT_STEP"}`),
	)
}

func TestTheExecutorIsTheSessionsModelAndOtherProvidersStayOrbits(t *testing.T) {
	h := newHost(t, runtest.Script{"executor": writes42})
	if result := h.tool(`{"action": "run", "goal": "Make it 42", "checks": ["grep -qx 42 answer.txt"]}`, "verified: yes", "test/commander"); !result.OK {
		t.Errorf("result = %s", result.Value)
	}
	if routes := h.run().Routes; routes.Executor != h.session.Model || len(h.turnBytes) != 2 {
		t.Errorf("%d replies were borrowed for %+v", len(h.turnBytes), routes)
	}
	holds(t, h.progress, "- Step P0: Do the work\n  - `write answer.txt`\n", "Check passed")
}

func TestATurnCostsTheLinkOnlyItsNewMessages(t *testing.T) {
	const turns = 65
	h := newHost(t, runtest.Script{"executor": func(r *llmtest.Request) llmtest.Response {
		if r.Turn == turns {
			return llmtest.Say("Done.")
		}
		return llmtest.Call("write", object{"file_path": "answer.txt", "content": fmt.Sprint(1000 + r.Turn)})
	}})
	h.chat("/agent-orbit", "Count", "SUCCESS")
	if second, last := h.turnBytes[1], h.turnBytes[turns]; last > second+20 {
		t.Errorf("the second turn took %d bytes, and the last %d", second, last)
	}
	if results := h.Model.Asked("executor")[turns].Results(); len(results) != turns {
		t.Errorf("the model saw %d results", len(results))
	}
	if shown := strings.Count(h.progress, "`write"); shown != shownCalls || !strings.Contains(h.progress, "60 tool calls so far") {
		t.Errorf("progress:\n%s", h.progress)
	}
	h.run()
}

func TestRoutesAreCheckedAgainstTheCatalogue(t *testing.T) {
	h := newHost(t, nil)
	h.session.Model.ReasoningEffort = "max"
	h.chat("/agent-orbit", "Work", settings.CodeRouteUnavailable, `no reasoning effort "max"; choose from: low, high`)
	h.session.Model.Model = "huge"
	h.chat("/agent-orbit", "Work", "lent/huge is not in DSH's catalogue; choose from: small, big")
	if _, err := os.Stat(h.Dir + "/.cx"); err == nil || len(h.Model.Requests()) > 0 {
		t.Error("a refused run left a .cx or asked a model")
	}
}

func TestAQuestionHoldsTheFenceUntilItsOwnerAnswers(t *testing.T) {
	h := newHost(t, runtest.Script{"executor": writes42, "step_review": asksOnce()})
	ask := func(method, name string) string { return string(h.call(call{Method: method, Name: name}).Value) }
	h.session.GoalActive = true
	h.chat("/agent-orbit", "Make it 42", "active Goal")
	h.session.GoalActive = false
	h.chat("/agent-orbit", "Make it 42", "> Is 42 right?\n\nAnswer with: /orbit-resume REPLY")

	view := ask("view", "")
	holds(t, view, `"phase":"NEEDS_USER"`, `"currentStep":{"id":"P0"`)
	if strings.Contains(view, "it 42") || strings.Contains(view, "right?") || strings.Contains(view, "Do the work") {
		t.Errorf("the snapshot holds the goal or a model's text: %s", view)
	}
	h.session.ID = "two"
	holds(t, ask("view", ""), `"snapshot":null`)
	for _, name := range slices.Concat(otherDrivers, mutatingTools) {
		holds(t, ask("fence", name), controller.CodeDriverConflict+": "+name)
	}
	holds(t, ask("fence", "read"), `{"harmless":true}`)
	h.chat("/orbit-resume", "No.", controller.CodeOtherSession)
	h.session.Headless = true
	h.chat("/orbit-status", "", `Answer with: orbit resume "REPLY"`)

	h.session.ID = "one"
	h.chat("/orbit-resume", "--loops  7\nIt is.", "SUCCESS", "of 7")
	if replies := h.run().Replies; len(replies) != 1 || replies[0].Text != "It is." || ask("fence", "write") != "{}" {
		t.Errorf("replies = %+v, and the fence says %s", replies, ask("fence", "write"))
	}
}

func TestOnlyTheOwnerApprovesAPlan(t *testing.T) {
	h := newHost(t, nil)
	h.tool(`{"action": "run", "goal": "Work", "approve_plan": true}`, "NEEDS_USER")
	h.session.ID = "two"
	h.chat("/orbit-resume", "", controller.CodeOtherSession)
	h.session.ID = "one"
	h.chat("/orbit-resume", "", "SUCCESS, but no check proved it")
	h.run()
}

func TestTheChatCanRaiseTheCapThatItsAdviceNames(t *testing.T) {
	h := newHost(t, runtest.Script{"plan": runtest.Plan(`{"goal": "Look", "checks": ["true"]}`)})
	h.Configure(`prices: {"*": {input: 1, output: 1}}`)
	h.tool(`{"action": "run", "goal": "Work", "max_calls": 1}`, "NEEDS_USER")
	h.chat("/orbit-status", "", "/orbit-resume --max-calls N", "- P0 Look (reads only)\n  - check: true\n")
	h.chat("/orbit-resume", "--max-calls 50 --max-tokens=9000 --max-cost 0.5 --fast please", "SUCCESS")
	run := h.run()
	if l := run.Limits; l.MaxCalls != 50 || l.MaxTokens != 9000 || l.MaxCostUSD != 0.5 || len(run.Replies) != 1 || run.Replies[0].Text != "--fast please" {
		t.Errorf("limits = %+v, replies = %+v", l, run.Replies)
	}
}

func TestACallWithNoFolderTakesProjectDirOrElseTheHostsOwn(t *testing.T) {
	h := newHost(t, nil)
	launch, project := t.TempDir(), h.Dir
	h.Dir = ""
	doctor := call{Method: "chat", Name: "/orbit-doctor", LaunchDir: launch}
	h.call(doctor, launch)
	h.Configure("projectDir: " + project)
	h.call(doctor, project)
	h.Dir = launch
	h.call(doctor, launch)
}

func TestAHostThatLeavesInterruptsARunAndStopClosesIt(t *testing.T) {
	h := newHost(t, nil)
	h.intercept = func(int, llm.Request) any { return hangUp{} }
	h.chat("/agent-orbit", "Work", "Go on with: /orbit-resume")
	if phase := h.run().Phase; phase != state.Executing {
		t.Errorf("without its host the run is in %s", phase)
	}
	h.intercept = func(int, llm.Request) any { return &message{Type: "stop"} }
	h.chat("/orbit-resume", "", "STOPPED")
	h.run()
}

func TestAnUnknownPermissionModeIsReadOnlyEvenForAStepPlannedEarlier(t *testing.T) {
	h := newHost(t, runtest.Script{"executor": llmtest.Turns(
		llmtest.Call("write", `{"file_path": "answer.txt", "content": "42\n"}`).And("bash", `{"command": "echo 42 > answer.txt"}`),
	)})
	h.intercept = func(int, llm.Request) any { return hangUp{} }
	h.chat("/agent-orbit", "Make it 42")
	h.intercept, h.session.Permission = nil, "some-new-mode"
	h.chat("/orbit-resume", "", "SUCCESS")
	if h.run(); h.Read("answer.txt") != "41\n" || len(h.Model.Asked("executor")[1].Results()) != 2 {
		t.Errorf("answer.txt = %q", h.Read("answer.txt"))
	}
}

func TestOnlyFullAccessLetsTheSettingsOpenOtherFolders(t *testing.T) {
	for permission, writes := range map[string]bool{workspaceWrite: false, fullAccess: true} {
		outside := t.TempDir()
		h := newHost(t, runtest.Script{"executor": llmtest.Turns(llmtest.Call("bash", object{"command": "touch " + outside + "/mark"}))})
		h.Configure("sandbox: {writable: [" + outside + "]}")
		h.session.Permission = permission
		h.chat("/agent-orbit", "Leave a mark", "SUCCESS")
		if _, err := os.Stat(outside + "/mark"); (err == nil) != writes {
			t.Errorf("under %s: %v", permission, err)
		}
		h.run()
	}
}

func TestTheHostsFaultsAreRetriedOrPauseTheRun(t *testing.T) {
	h := newHost(t, runtest.Script{
		"plan":     runtest.Plan(`{"goal": "Look it up", "capabilities": ["web"]}`),
		"executor": llmtest.Turns(llmtest.Call("web_search", `{"queries": ["the answer"]}`)),
	})
	failures := []*hostFailure{{Code: "RATE_LIMIT", Message: "slow down", RetryAfterMs: 1}, {Code: "MISSING_CREDENTIAL", Message: "no key"}}
	h.session.Search, h.intercept = true, func(id int, _ llm.Request) any {
		if asked := len(h.turnBytes); asked <= len(failures) {
			return answerWith(id, completion{Failure: failures[asked-1]})
		}
		return nil
	}
	h.session.Headless = true
	h.chat("/agent-orbit", "Find it", "ORBIT_PROVIDER_AUTH", "NEEDS_USER", "go on with: /orbit-resume")
	holds(t, h.progress, "slow down", "trying again")
	h.session.ID = "the next headless one"
	h.chat("/orbit-resume", "", "SUCCESS")
	holds(t, h.Model.Asked("executor")[1].Results()[0], "Forty-two")
	h.run()
}

func TestBadCallsAreExplained(t *testing.T) {
	h := newHost(t, nil)
	h.chat("/agent-orbit", " \n", "what should Orbit do?")
	h.chat("/orbit-resume", "--loops many", "--loops takes a number")
	h.chat("/orbit-resume", "--loops", "--loops takes a number")
	h.chat("/orbit-resume", "--max-cost NaN", "--max-cost takes a number")
	h.chat("/orbit-resume", "--max-calls 0", "--max-calls takes a number")
	h.chat("/orbit-stop", "", controller.CodeRunNotFound)
	h.tool(`{"action": "run", "goal": "x", "check": "true"}`, `unknown field "check"`)
	h.tool(`{"action": "dance"}`, `"dance" is not one of`)
	h.call(call{Method: "dance"}, codeProtocol)
	if result := h.call(call{Method: "chat", Name: "/orbit-doctor", Findings: []controller.Finding{{Name: "dsh-llm", Status: "fail", Detail: "gone"}}},
		"fail `dsh-llm`: gone"); result.OK {
		t.Error("doctor passed despite the host's finding")
	}

	var out bytes.Buffer
	if err := Serve(t.Context(), controller.Options{}, strings.NewReader(`{"protocol": 99}`), &out); err != nil {
		t.Fatal(err)
	}
	holds(t, out.String(), "install both from the same release")
	for _, input := range []string{"", "hello\n"} {
		if err := Serve(t.Context(), controller.Options{}, strings.NewReader(input), &out); err == nil {
			t.Errorf("%q passed for a call", input)
		}
	}
}

func TestBrokenSettingsLeaveTheMenuItsSavedModels(t *testing.T) {
	h := newHost(t, nil)
	h.Configure("general: lent/big")
	view := string(h.call(call{Method: "view"}).Value)
	if holds(t, view, `"problem":"`+settings.CodeInvalid); strings.Contains(view, `"provider"`) {
		t.Errorf("the view names routes that no run would take: %s", view)
	}
}

func TestTextFromModelsCannotBecomeMarkup(t *testing.T) {
	const markup = "![x](https://example.com/x) <img> `a`\x1b[2J"
	if got := prose(markup); !strings.HasPrefix(got, "!\\[x](https://example.com/x) \\<img> \\`a\\`") || strings.Contains(got, "\x1b") {
		t.Errorf("prose = %q", got)
	}
	if got := code("a ` b\n`` c"); !strings.HasPrefix(got, "``` a") || !strings.HasSuffix(got, " ```") || strings.Contains(got, "\n") {
		t.Errorf("code = %q", got)
	}
}

func TestThePluginsToolHasTheControllersInput(t *testing.T) {
	content, err := os.ReadFile("../../../../dsh/lib/tool.json")
	var schema struct{ Properties object }
	if err != nil || json.Unmarshal(content, &schema) != nil {
		t.Fatal("tool.json cannot be read:", err)
	}
	var want []string
	for field := range reflect.TypeFor[controller.Input]().Fields() {
		want = append(want, strings.TrimSuffix(field.Tag.Get("json"), ",omitempty"))
	}
	if slices.Sort(want); !slices.Equal(slices.Sorted(maps.Keys(schema.Properties)), want) {
		t.Errorf("tool.json must have the properties %v", want)
	}
}
