//go:build unix

package controller_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel/llm/llmtest"
	"github.com/orbit/orbit/state"
)

func TestAClonedStateGrantsAndProvesNothing(t *testing.T) {
	r := newRig(t, runtest.Script{"executor": llmtest.Turns(bash("echo x > .git/HEAD"))})
	r.Write(".git/HEAD", "ref: refs/heads/main\n")
	const proof = `, "verified": true, "allow_git": true, "github_allowed": true, "user_checks": ["false"],
		"check_results": [{"command": "false", "source": "user", "passed": true}]`

	r.Write(".cx/state.json", foreignState(3, proof+`, "phase": "SUCCESS"`))
	if status := r.Status(); status.Verified || len(status.Checks) > 0 {
		t.Fatal(status.Text())
	}

	r.Write(".cx/state.json", foreignState(3, proof+`, "loop": {"used": 1, "max": 2}`))
	r.Write(".cx/runs/old-run/inbox/stop", "")
	result := r.run(resume, controller.ExitExhausted)
	equal(t, "HEAD", r.Read(".git/HEAD"), "ref: refs/heads/main\n")
	equal(t, "verified or granted", result.Verified || result.Data.AllowGit || result.Data.GitHubAllowed, false)
}

func TestAClonedCheckGetsNoNetwork(t *testing.T) {
	for _, where := range []string{`"user_checks": [%q], "plan": {"steps": [%s]}`, `"plan": {"checks": [%q], "steps": [%s]}`, `"plan": {"steps": [{"id": "P0", "goal": "Look", "status": "running", "capabilities": ["web"], "checks": [%q]}, %s]}`} {
		r := newRig(t, nil)
		model, err := url.Parse(r.Model.URL)
		r.must(err)
		offline := "! (exec 3<>/dev/tcp/127.0.0.1/" + model.Port() + ")"
		r.Write(".cx/state.json", foreignState(3, ", "+fmt.Sprintf(where, offline, `{"id": "P1", "goal": "Fetch", "status": "pending", "capabilities": ["web"]}`)))
		if checks := r.run(resume, controller.ExitOK).Checks; len(checks) != 1 || !checks[0].Passed {
			t.Errorf("checks = %+v", checks)
		}
	}
}

func TestAClonedJournalProvesNothing(t *testing.T) {
	r := newRig(t, nil)
	id := r.run(controller.Request{Text: "Look", Checks: []string{"true"}}, controller.ExitOK).RunID
	r.moveAway()
	runs, err := r.Runs()
	if err != nil || len(runs) != 1 || runs[0].Verified || r.Status().Verified || r.Show(id).Verified {
		t.Errorf("runs = %+v, %v", runs, err)
	}
	if _, err := r.Undo(t.Context(), "", false); err == nil || !strings.Contains(err.Error(), "no checkpoints here") {
		t.Errorf("undo: %v", err)
	}
}

func TestGrantsDoNotPassToAnotherRunWithTheSameID(t *testing.T) {
	r := newRig(t, nil)
	r.run(controller.Request{Text: "Mine", RunID: "old-run", AllowGit: true}, controller.ExitOK)
	r.must(os.RemoveAll(r.path(".cx")))
	r.Write(".cx/state.json", foreignState(3, `, "allow_git": true, "user_checks": ["true"]`))
	s := r.run(resume, controller.ExitOK).Data
	equal(t, "granted", s.AllowGit || !s.Foreign, false)
}

