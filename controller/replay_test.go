package controller_test

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/kernel/llm/llmtest"
)

func (r *rig) records() []*kernel.Record {
	r.t.Helper()
	records, err := kernel.NewReader(strings.NewReader(r.Read(r.journal())), kernel.Position{}).Rest()
	r.must(err)
	return records
}

// rechain makes a journal whose links hold, as anybody can.
func rechain(t *testing.T, records []*kernel.Record) string {
	var out bytes.Buffer
	journal := kernel.NewJournal(&out)
	for _, record := range records {
		if err := journal.Append(new(*record), false); err != nil {
			t.Fatal(err)
		}
	}
	return out.String()
}

func TestAJournalReplaysAloneAndShowsWhatWasChanged(t *testing.T) {
	r := corrected.begin(t)
	r.run(corrected.request, controller.ExitOK)
	journal, records := r.Read(r.journal()), r.records()
	home, _ := r.StateHome()
	key, err := os.ReadFile(home + "/audit.key")
	r.must(err)

	elsewhere := newRig(t, nil)
	elsewhere.Configure("broken: [")
	replay := func(content string) controller.Replay {
		verdict, err := elsewhere.Replay(t.Context(), elsewhere.Write("trace.jsonl", content))
		elsewhere.must(err)
		return verdict
	}
	equal(t, "the whole journal replays", replay(journal).OK, true)
	equal(t, "and with Windows line ends", replay("\ufeff"+strings.ReplaceAll(journal, "\n", "\r\n")).OK, true)
	holds(t, replay(strings.Replace(journal, "Thinking.", "Sleeping.", 1)).Message, controller.CodeJournal)
	holds(t, replay("").Message, controller.CodeJournal)
	holds(t, replay(rechain(t, slices.Delete(slices.Clone(records), len(records)-2, len(records)-1))).Message, "DRIFT")

	failed := records[slices.IndexFunc(records, func(r *kernel.Record) bool { return r.Method == "check" && r.Ends() })]
	failed.Result = bytes.Replace(failed.Result, []byte(`"passed":false`), []byte(`"passed":true`), 1)
	if drift := replay(rechain(t, records)).Drift; drift == nil || drift.Stream != failed.Stream {
		t.Errorf("a forged check gave the drift %+v", drift)
	}
	if audit, err := elsewhere.Audit("trace.jsonl", strings.TrimSpace(string(key))); err != nil || audit.OK {
		t.Errorf("audit of the forgery = %+v, %v", audit, err)
	}
	left, _ := os.ReadDir(elsewhere.Dir)
	equal(t, "files, requests and the answer", fmt.Sprint(len(left), len(elsewhere.Model.Requests()), elsewhere.Read("answer.txt")), "2 041\n")
}

func TestEachTurnAddsOnlyItsOwnBytes(t *testing.T) {
	const turns = 60
	r := newRig(t, runtest.Script{"executor": func(r *llmtest.Request) llmtest.Response {
		if r.Turn == turns {
			return done
		}
		return llmtest.Call("read", map[string]any{"file_path": "long.txt", "offset": 1 + r.Turn, "limit": 50})
	}})
	r.Write("long.txt", strings.Repeat("a line of some length\n", 200))
	r.run(goal, controller.ExitOK)

	sizes, asked := 0, r.Model.Asked("executor")
	for line := range strings.Lines(r.Read(r.journal())) {
		if strings.Contains(line, `"stream":"executor/`) && !strings.Contains(line, `"method":"open"`) {
			sizes += len(line)
		}
	}
	if beyond := (sizes - len(strings.Join(asked[turns].Results(), ""))) / turns; beyond > 3000 {
		t.Errorf("a turn takes %d bytes beyond its results", beyond)
	}
	for i, request := range asked[1:] {
		if !strings.HasPrefix(request.Text(), asked[i].Text()) || !slices.Equal(request.Tools, asked[i].Tools) {
			t.Fatalf("request %d does not extend the one before", i+1)
		}
	}
}

func TestNoCheckResultOutlivesItsDrive(t *testing.T) {
	r := newRig(t, runtest.Script{"final_review": llmtest.Sequence(llmtest.Call("submit_final_review", `{"decision": "NEEDS_USER", "reason": "Sure?"}`), decide("final_review", "SUCCESS"))})
	r.Write("answer.txt", "42\n")
	equal(t, "the check passed", r.run(controller.Request{Text: goal.Text, Checks: []string{answerIs42}, Loops: new(1)}, controller.ExitNeedsUser).Checks[0].Passed, true)
	r.Write("answer.txt", "41\n")
	equal(t, "verified", r.run(reply("Go on"), controller.ExitExhausted).Verified, false)
}

func TestAResumedExecutorHearsThatItsJobsAreGone(t *testing.T) {
	r := newRig(t, runtest.Script{"executor": llmtest.Sequence(llmtest.Call("bash", `{"command": "sleep 600", "run_in_background": true}`), llmtest.Error(402, "pay"), done)})
	r.run(goal, controller.ExitNeedsUser)
	r.run(resume, controller.ExitOK)
	holds(t, r.last("executor").Text(), "background jobs are gone")
}
