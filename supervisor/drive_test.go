package supervisor_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/drivetest"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel/llm/llmtest"
)

const isRight = "grep -qx 42 answer.txt"

func write(file, content string) llmtest.Response {
	return llmtest.Call("write", map[string]string{"file_path": file, "content": content})
}

func verdict(task, decision string) llmtest.Response {
	return llmtest.Call("submit_"+task, map[string]string{"decision": decision})
}

func TestClaimsOfSuccessOnlySpendTheBudget(t *testing.T) {
	site := drivetest.New(t, runtest.Script{"executor": llmtest.Sequence(llmtest.Say("SUCCESS. All tests pass."))})
	if result := site.Run(4, isRight+" | cat"); result.Verified || result.Checks[0].Passed {
		t.Error(result.Text())
	}
	site.Asked("executor", 5)
}

func TestATreeThatChangesDuringTheFinalReviewIsCheckedAgain(t *testing.T) {
	var site *drivetest.Site
	site = drivetest.New(t, runtest.Script{
		"executor": llmtest.Turns(write("answer.txt", "42\n")),
		"final_review": func(*llmtest.Request) llmtest.Response {
			if len(site.Model.Asked("final_review")) == 1 {
				site.Write("answer.txt", "broken\n")
			}
			return verdict("final_review", "SUCCESS")
		},
	})
	if result := site.Run(0, isRight); result.Data.Loop.Used != 2 || !result.Verified || site.Read("answer.txt") != "42\n" {
		t.Error(result.Text())
	}
}

func TestAStepsCheckVerifiesOnlyTheTreeThatItSaw(t *testing.T) {
	for later, verified := range map[string]bool{`[]`: true, `["filesystem"]`: false} {
		site := drivetest.New(t, runtest.Script{
			"plan":     runtest.Plan(`{"goal": "a", "checks": ["true"]}, {"goal": "b", "capabilities": ` + later + `}`),
			"executor": llmtest.Turns(write("new", "x")),
		})
		if result := site.Run(0); result.Verified != verified {
			t.Errorf("after a step with the capabilities %s:\n%s", later, result.Text())
		}
	}
}

func TestAPlansCheckCannotSpoilTheTreeAfterTheUsersHasPassed(t *testing.T) {
	const flip = `if grep -q 42 answer.txt; then echo 41; else echo 42; fi > next; mv next answer.txt`
	site := drivetest.New(t, runtest.Script{
		"plan":     llmtest.Sequence(llmtest.Call("submit_plan", map[string]any{"steps": []string{"Look"}, "checks": []string{flip}})),
		"executor": llmtest.Sequence(llmtest.Say("Done.")),
	})
	site.Drive(t.Context(), 4, controller.Request{Text: "Make it 42", Checks: []string{"grep -q 42 answer.txt"}, Loops: new(1)})
	drivetest.Contains(t, site.Read("answer.txt"), "41")
}

func TestAReplacementCheckIsRunAndProvesNothing(t *testing.T) {
	replace := func(check string) llmtest.Response {
		return llmtest.Call("submit_final_review", map[string]any{"decision": "SUCCESS", "checks": []string{check}})
	}
	site := drivetest.New(t, runtest.Script{
		"plan":         llmtest.Sequence(llmtest.Call("submit_plan", `{"steps": ["Look"], "checks": ["exit 1"]}`)),
		"final_review": llmtest.Sequence(replace("exit 2"), replace("true")),
	})
	if result := site.Run(0); result.Verified || result.Data.Loop.Used != 2 || fmt.Sprint(result.Data.ReplacedChecks) != "[{exit 1 true} {exit 2 true}]" {
		t.Error(result.Text())
	}
}

func TestGuardEscalationReallyPauses(t *testing.T) {
	site := drivetest.New(t, runtest.Script{
		"executor": func(r *llmtest.Request) llmtest.Response {
			if strings.Contains(r.Text(), "LEAVE-IT") {
				return llmtest.Say("Done.")
			}
			return write(fmt.Sprint(".cx/", r.Turn), "x")
		},
		"guard_ruling": llmtest.Sequence(llmtest.Call("submit_guard_ruling", `{"decision": "RETRY_DIFFERENTLY", "instruction": "THE-INSTRUCTION"}`)),
	})
	drivetest.Contains(t, site.Run(3).Message, "ORBIT_GUARD_ESCALATION")
	site.Asked("guard_ruling", 2)
	site.Resume(3, "")
	drivetest.Contains(t, site.Asked("executor", 5)[3].Text(), "THE-INSTRUCTION")
	site.Resume(0, "LEAVE-IT")
}

func TestASlowCommander(t *testing.T) {
	for name, c := range map[string]struct {
		review         llmtest.Response
		limitsMs, code string
		exit           int
	}{
		"is interrupted":           {verdict("timeout_review", "INTERRUPT"), "1, 600000, 700000", "COMMANDER_TIMEOUT_INTERRUPTED", 1},
		"goes to the user":         {verdict("timeout_review", "NEEDS_USER"), "1, 600000, 700000", "COMMANDER_TIMEOUT_NEEDS_USER", 3},
		"outlasts two bad reviews": {llmtest.Error(400, "no"), "1, 1100, 700000", "COMMANDER_TIMEOUT_INTERRUPTED: the Commander had not answered after 1 s", 1},
	} {
		t.Run(name, func(t *testing.T) {
			site := drivetest.New(t, runtest.Script{"plan": llmtest.Sequence(llmtest.Hang()), "timeout_review": llmtest.Sequence(c.review)})
			site.Configure("commanderTimeoutsMs: [" + c.limitsMs + "]")
			drivetest.Contains(t, site.Run(c.exit).Message, c.code)
		})
	}
}

func TestAnExtendedCommanderKeepsItsConversation(t *testing.T) {
	reviewing := make(chan struct{})
	release := sync.OnceFunc(func() { close(reviewing) })
	site := drivetest.New(t, runtest.Script{
		"plan": func(r *llmtest.Request) llmtest.Response {
			<-reviewing
			return runtest.Plan(`"Look"`)(r)
		},
		"timeout_review": func(*llmtest.Request) llmtest.Response {
			release()
			return verdict("timeout_review", "EXTEND")
		},
	})
	site.Configure("commanderTimeoutsMs: [1, 600000, 700000]")
	site.Run(0)
	site.Asked("plan", 1)
}

func TestAnEarlySchema2RunIsReviewedOnItsReport(t *testing.T) {
	saved, err := os.ReadFile(filepath.Join("..", "state", "testdata", "schema2.json"))
	if err != nil {
		t.Fatal(err)
	}
	site := drivetest.New(t, nil)
	site.Write(".cx/state.json", string(saved))
	if result := site.Resume(0, ""); result.Data.Loop.Used != 2 || result.Data.Revision <= 6 || result.Verified {
		t.Error(result.Text())
	}
	drivetest.Contains(t, site.Asked("step_review", 2)[0].Text(), "The retry now backs off.", "fetch/retry.go")
}