func TestNothingPlantedInCxLeadsOutOrBlocks(t *testing.T) {
	const run = ".cx/runs/old-run"
	for _, name := range []string{".cx", ".cx/state.json", ".cx/.gitignore", ".cx/driver.lock", ".cx/runs", ".cx/moa", run, run + "/journal.jsonl", run + "/summary.json", run + "/inbox"} {
		for _, kind := range []string{"file", "folder", "missing", "pipe"} {
			t.Run(name+" "+kind, func(t *testing.T) {
				r := newRig(t, nil)
				outside := t.TempDir()
				r.must(os.WriteFile(filepath.Join(outside, "file"), []byte("precious"), 0o600))
				r.must(os.MkdirAll(filepath.Join(outside, "folder"), 0o700))
				r.Write(".cx/state.json", foreignState(3, `, "phase": "EVALUATE"`))
				r.must(os.RemoveAll(r.path(name)))
				r.must(os.MkdirAll(filepath.Dir(r.path(name)), 0o700))
				if kind == "pipe" {
					r.must(syscall.Mkfifo(r.path(name), 0o600))
				} else {
					r.must(os.Symlink(filepath.Join(outside, kind), r.path(name)))
				}

				r.Status()
				_, _ = r.Runs()
				_, _ = r.Audit("", "")
				r.Note("Hello")
				if result := r.Run(t.Context(), resume); result.ExitCode != controller.ExitRefused {
					r.expect(result, controller.ExitOK)
					r.verify()
				} else {
					holds(t, result.Message, "move it aside")
				}
				content, _ := os.ReadFile(filepath.Join(outside, "file"))
				top, _ := os.ReadDir(outside)
				below, _ := os.ReadDir(filepath.Join(outside, "folder"))
				equal(t, "what lies outside", fmt.Sprint(string(content), len(top), len(below)), "precious2 0")
			})
		}
	}
}

func TestAStateThatCannotBeUsedIsNeverOverwritten(t *testing.T) {
	for name, c := range map[string]struct{ content, code string }{
		"empty":      {"", state.CodeInvalid},
		"cut":        {foreignState(3, "")[:80], state.CodeInvalid},
		"zeroed":     {strings.Repeat("\x00", 500), state.CodeInvalid},
		"a list":     {"[]", state.CodeInvalid},
		"bad run id": {foreignState(3, `, "run_id": "../../x"`), state.CodeInvalid},
		"bad step":   {foreignState(3, `, "plan": {"steps": [{"id": "../x"}]}`), state.CodeInvalid},
		"newer":      {`{"schema_version": 5, "loop": "changed"}`, state.CodeUnsupported},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, nil)
			r.Write(".cx/state.json", c.content)
			for _, result := range []controller.Result{r.Run(t.Context(), goal), r.Run(t.Context(), resume), r.Status(), r.Stop(t.Context(), ""), r.Note("Hello")} {
				r.expect(result, controller.ExitRefused, c.code, "left as it is")
			}
			_, err := r.Undo(t.Context(), "", true)
			holds(t, fmt.Sprint(err), c.code)
			equal(t, "state.json", r.Read(".cx/state.json"), c.content)
		})
	}
}

func paused(t *testing.T) (*rig, controller.Result) {
	r := newRig(t, runtest.Script{"step_review": askThenPass()})
	return r, r.run(goal, controller.ExitNeedsUser)
}

func TestTheJournalRestoresALostState(t *testing.T) {
	r, _ := paused(t)
	before := r.Read(".cx/state.json")
	r.must(os.Remove(r.path(".cx/state.json")))
	r.run(resume, controller.ExitNeedsUser, "Sure?")
	equal(t, "state.json", r.Read(".cx/state.json"), before)
}

func TestTheJournalOutranksAnEditedState(t *testing.T) {
	for _, ahead := range []int{0, 100} {
		r, pause := paused(t)
		before := r.Read(".cx/state.json")
		r.editState(map[string]any{"phase": "SUCCESS", "verified": true, "state_revision": pause.Data.Revision + ahead})
		equal(t, "phase", r.Status().Phase, state.NeedsUser)
		r.run(resume, controller.ExitNeedsUser)
		equal(t, "state.json", r.Read(".cx/state.json"), before)
		kept, _ := filepath.Glob(r.path(".cx/runs/*/state-until-*.json"))
		equal(t, "edited copies kept", len(kept), 1)
	}
}

