package test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/state"
)

func TestTheWebControl(t *testing.T) {
	w := newSite(t, runtest.Script{"step_review": asksOnce()}).serve()
	w.call("workspace.create", object{"path": w.Dir}, nil)
	p := w.open()
	saved := func() string {
		content, _ := os.ReadFile(filepath.Join(w.home, "settings.yaml"))
		return string(content)
	}

	p.click(".orbit-button", "V4-Flash")
	p.find(".orbit-menu", "Watchdog")
	p.shoot("1-menu")
	p.choose("Commander")
	p.shoot("2-models")
	p.choose("V4-Pro")
	p.find(".orbit-menu", "Reasoning effort")
	p.shoot("3-effort")
	if strings.Contains(saved(), pro) {
		t.Errorf("the model was saved before its effort:\n%s", saved())
	}
	p.choose("Max")
	p.find(".orbit-button", "V4-Pro")
	p.choose("Executor", "V4-Flash", "Low")
	p.find("button:not(.orbit-control *)", "Low") // the native picker

	p.choose("Mixture of Agents", "Use for hard steps")
	p.click(`[aria-label="Candidates"] button`, "2")
	p.find(`[aria-label="Candidates"] [aria-checked="true"]`, "2")
	p.find(".orbit-warning", "Choose every candidate")
	p.shoot("4-moa-incomplete")
	p.choose("Candidate 1", "V4-Flash", "High", "Candidate 2", "V4-Pro", "default", "Judge", "V4-Pro", "High", "Peer critique")
	p.click(`[aria-label="Steps per run"] button`, "4")
	p.find(`[aria-label="Steps per run"] [aria-checked="true"]`, "4")
	p.shoot("5-moa")
	p.do(chromedp.KeyEvent(kb.Escape))

	p.click("textarea", "")
	p.do(chromedp.KeyEvent("/agent-o"))
	p.find(`[role="option"]`, "agent-orbit")
	p.shoot("6-slash")
	p.click(`[role="option"]`, "agent-orbit")
	p.do(chromedp.KeyEvent("Make the answer 42" + kb.Enter))
	p.find("p", "Is 42 right?")
	p.click(`.orbit-button[data-status="needs_user"]`, "")
	p.find(".orbit-menu", "Waiting for you")
	p.shoot("7-question")

	w.call("settings.update", object{"ns": "locale", "patch": object{"preference": "zh"}}, nil)
	p.choose("所有消息交给 Orbit")
	p.find(`.orbit-button[data-enabled="true"]`, "")
	p.do(chromedp.KeyEvent(kb.Escape))
	p.click("textarea", "")
	p.do(chromedp.KeyEvent("Yes" + kb.Enter))
	p.find("p", "SUCCESS, verified")
	p.click(".orbit-button", "")
	p.find(".orbit-menu", "已完成")
	p.shoot("8-chinese")
	w.call("settings.update", object{"ns": "ui-theme", "patch": object{"preference": "dark"}}, nil)
	p.find("[data-ds-dark-theme] .orbit-menu", "")
	p.choose("多模型协作")
	p.shoot("9-chinese-moa-dark")
	p.do(chromedp.EmulateViewport(420, 760))
	p.find(`[aria-label="每次运行的步数"] button`, "5")
	p.find(`button[aria-label="发送消息"]`, "")
	p.shoot("10-narrow")

	run := w.controller().Status().Data
	route := func(model, effort string) state.Route {
		return state.Route{Provider: "deepseek-official", Model: model, ReasoningEffort: effort}
	}
	if run.Goal != "Make the answer 42" || run.Routes.Commander != route(pro, "max") || run.Routes.Executor != route(flash, "low") {
		t.Errorf("the run for %q took %+v", run.Goal, run.Routes)
	}
	if m := run.MoAPolicy; m == nil || len(m.Candidates) != 2 || m.Candidates[1] != route(pro, "") || m.Judge != route(pro, "high") || !m.PeerCritique || m.MaxMoASteps != 4 {
		t.Errorf("the run took %+v from:\n%s", m, saved())
	}
	w.replays()
}
