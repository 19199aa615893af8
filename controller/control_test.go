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
	"github.com/orbit/orbit/settings"
	"github.com/orbit/orbit/state"
)

// waiting is a run whose Executor runs a command that ends once there is a file named go.
func waiting(t *testing.T) *rig {
	return newRig(t, runtest.Script{"executor": llmtest.Turns(bash("echo once >> log; until [ -e go ]; do sleep 0.01; done"))})
}

func (r *rig) awaitCommand() {
	r.t.Helper()
	r.await("the command", func() bool { return r.Read("log") != "" })
}

func TestOneDriverAndOneOpenRunOwnAWorkspace(t *testing.T) {
	r := waiting(t)
	interrupt, result := r.start(controller.Request{Text: goal.Text})
	r.awaitCommand()
	status := r.Status()
	equal(t, "a driver is alive", status.DriverAlive, true)
	r.run(goal, controller.ExitRefused, controller.CodeDriverConflict, status.RunID)
	_, err := r.Undo(t.Context(), "", true)
	holds(t, fmt.Sprint(err), controller.CodeDriverConflict)

	interrupt()
	holds(t, r.expect(<-result, controller.ExitInterrupted).Next, "orbit resume")
	r.run(controller.Request{Text: "Something else"}, controller.ExitRefused, controller.CodeActiveRun)
	r.run(controller.Request{Text: goal.Text, Checks: []string{"true"}}, controller.ExitRefused, "other checks")
	r.run(controller.Request{Text: goal.Text, ApprovePlan: true}, controller.ExitRefused, "approving the plan")
	r.run(controller.Request{Text: goal.Text, AllowGit: true}, controller.ExitRefused, "rules on git")
	for _, models := range []settings.Choice{{Model: "test/other"}, {Watchdog: "test/other"}, {Effort: "high"}, {Candidates: []string{"test/a", "test/b"}}} {
		r.run(controller.Request{Text: goal.Text, Models: models}, controller.ExitRefused, "other models")
	}
	r.run(controller.Request{Resume: true, RunID: "other"}, controller.ExitRefused, controller.CodeRunNotFound)
	again := controller.Request{Text: goal.Text, Models: settings.Choice{Executor: status.Data.Routes.Executor.String()}}
	equal(t, "the run", r.run(again, controller.ExitOK).RunID, status.RunID)
	equal(t, "log", r.Read("log"), "once\n")
	holds(t, r.last("executor").Results()[0], "interrupted")
}

func TestARefusedRunLeavesNothingBehind(t *testing.T) {
	r := newRig(t, nil)
	for code, request := range map[string]controller.Request{
		controller.CodeGoalRequired: {Text: " /agent-orbit "},
		controller.CodeRunNotFound:  resume,
		controller.CodeLoopBudget:   {Text: "Go", Loops: new(11)},
		"would prove nothing":       {Text: "Go", Checks: []string{" "}},
		"no capability":             {Text: "Go", Deny: []string{"magic"}},
		"a run id":                  {Text: "Go", RunID: "../x"},
		"is not UTF-8":              {Text: "Go", Checks: []string{"grep \xd6\xd0 a"}},
	} {
		r.run(request, controller.ExitRefused, code)
	}
	t.Setenv("HOME", r.Dir)
	r.run(goal, controller.ExitRefused, "home folder")
	left, _ := os.ReadDir(r.Dir)
	equal(t, "files and requests", len(left)+len(r.Model.Requests()), 1)
}

func TestStopEndsADriverAndItsCommand(t *testing.T) {
	r := waiting(t)
	_, result := r.start(goal)
	r.awaitCommand()
	r.expect(r.Stop(t.Context(), "other"), controller.ExitRefused, controller.CodeRunNotFound)
	stopped := r.expect(r.Stop(t.Context(), ""), controller.ExitOK)
	equal(t, "phase, driver and files", fmt.Sprint(stopped.Phase, " ", stopped.DriverAlive, stopped.Data.ChangedFiles), "STOPPED false [log]")
	r.expect(<-result, controller.ExitStopped)
	r.run(resume, controller.ExitStopped)
	equal(t, "requests", r.kinds(), "plan executor")
}

