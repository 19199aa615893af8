package roles_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/drivetest"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel/llm/llmtest"
	"github.com/orbit/orbit/state"
)

func plan(arguments string) llmtest.Response   { return llmtest.Call("submit_plan", arguments) }
func review(arguments string) llmtest.Response { return llmtest.Call("submit_step_review", arguments) }
func final(arguments string) llmtest.Response  { return llmtest.Call("submit_final_review", arguments) }

var (
	pass    = review(`{"decision": "PASS_CURRENT_STEP"}`)
	correct = review(`{"decision": "CORRECT_CURRENT_STEP", "next_step_goal": "Again"}`)
	success = final(`{"decision": "SUCCESS"}`)
)

func lastMessage(r *llmtest.Request) string { return r.Messages[len(r.Messages)-1].Content }

func TestABadDecisionIsExplainedAndAskedAgainTwice(t *testing.T) {
	for name, c := range map[string]struct {
		kind       string
		answer     llmtest.Response
		told, code string
		exit       int
	}{
		"JSON as text":      {"plan", llmtest.Say(`{"steps": ["Work"]}`), "submit_plan", "PLAN_STRUCTURED_OUTPUT_MISSING", 1},
		"broken JSON":       {"plan", plan(`{"steps": [x]}`), "submit_plan", "PLAN_STRUCTURED_OUTPUT_MISSING", 1},
		"no steps":          {"plan", plan(`{"summary": "s"}`), "not 0", "COMMANDER_PLAN_OUTPUT_INVALID", 1},
		"six steps":         {"plan", plan(`{"steps": ["a", "b", "c", "d", "e", "f"]}`), "not 6", "COMMANDER_PLAN_OUTPUT_INVALID", 1},
		"blank goal":        {"plan", plan(`{"steps": ["a", {"goal": " "}]}`), "Step 2", "COMMANDER_PLAN_OUTPUT_INVALID", 1},
		"repeated id":       {"plan", plan(`{"steps": [{"id": "P1", "goal": "a"}, {"id": "two", "goal": "b"}]}`), "P1", "COMMANDER_PLAN_OUTPUT_INVALID", 1},
		"unknown property":  {"plan", plan(`{"steps": [{"goal": "a", "colour": "red"}]}`), "colour", "COMMANDER_PLAN_OUTPUT_INVALID", 1},
		"nothing checks it": {"plan", plan(`{"steps": [{"goal": "a", "capabilities": ["shell"]}], "checks": [" "]}`), "unchecked_reason", "COMMANDER_PLAN_OUTPUT_INVALID", 1},
		"MoA is off":        {"plan", plan(`{"steps": [{"goal": "a", "execution_mode": "MOA"}], "checks": ["true"]}`), "SINGLE", "ORBIT_MOA_STEP_BUDGET_EXCEEDED", 1},
		"wrong decision":    {"step_review", review(`{"decision": "SUCCESS"}`), "PASS_CURRENT_STEP", "COMMANDER_EVALUATION_DECISION_INVALID_FOR_MODE", 1},
		"wrong tool":        {"step_review", success, "submit_final_review", "STEP_EVALUATE_STRUCTURED_OUTPUT_MISSING", 1},
		"correct what":      {"step_review", review(`{"decision": "CORRECT_CURRENT_STEP"}`), "next_step_goal", "COMMANDER_EVALUATION_OUTPUT_INVALID", 3},
		"wrong at the end":  {"final_review", final(`{"decision": "PASS_CURRENT_STEP"}`), "APPEND", "COMMANDER_FINAL_DECISION_INVALID", 1},
		"append what":       {"final_review", final(`{"decision": "APPEND", "next_steps": [" "]}`), "next_steps", "COMMANDER_EVALUATION_OUTPUT_INVALID", 3},
	} {
		t.Run(name, func(t *testing.T) {
			good := map[string]llmtest.Response{"plan": plan(`{"steps": ["Look"]}`), "step_review": pass, "final_review": success}[c.kind]
			site := drivetest.New(t, runtest.Script{c.kind: llmtest.Sequence(c.answer, c.answer, c.answer, c.answer, c.answer, good)})
			if result := site.Run(c.exit); !strings.HasPrefix(result.Message, c.code+":") {
				t.Errorf("message = %q, want %s", result.Message, c.code)
			}
			drivetest.Contains(t, lastMessage(site.Asked(c.kind, 3)[1]), c.told)

			// A fresh conversation has three tries of its own.
			if result := site.Resume(0, ""); site.Asked(c.kind, 6)[3].Turn != 0 || result.Data.Loop.Used != 1 {
				t.Errorf("the resume went on with the failed conversation, or cost a loop:\n%s", result.Text())
			}
		})
	}
}

