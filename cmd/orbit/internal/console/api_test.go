package console

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel/llm/llmtest"
	"github.com/orbit/orbit/state"
)

func TestAQuestionIsAnsweredOnlyByTheController(t *testing.T) {
	site, c := newSite(t, asking("Which number?", mend()))
	c.expect(200, "POST /api/controller", object{"action": "run", "goal": "Mend it", "checks": []string{check}, "wait_seconds": patience.Seconds()}, `"phase":"NEEDS_USER"`, "Which number?")
	c.expect(200, "POST /api/runs", object{"goal": "Something else"}, controller.CodeActiveRun)
	c.expect(200, "POST /api/controller", object{"action": "resume", "goal": "Forty-two", "wait_seconds": patience.Seconds()}, `"phase":"SUCCESS"`, `"verified":true`)
	if plans := site.Model.Asked("plan"); len(plans) != 2 || !strings.Contains(plans[1].Text(), "Forty-two") {
		t.Errorf("the reply did not reach the second of %d plans", len(plans))
	}
}

func TestAFinishedRunIsReadAndUndone(t *testing.T) {
	long := strings.Repeat("长", maxEventText) + "the end"
	site, c := newSite(t, runtest.Script{"executor": llmtest.Turns(write("answer.txt", "42\n"), llmtest.Say(long))})
	earlier := "/api/runs/" + c.complete("The first goal")
	site.Write("answer.txt", "40\n")
	id := c.complete("The second goal")
	run, journal := "/api/runs/"+id, ".cx/runs/"+id+"/journal.jsonl"

	c.expect(200, "GET "+earlier, nil, `"current":false`, "The first goal")
	c.expect(200, "GET /api/runs/"+id[:8], nil, `"current":true`, `"verified":true`)
	c.expect(200, "GET "+earlier+"/changes", nil, `-41\n+42`)
	c.expect(200, "GET "+run+"/changes?step=P0", nil, `-40\n+42`)
	c.expect(200, "GET "+run+"/replay", nil, `"ok":true`, `"phase":"SUCCESS"`)
	c.expect(200, "GET "+run+"/audit", nil, `"ok":true`, `"seals_checked":true`)
	c.expect(200, "GET "+run+"/diff/"+id, nil, `"ok":true`)
	c.expect(200, "GET "+earlier+"/diff/"+id, nil, `"ok":false`, `"difference"`)
	if c.expect(200, "GET "+run+"/trace", nil) != site.Read(journal) {
		t.Error("the download is not the journal")
	}
	for _, bad := range []string{"/changes?step=P9", "/records/0", "/records/9999", "/records/x", "/timeline?count=-1", "/events?after=x"} {
		c.expect(400, "GET "+run+bad, nil, controller.CodeUsage)
	}

	whole := fetch[controller.Page](c, "GET "+run+"/timeline", nil).Events
	var paged []controller.Event
	for page := (controller.Page{}); paged == nil || page.Earlier > 0; paged = append(page.Events, paged...) {
		page = fetch[controller.Page](c, fmt.Sprintf("GET %s/timeline?count=1&before=%d", run, page.Earlier), nil)
	}
	sameEvents(t, paged, whole)
	step := fetch[controller.Page](c, "GET "+run+"/timeline?step=P0", nil).Events
	sameEvents(t, step, slices.DeleteFunc(slices.Clone(whole), func(e controller.Event) bool { return e.Step != "P0" }))
	if last := step[len(step)-1].Title; last != "Step P0 passed" {
		t.Errorf("the step ends with %q", last)
	}
	reply := whole[slices.IndexFunc(whole, func(e controller.Event) bool { return e.Kind == controller.EventReply && e.Text != "" })]
	if len(reply.Text) > maxEventText+100 {
		t.Errorf("an event has %d bytes of text", len(reply.Text))
	}
	c.expect(200, fmt.Sprintf("GET %s/records/%d", run, reply.Seq), nil, long)

	c.expect(404, "POST "+earlier+"/undo", object{}, "not the workspace's latest run")
	c.expect(200, "POST "+run+"/note", object{"text": "Too late"}, `"ok":false`, "the run is over")
	site.Write("answer.txt", "mine\n")
	c.expect(200, "POST "+run+"/undo", object{}, `"ok":false`, `"conflicts":["answer.txt"]`)
	c.expect(200, "POST "+run+"/undo", object{"force": true}, `"files":["answer.txt"]`)
	if got := site.Read("answer.txt"); got != "40\n" {
		t.Errorf("after the undo, the file holds %q", got)
	}

	sound := site.Read(journal)
	defer site.Write(journal, sound)
	site.Write(journal, strings.Join(strings.SplitAfter(sound, "\n")[:3], ""))
	c.expect(200, "GET "+run+"/timeline", nil, `"last":3}`)
	site.Write(journal, strings.Replace(sound, "All done.", "All gone.", 1))
	c.expect(200, "GET "+run+"/audit", nil, `"ok":false`, `"broken_at"`)
	c.expect(200, "GET "+run+"/replay", nil, `"ok":false`)
	c.expect(409, "GET "+run+"/timeline", nil, controller.CodeJournal)
	c.expect(200, "GET "+run+"/events", nil, "event: error", controller.CodeJournal)
}

func TestSettingsChangeRoutesAndNothingElse(t *testing.T) {
	site, c := newSite(t, mend())
	site.Configure("keepRuns: 7 # mine")
	c.expect(400, "PUT /api/settings", object{"hooks": object{"onFinish": "true"}}, "hooks")
	c.expect(400, "PUT /api/settings", object{"routes": object{"executor": object{"provider": "test", "model": "x", "baseURL": site.Model.URL}}}, "baseURL")
	c.expect(200, "PUT /api/settings", object{"routes": object{"executor": object{"provider": "test", "model": "newer"}}}, `"model":"newer"`, `"model":"commander"`)
	if saved := string(must(os.ReadFile(site.Settings))); !strings.Contains(saved, "keepRuns: 7 # mine") {
		t.Errorf("the rest of the file was not kept:\n%s", saved)
	}
	c.complete("Mend it")
	if got := site.Model.Asked("executor")[0].Model; got != "newer" {
		t.Errorf("the next run asked %q", got)
	}

	site.Configure("kepRuns: 7")
	c.expect(200, "GET /api/settings", nil, "kepRuns")
	c.expect(200, "POST /api/doctor", object{}, `"status":"fail"`, "kepRuns")
	c.expect(400, "GET /api/system", nil, "kepRuns")
}

func TestARunOutlivesItsServer(t *testing.T) {
	executor, finish := gated(t, mend()["executor"])
	site, second := newSite(t, runtest.Script{"executor": executor})
	server := exec.CommandContext(t.Context(), must(os.Executable()), "serve")
	server.Dir = site.Dir
	printed := bufio.NewReader(must(server.StdoutPipe()))
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	first := client{t: t, base: strings.TrimSpace(must(printed.ReadString('\n')))}
	run := first.start(object{"goal": "Mend it", "checks": []string{check}})
	eventually(t, "the Executor's call", func() bool { return len(site.Model.Asked("executor")) > 0 })
	if err := server.Process.Kill(); err != nil || server.Wait() == nil {
		t.Fatal("the server was not killed:", err)
	}

	second.expect(200, "GET /api/runs/"+run, nil, `"driver_alive":true`)
	second.expect(409, "POST /api/runs/"+run+"/undo", object{}, controller.CodeDriverConflict)
	finish()
	if result := second.await(state.Success); !result.Verified || result.RunID != run {
		t.Errorf("the run ended as %+v", result)
	}
}