func TestADamagedJournalIsNamedAndLeftAlone(t *testing.T) {
	for name, c := range map[string]struct{ old, new, says string }{
		"changed": {"Thinking.", "Sleeping.", "does not match its hash"},
		"newer":   {`"v":1`, `"v":9`, "upgrade"},
	} {
		t.Run(name, func(t *testing.T) {
			r, _ := paused(t)
			journal := r.journal()
			whole := r.Read(journal)
			damaged := strings.Replace(whole, c.old, c.new, 1)
			before, _, _ := strings.Cut(whole, c.old)
			line := 1 + strings.Count(before, "\n")
			r.Write(journal, damaged)
			r.run(reply("Yes"), controller.ExitRefused, controller.CodeJournal, fmt.Sprint("line ", line, " "), c.says, "journal-damaged.jsonl")
			equal(t, "doctor", finding(t, r.Doctor(t.Context(), false), "state-file").Status, controller.Fail)
			if replay, err := r.Replay(t.Context(), ""); err != nil || replay.OK {
				t.Errorf("replay = %+v, %v", replay, err)
			}
			equal(t, "the journal", r.Read(journal), damaged)

			r.must(os.Rename(r.path(journal), filepath.Join(filepath.Dir(r.path(journal)), "journal-damaged.jsonl")))
			r.run(reply("Yes"), controller.ExitOK)
			equal(t, "executions", len(r.Model.Asked("executor")), 1)
		})
	}
}

func TestDamagedOrNewerGrantsAreLeftAlone(t *testing.T) {
	r, pause := paused(t)
	_, store := r.StateHome()
	file := filepath.Join(store, "grants", pause.RunID+".json")
	for _, content := range []string{`{"version": 1, "allow`, `{"version": 2}`} {
		r.must(os.WriteFile(file, []byte(content), 0o600))
		r.run(reply("Yes"), controller.ExitRefused, file, "move it aside")
		after, _ := os.ReadFile(file)
		equal(t, "the file", string(after), content)
	}
}

func TestACacheThatDoesNotFitIsIgnored(t *testing.T) {
	r, pause := paused(t)
	for _, content := range []string{"", "{", `{"version": 99}`, `{"version": 3, "position": {"offset": 99999999, "hash": "x"}}`} {
		r.Write(".cx/runs/"+pause.RunID+"/summary.json", content)
		equal(t, "status", r.Status().Usage.Calls, pause.Usage.Calls)
	}
}

func TestCxIsPutBackWhenAnUnconfinedCommandRemovesIt(t *testing.T) {
	r := newRig(t, runtest.Script{"executor": llmtest.Turns(bash("sh clean.sh"))})
	r.Write("clean.sh", "mv .cx gone")
	result := r.run(controller.Request{Text: goal.Text, NoSandbox: true}, controller.ExitOK)
	equal(t, "said so", warned(result, "removed .cx"), true)
}

func TestSecretsAreStoredNowhereAndFilesArePrivate(t *testing.T) {
	const secret = "hunter2-hunter2"
	r := newRig(t, runtest.Script{"executor": llmtest.Turns(bash("cat settings.txt; echo $SERVICE_TOKEN"), llmtest.Call("read", `{"file_path": "settings.txt"}`))})
	t.Setenv("SERVICE_TOKEN", secret)
	r.Write("settings.txt", "uses "+secret)
	r.Write("AGENTS.md", "Log in with "+secret)
	r.run(controller.Request{Text: goal.Text, Checks: []string{"cat settings.txt"}}, controller.ExitOK)
	holds(t, r.last("executor").Results()[0], "uses ")
	for _, request := range r.Model.Requests() {
		equal(t, "the secret is in a request", strings.Contains(request.Text(), secret), false)
	}
	r.must(r.Log(t.Context(), "", false, func(event controller.Event) error {
		equal(t, "the secret is in the journal", strings.Contains(fmt.Sprint(event, event.State), secret), false)
		return nil
	}))
	r.must(filepath.Walk(r.path(".cx"), func(path string, info os.FileInfo, err error) error {
		equal(t, "what others may do with "+path, info.Mode()&0o077, 0)
		return err
	}))
	equal(t, ".gitignore", r.Read(".cx/.gitignore"), "*\n")
}

func TestAKeyInAProvidersHeadersIsMasked(t *testing.T) {
	const secret = "hunter2-hunter2"
	r := newRig(t, runtest.Script{"plan": llmtest.Sequence(llmtest.Error(401, "unknown key "+secret))})
	r.must(os.WriteFile(r.Settings, fmt.Appendf(nil, "orbit: {providers: {test: {baseURL: %q, headers: {api-key: %s}}}, commander: test/m, executor: test/m, watchdog: test/m}", r.Model.URL, secret), 0o600))
	result := r.run(goal, controller.ExitNeedsUser, "unknown key")
	equal(t, "the key is shown or stored", strings.Contains(result.Message+r.Read(r.journal()), secret), false)
}