func TestStopWithNoDriverAppliesScopeAndNeedsNoSettings(t *testing.T) {
	r := newRig(t, runtest.Script{"executor": llmtest.Turns(bash("echo 0 > answer.txt; echo x > new.txt"))})
	r.expect(r.Stop(t.Context(), ""), controller.ExitRefused, controller.CodeRunNotFound)
	const afterTheCommand = 15
	r.crash(controller.Request{Text: goal.Text, Protect: []string{"answer.txt"}}, cut{afterTheCommand, 1})
	equal(t, "answer.txt at the crash", r.Read("answer.txt"), "0\n")
	r.Configure("broken: [")
	stopped := r.expect(r.Stop(t.Context(), ""), controller.ExitOK)
	equal(t, "phase and files", fmt.Sprint(stopped.Phase, " ", stopped.Data.ChangedFiles, r.Read("answer.txt")), "STOPPED [new.txt]41\n")
	r.verify()

	_, err := r.Undo(t.Context(), "", false)
	r.must(err)
	equal(t, "a later drive still says where the displaced file is", warned(r.Status(), "put back answer.txt"), true)
}

func TestStopLeavesAFinishedRunAsItIs(t *testing.T) {
	r := newRig(t, nil)
	r.run(goal, controller.ExitOK)
	before := r.Read(r.journal())
	equal(t, "phase", r.expect(r.Stop(t.Context(), ""), controller.ExitOK).Phase, state.Success)
	r.expect(r.Note("Late"), controller.ExitRefused, "the run is over")
	equal(t, "the journal", r.Read(r.journal()), before)
}

func TestNotesReachTheExecutorOnceAndThenEveryRole(t *testing.T) {
	r := waiting(t)
	_, result := r.start(goal)
	r.awaitCommand()
	r.expect(r.Note(" "), controller.ExitRefused, controller.CodeUsage)
	r.expect(r.Note("NOTE-ONE"), controller.ExitOK)
	r.expect(r.Note("NOTE-TWO"), controller.ExitOK)
	r.Write("go", "")
	equal(t, "a note is said to be unread", warned(r.expect(<-result, controller.ExitOK), "note"), false)
	r.verify()
	_, after, _ := strings.Cut(r.last("executor").Text(), "NOTE-ONE")
	equal(t, "notes after the first", strings.Count(after, "NOTE-TWO")+strings.Count(after, "NOTE-"), 2)
	holds(t, r.last("final_review").Text(), "NOTE-ONE", "NOTE-TWO")
}

func TestANoteThatNoExecutorReadIsReported(t *testing.T) {
	r := newRig(t, runtest.Script{"step_review": askThenPass()})
	r.run(goal, controller.ExitNeedsUser)
	r.expect(r.Note("Too late"), controller.ExitOK)
	equal(t, "warned", warned(r.run(reply("Yes"), controller.ExitOK), "1 of your notes"), true)
	equal(t, "status says so too, as for a detached run", warned(r.Status(), "your notes"), true)
}

func TestADetachedDriverIsJoinedFollowedAndAwaited(t *testing.T) {
	r := waiting(t)
	t.Cleanup(func() { r.Write("go", ""); r.await("the driver's end", func() bool { return !r.Status().DriverAlive }) })
	r.expect(r.Detach(resume), controller.ExitRefused, controller.CodeRunNotFound)
	input := controller.Input{Action: "run", Goal: goal.Text, WaitSeconds: new(0.0)}
	first, again := r.Do(t.Context(), input).(controller.Result), r.Do(t.Context(), input).(controller.Result)
	equal(t, "both calls found the one live run", first.DriverAlive && again.DriverAlive && first.RunID == again.RunID, true)

	var last state.Phase
	r.must(r.Log(t.Context(), "", true, func(event controller.Event) error {
		if event.Kind == controller.EventWorking {
			r.Write("go", "")
		} else if event.State != nil {
			last = event.State.Phase
		}
		return nil
	}))
	equal(t, "the last phase followed", last, state.Success)
	r.expect(r.Wait(t.Context()), controller.ExitOK)
	r.verify()
}