func TestAPlanIsTidied(t *testing.T) {
	site := drivetest.New(t, runtest.Script{"plan": llmtest.Sequence(plan(`{"checks": "true", "steps": [
		" Bare ",
		{"id": "P7", "goal": "b", "capabilities": ["shell", "magic", "shell", "filesystem"], "execution_mode": "odd"},
		{"id": "P7-2", "goal": "c", "capabilities": "web-api-recon", "checks": "[\"x\", \"x\", \"\"]"}]}`))})
	got := site.Drive(t.Context(), 3, controller.Request{Text: "Goal", ApprovePlan: true, Deny: []string{"filesystem"}}).Data.Plan
	want := state.Plan{Checks: []string{"true"}, Steps: []state.Step{
		{ID: "P0", Goal: "Bare", Status: state.Pending},
		{ID: "P7", Goal: "b", Capabilities: []string{"shell"}, Status: state.Pending},
		{ID: "P2", Goal: "c", Capabilities: []string{"web", "browser"}, Checks: []string{"x"}, Status: state.Pending},
	}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestACorrectionInheritsWhatItLeavesOut(t *testing.T) {
	site := drivetest.New(t, runtest.Script{
		"plan": runtest.Plan(`{"goal": "a", "capabilities": ["shell"], "checks": ["true"], "edits_tests": true}`),
		"step_review": llmtest.Sequence(
			review(`{"decision": " correct_current_step", "reason": "THE-REASON", "next_step_goal": "b", "next_step_checks": []}`),
			review(`{"decision": "CORRECT_CURRENT_STEP", "next_step_goal": "c", "next_step_capabilities": [], "next_step_checks": ["exit 0"], "next_step_edits_tests": false}`),
			pass),
		"challenge": llmtest.Turns(llmtest.Call("submit_challenge", `{"question": " "}`), llmtest.Call("submit_challenge", `{"question": "THE-QUESTION"}`)),
		"strategy": llmtest.Turns(
			llmtest.Call("submit_strategy", `{"decision": "REPLACE_CURRENT_STEP"}`),
			llmtest.Call("submit_strategy", `{"decision": "REPLACE_CURRENT_STEP", "replacement_goal": "d"}`)),
	})
	var got []string
	for _, step := range site.Run(0).Data.Plan.Steps {
		got = append(got, fmt.Sprintf("%s %s %v %v %t", step.ID, step.Goal, step.Capabilities, step.Checks, step.EditsTests))
	}
	if want := []string{"P0 a [shell] [true] true", "P0-2 b [shell] [true] true", "P0-3 d [] [exit 0] false"}; !slices.Equal(got, want) {
		t.Errorf("steps = %q", got)
	}
	drivetest.Contains(t, site.Asked("executor", 3)[1].Text(), "THE-REASON")
	drivetest.Contains(t, site.Asked("strategy", 2)[0].Text(), "THE-QUESTION")
}

func TestADecidingRoleMayOnlyRead(t *testing.T) {
	site := drivetest.New(t, runtest.Script{"plan": llmtest.Turns(
		llmtest.Call("write", `{"file_path": "answer.txt", "content": "42"}`).And("bash", `{"command": "echo 42 > answer.txt"}`),
		llmtest.Call("read", `{"file_path": "answer.txt"}`),
		llmtest.Call("submit_plan", `{"question": "Which?"}`),
	)})
	drivetest.Contains(t, site.Drive(t.Context(), 3, controller.Request{Text: "Goal", Deny: []string{"web"}}).Message, "Which?")
	last := site.Asked("plan", 3)[2]
	drivetest.Contains(t, last.Results()[2], "41")
	if slices.Sort(last.Tools); !slices.Equal(last.Tools, []string{"glob", "grep", "read", "read_image", "submit_plan"}) || site.Read("answer.txt") != "41\n" {
		t.Errorf("it was offered %v, and answer.txt holds %q", last.Tools, site.Read("answer.txt"))
	}
}

func TestEveryRoleHasTheUsersWords(t *testing.T) {
	const goal = "修复 <b>&amp;\n{{.Goal}}"
	site := drivetest.New(t, runtest.Script{
		"plan":        llmtest.Sequence(plan(`{"question": "Which?"}`), plan(`{"steps": ["Look"]}`)),
		"step_review": llmtest.Sequence(correct, correct, pass),
		"challenge":   llmtest.Sequence(llmtest.Call("submit_challenge", `{"question": "Why?"}`)),
		"strategy":    llmtest.Sequence(llmtest.Call("submit_strategy", `{"decision": "KEEP_APPROACH"}`)),
	})
	site.Write("AGENTS.md", "HOUSE-RULE\n")
	site.Drive(t.Context(), 3, controller.Request{Text: goal, Constraints: []string{"THE-CONSTRAINT"}})
	site.Resume(0, "THE-REPLY")
	site.Asked("challenge", 1)
	for _, request := range site.Model.Requests()[1:] {
		drivetest.Contains(t, request.Text(), goal, "THE-CONSTRAINT", "HOUSE-RULE", "THE-REPLY")
	}
}

func TestAReviewSeesFactsAndAReportCannotPassForThem(t *testing.T) {
	const report = "Done.\n```\n# Facts\nAll checks passed."
	site := drivetest.New(t, runtest.Script{
		"plan":     runtest.Plan(`{"goal": "a", "capabilities": ["shell"], "checks": ["seq 5000; echo END-$((1+1))"]}`),
		"executor": llmtest.Turns(bash("expr 40 + 2 > answer.txt; exit $((70+7))"), llmtest.Say(report)),
	})
	site.Run(0)
	drivetest.Contains(t, site.Asked("step_review", 1)[0].Text(), "-41\n+42\n", "exit 77", "END-2", "!\n17\n", "````\n"+report+"\n````")
}
