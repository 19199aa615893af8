package console

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel/llm/llmtest"
	"github.com/orbit/orbit/state"
)

func TestARunIsSteeredFromStartToReplay(t *testing.T) {
	executor, proceed := gated(t, mend()["executor"])
	site, c := newSite(t, asking("Which number?", runtest.Script{"executor": executor}))
	p := signedIn(c)
	if address := evaluate[string](p, "location.href"); strings.Contains(address, token) {
		t.Errorf("the token is still in the address: %s", address)
	}
	p.enter("goal", "Mend the answer")
	p.enter("checks", check)
	p.click("button", "Start run")

	p.see(".notice", "Which number?")
	p.until("document.title.startsWith('Needs you')")
	p.enter("reply", "Forty-two")
	p.click("button", "Answer")
	p.see(".activity", "Executor")
	p.see(".machine .now", "Execute")
	p.enter("text", "Keep the newline")
	p.click("button", "Send")
	p.see("#toasts", "gets your note")
	proceed()
	p.see(".event.told", "Keep the newline")
	p.see(".event.check", "Check passed")
	p.see(".notice.good", "proven by its checks")
	if !strings.Contains(site.Model.Asked("plan")[1].Text(), "Forty-two") || !strings.Contains(site.Model.Asked("executor")[1].Text(), "Keep the newline") {
		t.Error("the answer or the note did not reach its model")
	}

	p.click(".tabs a", "Changes")
	p.see(".line.removed", "41")
	p.see(".line.added", "42")
	site.Write("answer.txt", "mine\n")
	p.click("[data-key=undo]", "")
	p.click("dialog .danger", "Undo")
	p.see("dialog .notice", "answer.txt")
	untouched := site.Read("answer.txt")
	p.click("[name=force]", "")
	p.click("dialog .danger", "Undo")
	p.see(".badge", "Undone")
	if got := untouched + site.Read("answer.txt"); got != "mine\n41\n" {
		t.Errorf("the refused and the forced undo left %q", got)
	}

	p.click("[data-key=replay].button", "")
	p.see(".audit", "The chain and its seals are intact")
	p.click("button", "Verify by replay")
	p.see(".notice.good", "The replay matches")
	p.see(".machine .now", "Plan")
	p.click("[data-key=last]", "")
	p.see(".machine .now", "Needs you")
	p.click("[data-key=back]", "")
	p.see(".machine .now", "Plan")
	p.click("button", "Play")
	p.see(".machine .taken, .machine .now", "Needs you")
}

func TestAPlanIsApprovedACapRaisedAndTheRunStopped(t *testing.T) {
	site, c := newSite(t, runtest.Script{
		"plan":     runtest.Plan(`{"goal": "Mend it", "capabilities": ["shell"], "checks": ["test -s answer.txt"]}`),
		"executor": llmtest.Sequence(llmtest.Hang()),
	})
	p := signedIn(c)
	p.enter("goal", "Mend the answer")
	p.click("summary", "Limits and scope")
	p.enter("protect", "secret/**")
	p.enter("calls", "1")
	p.click("[name=approve]", "")
	p.click("button", "Start run")

	for _, granted := range []string{"shell", "test -s answer.txt", "secret/**"} {
		p.see(".notice", granted)
	}
	p.click("button", "Approve the plan")
	p.see(".notice", "ORBIT_SPEND_LIMIT")
	p.enter("calls", "5")
	p.click("button", "Resume")
	p.see(".activity", "Executor")
	p.see(".figures", "/ 5")
	p.click("[data-key=stop]", "")
	p.click("dialog .danger", "Stop")
	p.see(".badge", "Stopped")
	p.gone("[name=note]")
	if limits := c.await(state.Stopped).Data.Limits; limits.MaxCalls != 5 || len(site.Model.Asked("plan")) != 1 {
		t.Errorf("the run had the limits %+v, and %d plans", limits, len(site.Model.Asked("plan")))
	}
}