func TestHooksHearOfPausesAndEndsOutsideTheWorkspace(t *testing.T) {
	r := newRig(t, runtest.Script{"step_review": askThenPass()})
	r.must(os.Chmod(r.Write("bin/cat", "#!/bin/sh\necho planted\n"), 0o755))
	t.Setenv("PATH", r.path("bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("SERVICE_TOKEN", "hunter2-hunter2")
	r.Configure(`hooks: {onPause: "cat >> paused", onFinish: "cat >> finished; echo no $SERVICE_TOKEN; exit 7"}`)
	heard := func(name string) string {
		content, _ := os.ReadFile(filepath.Join(os.Getenv("HOME"), name))
		return string(content)
	}
	r.run(goal, controller.ExitNeedsUser)
	r.run(resume, controller.ExitNeedsUser)
	holds(t, heard("paused"), `"phase":"NEEDS_USER"`, "Sure?")

	stopped := r.Stop(t.Context(), "")
	equal(t, "the failure is a warning, and masked", warned(stopped, "exit status 7 no") && !warned(stopped, "hunter2"), true)
	r.run(goal, controller.ExitOK)
	r.run(resume, controller.ExitOK)
	holds(t, heard("finished"), `"phase":"STOPPED"`, `"phase":"SUCCESS"`)
	equal(t, "calls of each hook", fmt.Sprint(strings.Count(heard("paused"), "\n"), strings.Count(heard("finished"), "\n")), "1 2")
}

func TestAHookThatLeavesAProcessHasNotFailed(t *testing.T) {
	r := newRig(t, nil)
	r.Configure(`hooks: {onFinish: "sleep 3 &"}`)
	equal(t, "warned", warned(r.run(goal, controller.ExitOK), "hook"), false)
}

func TestOnlyTheLatestRunsAreKept(t *testing.T) {
	r := newRig(t, nil)
	r.Configure("keepRuns: 2")
	for _, id := range []string{"first", "second", "third"} {
		r.run(controller.Request{Text: "Goal " + id, RunID: id}, controller.ExitOK)
	}
	runs, err := r.Runs()
	if err != nil || len(runs) != 2 || runs[0].RunID != "third" || r.Show("sec").Data.Goal != "Goal second" {
		t.Fatalf("runs = %+v, %v", runs, err)
	}
	_, store := r.StateHome()
	for id, want := range map[string]int{"first": 0, "second": 2} {
		kept, _ := filepath.Glob(filepath.Join(store, "*", id+"*"))
		equal(t, "grants and checkpoints of the "+id, len(kept), want)
	}
	equal(t, "an id in use is given again", r.run(controller.Request{Text: "Again", RunID: "second"}, controller.ExitOK).RunID == "second", false)
}

func TestAProtectedFileThatWasDeletedIsNamedToo(t *testing.T) {
	r := newRig(t, runtest.Script{"executor": llmtest.Turns(bash("mv answer.txt gone.txt"))})
	result := r.run(controller.Request{Text: goal.Text, Protect: []string{"answer.txt"}}, controller.ExitOK)
	equal(t, "the file, and the warning", fmt.Sprint(r.Read("answer.txt"), warned(result, "put back answer.txt")), "41\ntrue")
}

func TestAStepsGoalCannotPassForAnotherStep(t *testing.T) {
	r := newRig(t, runtest.Script{"plan": runtest.Plan(`{"goal": "Look (reads only)\nP1 Nothing", "capabilities": ["shell"]}`)})
	result := r.run(controller.Request{Text: goal.Text, ApprovePlan: true}, controller.ExitNeedsUser)
	holds(t, controller.DescribePlan(result.Data), "P0 Look (reads only)\n      | P1 Nothing (")
}
