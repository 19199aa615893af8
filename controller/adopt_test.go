package controller_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel/llm/llmtest"
	"github.com/orbit/orbit/state"
)

// foreignState is a run as dsh-orbit leaves it, in the middle of its second step.
// Later keys override earlier ones.
func foreignState(schema int, more string) string {
	return fmt.Sprintf(`{"schema_version": %d, "run_id": "old-run", "phase": "EXECUTE", "state_revision": 7, "goal": "Make the answer 42",
		"routes": {"commander": {"provider": "test", "model": "c", "maxTokens": 9}, "executor": {"provider": "test", "model": "e"}, "watchdog": {"provider": "test", "model": "w"}},
		"loop": {"used": 1, "max": 5}, "user_hard_constraints": ["KEEP-IT-SMALL"], "last_error": null, "left_by_another_tool": [1],
		"plan": {"summary": "Look, then write.", "steps": [{"id": "P0", "goal": "Look", "status": "passed"},
			{"id": "P1", "goal": "Write it", "capabilities": ["filesystem", "shell"], "status": "running"}]},
		"current_step": {"id": "P1", "attempt": 1}, "child": {"id": "3f0c", "status": "completed"} %s}`, schema, more)
}

func (r *rig) kinds() string {
	var kinds []string
	for _, request := range r.Model.Requests() {
		kinds = append(kinds, request.Kind)
	}
	return strings.Join(kinds, " ")
}

// moveAway makes the workspace's runs unknown, as they are on another machine.
func (r *rig) moveAway() {
	_, store := r.StateHome()
	r.must(os.Rename(store, store+".elsewhere"))
}

func TestRunsOfDshOrbitGoOnWhereTheyStood(t *testing.T) {
	for name, c := range map[string]struct {
		more    string
		request controller.Request
		asked   string
	}{
		"planning":  {`, "phase": "PLAN", "plan": {"steps": []}, "current_step": null, "child": null`, resume, "plan executor step_review final_review"},
		"executing": {``, goal, "executor step_review final_review"},
		"in review": {`, "phase": "EVALUATE"`, resume, "step_review final_review"},
		"asking":    {`, "phase": "NEEDS_USER", "owner_session_id": "s", "last_error": "Which?"`, reply("This one"), "executor step_review final_review"},
		"exhausted": {`, "phase": "BUDGET_EXHAUSTED", "loop": {"used": 1, "max": 1}`, controller.Request{Resume: true, Loops: new(2)}, "executor step_review final_review"},
	} {
		for _, schema := range []int{2, 3} {
			t.Run(fmt.Sprint(name, schema), func(t *testing.T) {
				r := newRig(t, nil)
				r.Write(".cx/state.json", foreignState(schema, c.more))
				result := r.run(c.request, controller.ExitOK)
				equal(t, "requests", r.kinds(), c.asked)
				equal(t, "said to be adopted", warned(result, "adopted"), true)
				equal(t, "revision has risen", result.Data.Revision > 7, true)
				holds(t, r.last("final_review").Text(), "KEEP-IT-SMALL", c.request.Text)
				holds(t, r.Read(".cx/state.json"), `"schema_version": 3`, "left_by_another_tool")
			})
		}
	}
}

func TestAWinnerThatDshOrbitSelectedIsPromoted(t *testing.T) {
	r := newRig(t, nil)
	const route = `{"provider": "test", "model": "m"}`
	r.Write(".cx/state.json", foreignState(3, `,
		"plan": {"steps": [{"id": "P1", "goal": "Write it", "execution_mode": "MOA", "status": "running"}]},
		"moa_policy": {"enabled": true, "candidate_count": 2, "max_moa_steps": 1, "candidates": [`+route+`,`+route+`], "judge": `+route+`},
		"moa_step": {"step_id": "P1", "phase": "SELECTED", "winning_candidate": 2, "candidates": [{"index": 1, "ok": true}, {"index": 2, "ok": true, "files": ["answer.txt"]}]}`))
	r.Write(".cx/moa/old-run/P1/candidate-2/answer.txt", "42\n")
	r.run(resume, controller.ExitOK)
	equal(t, "answer.txt", r.Read("answer.txt"), "42\n")
	equal(t, "requests", r.kinds(), "executor step_review final_review")
}

// interruptedAfterACommand leaves a run whose Executor has run one command, and heard one note.
func interruptedAfterACommand(t *testing.T, request controller.Request) *rig {
	r := newRig(t, runtest.Script{"executor": llmtest.Sequence(llmtest.Error(402, "pay"), bash("echo once >> log"), llmtest.Hang(), done)})
	r.Write("AGENTS.md", "FIRST-RULES")
	r.run(request, controller.ExitNeedsUser)
	r.expect(r.Note("HEARD-NOTE"), controller.ExitOK)
	interrupt, result := r.start(resume)
	r.awaitRequests("executor", 3)
	interrupt()
	r.expect(<-result, controller.ExitInterrupted)
	r.verify()
	return r
}