// driveHere starts a run in this process, as a terminal would, and returns its Ctrl-C.
func driveHere(t testing.TB, options controller.Options, request controller.Request) (interrupt func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var driver sync.WaitGroup
	driver.Go(func() { must(controller.New(options)).Run(ctx, request) })
	interrupt = func() { cancel(); driver.Wait() }
	t.Cleanup(interrupt)
	return interrupt
}

func TestThePageOutlastsItsServerAndTheDriver(t *testing.T) {
	executor, proceed := gated(t, mend()["executor"])
	site := runtest.New(t, runtest.Script{"executor": executor})
	c, stop := serve(t, "127.0.0.1:0", Config{Dirs: []string{site.Dir}})
	interrupt := driveHere(t, controller.Options{Dir: site.Dir}, controller.Request{Text: "Mend it", Checks: []string{check}})

	p := openTab(c)
	p.do(chromedp.Navigate(c.base))
	p.enter("token", "not-the-token")
	p.click("button", "Sign in")
	p.see(".problem", "not this server's token")
	p.enter("token", token)
	p.click("button", "Sign in")
	p.click("a", "Go to the run")
	p.see(".activity", "Executor")
	p.enter("text", "A draft")

	stop()
	p.see(".offline", "Runs go on")
	interrupt()
	serve(t, strings.TrimPrefix(c.base, "http://"), Config{Dirs: []string{site.Dir}})
	p.see(".badge", "Interrupted")
	p.gone(".offline")
	if draft := evaluate[string](p, "document.forms.note.text.value"); draft != "A draft" {
		t.Errorf("the draft became %q", draft)
	}
	proceed()
	p.click("button", "Resume")
	p.see(".notice.good", "proven by its checks")
	rows := evaluate[[]string](p, `[...document.querySelectorAll(".event")].map((e) => e.dataset.seq + e.textContent)`)
	if len(slices.Compact(slices.Sorted(slices.Values(rows)))) != len(rows) {
		t.Errorf("a row is shown twice: %q", rows)
	}
}

func TestALongTimelineLoadsItsStartOnRequest(t *testing.T) {
	reads := llmtest.Say("The first reply.")
	for i := range 150 {
		reads = reads.And("glob", object{"pattern": fmt.Sprint("*.", i)})
	}
	_, c := newSite(t, runtest.Script{"executor": llmtest.Turns(reads, write("answer.txt", "42\n"))})
	run := c.complete("Look around")
	p := signedIn(c)
	p.visit("run", run)
	p.see(".event.check", "Check passed")
	p.until(`!document.querySelector(".feed").textContent.includes("The first reply.")`)
	p.click("button", "Show earlier")
	p.see(".event.progress", "Planning")
	p.gone(".more")
	p.until(`document.querySelectorAll(".event.tool").length === 151`)
}

func TestTheSystemPageChangesModelsAndShowsImpact(t *testing.T) {
	site, c := newSite(t, nil)
	if err := os.WriteFile(site.Settings, []byte("orbit: {providers: {test: {baseURL: '"+site.Model.URL+"'}}}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	p := signedIn(c)
	p.click("a", "Choose models")
	for _, role := range []string{"commander", "executor", "watchdog"} {
		p.enter(role+"-provider", "test")
		p.enter(role+"-model", role[:1])
	}
	p.click("button", "Save")
	p.see("table", "test/e")
	p.click(".tabs a", "Doctor")
	p.see(".findings", "commander test/c, executor test/e, watchdog test/w")
	p.click(".tabs a", "Impact graph")
	p.click(".graph [data-kind=provider]", "test")
	p.see(".graph .down", "Executor")

	p.click("[data-key=theme]", "")
	p.click("[data-key=language]", "")
	p.do(chromedp.Reload())
	p.see("h1", "系统")
	p.until("getComputedStyle(document.documentElement).colorScheme === 'dark'")
}