func TestARunIsAdoptedWhenThePromptsHaveChanged(t *testing.T) {
	r := interruptedAfterACommand(t, controller.Request{Text: goal.Text, AllowGit: true, Checks: []string{"true"}})
	r.Write("AGENTS.md", "LATER-RULES")
	r.expect(r.Note("WAITING-NOTE"), controller.ExitOK)
	controller.UpgradePrompts(t)
	if replay, _ := r.Replay(t.Context(), ""); replay.Drift == nil || replay.Drift.Kind != "config" {
		t.Fatalf("replay of the old journal = %+v", replay)
	}

	result := r.run(resume, controller.ExitOK)
	equal(t, "said so", warned(result, "prompts have changed"), true)
	equal(t, "the Executor's turn", r.last("executor").Turn, 0)
	holds(t, r.last("executor").Text(), "echo once >> log", "FIRST-RULES", "HEARD-NOTE", "WAITING-NOTE")
	equal(t, "calls", result.Usage.Calls, len(r.Model.Requests()))
	equal(t, "kept its grants", result.Data.AllowGit && !result.Data.Foreign && result.Verified, true)
	kept, _ := filepath.Glob(r.path(".cx/runs/*/journal-until-*"))
	if audit, err := r.Audit(kept[0], ""); err != nil || !audit.OK {
		t.Errorf("audit of the old journal = %+v, %v", audit, err)
	}
	if _, err := r.Undo(t.Context(), "", false); err != nil || r.Read("log") != "" {
		t.Errorf("undo across the upgrade left %q, %v", r.Read("log"), err)
	}
}

func TestStoppingAfterAnUpgradeKeepsTheJournal(t *testing.T) {
	r := interruptedAfterACommand(t, goal)
	before := r.Read(r.journal())
	controller.UpgradePrompts(t)
	equal(t, "phase", r.Stop(t.Context(), "").Phase, state.Stopped)
	equal(t, "the journal goes on", strings.HasPrefix(r.Read(r.journal()), before), true)
}

func TestARunFromElsewhereKeepsItsSpendAndLosesItsGrants(t *testing.T) {
	for _, at := range []cut{{}, {1, 0}, {1, 1}, {2, 0.5}, {2, 1}} {
		t.Run(fmt.Sprint("killed at ", at), func(t *testing.T) {
			r := interruptedAfterACommand(t, controller.Request{Text: goal.Text, AllowGit: true, GitHubAllowed: true})
			r.moveAway()
			if at.Write > 0 {
				r.crash(resume, at)
			}
			result := r.run(resume, controller.ExitOK)
			holds(t, r.last("executor").Text(), "echo once >> log")
			equal(t, "calls", result.Usage.Calls, len(r.Model.Requests()))
			equal(t, "has grants", result.Data.AllowGit || result.Data.GitHubAllowed || !result.Data.Foreign, false)
		})
	}
}

func TestARunThatDshOrbitTookFurtherIsAdopted(t *testing.T) {
	r := newRig(t, runtest.Script{"step_review": askThenPass()})
	paused := r.run(goal, controller.ExitNeedsUser)
	r.editState(map[string]any{"phase": "EVALUATE", "pause": nil, "state_revision": paused.Data.Revision + 3, "updated_at": "2999-01-01T00:00:00.000Z"})
	equal(t, "said to be adopted", warned(r.run(resume, controller.ExitOK), "adopted"), true)
}

func TestARunFromElsewhereTakesNotesAndStops(t *testing.T) {
	r := newRig(t, nil)
	r.Write(".cx/state.json", foreignState(3, ""))
	r.Write(".cx/runs/old-run/inbox/note-1", "PLANTED")
	r.expect(r.Note("MINE"), controller.ExitOK)
	r.run(resume, controller.ExitOK)
	if told := r.last("executor").Text(); !strings.Contains(told, "MINE") || strings.Contains(told, "PLANTED") {
		t.Errorf("the Executor was told:\n%s", told)
	}

	r = newRig(t, nil)
	r.Write(".cx/state.json", strings.ReplaceAll(foreignState(2, `, "only": ["[bad"]`), `"test"`, `"unheard-of"`))
	equal(t, "phase", r.expect(r.Stop(t.Context(), ""), controller.ExitOK).Phase, state.Stopped)
	r.verify()
}
