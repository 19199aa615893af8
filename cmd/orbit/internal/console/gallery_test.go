package console

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel/llm"
	"github.com/orbit/orbit/kernel/llm/llmtest"
	"github.com/orbit/orbit/state"
)

var screenshots = flag.String("screenshots", "", "a folder in which TestEveryPageFits saves a picture of each page")

const (
	slug      = "#!/bin/sh\n# Prints a title as a slug for a URL.\nprintf '%s\\n' \"$1\" |\n  tr A-Z a-z |\n  sed 's/ /-/g'\n"
	slugTests = `is() { [ "$(sh slug.sh "$1")" = "$2" ] && echo "ok   $1" || { echo "FAIL $1: got $(sh slug.sh "$1"), want $2"; exit 1; }; }
[ "$1" = edges ] || is 'Rock & Roll' rock-roll
[ "$1" = symbols ] || is '(Why not?)' why-not
`
	slugSettings = `moa: {enabled: true, candidateCount: 3, candidates: [test/swift, test/steady, test/deep], judge: test/judge}
  prices: {test/commander: {input: 2, output: 8, cacheHit: 0.2}, "*": {input: 0.3, output: 1.2, cacheHit: 0.03}}`
)

// slugRun has a contest, a correction and a third step, whose Executor is last.
func slugRun(last llmtest.Handler) runtest.Script {
	step := func(goal string, checks ...string) object {
		return object{"goal": goal, "capabilities": []string{"filesystem", "shell"}, "checks": checks, "files": []string{"slug.sh"}}
	}
	contest := step("Turn each run of symbols into one dash", "sh test.sh symbols")
	contest["execution_mode"] = state.MoA
	plan := llmtest.Call("submit_plan", object{"summary": "Mend slug.sh, then document it", "steps": []object{
		contest, step("Trim dashes from both ends", "sh test.sh edges"), {"goal": "Describe the rules in README.md", "capabilities": []string{"filesystem"}},
	}})
	propose := func(pitch, command string) llmtest.Handler {
		return llmtest.Turns(llmtest.Say(pitch + "\n\n```sh file=\"slug.sh\"\n" + strings.Replace(slug, "sed 's/ /-/g'", command, 1) + "```"))
	}
	edit := func(from, to string) llmtest.Response {
		return llmtest.Call("edit", object{"file_path": "slug.sh", "old_string": from, "new_string": to})
	}
	read := llmtest.Call("read", object{"file_path": "slug.sh"})
	pass := llmtest.Call("submit_step_review", object{"decision": "PASS_CURRENT_STEP", "reason": "The diff does what the step asks."})
	script := runtest.Script{
		"plan":   llmtest.Turns(read, plan),
		"swift":  propose("Replace every symbol, not only spaces.", "sed 's/[^a-z0-9]/-/g'"),
		"steady": propose("Match a whole run of symbols, so that `&` and the spaces around it become one dash.", "sed -E 's/[^a-z0-9]+/-/g'"),
		"deep":   propose("Let `tr` replace and squeeze in one pass.", `tr -cs 'a-z0-9\n' -`),
		"judge":  llmtest.Turns(llmtest.Say("1 failed its trial. 2 and 3 pass, and 2 is easier to extend.\nWINNER_CANDIDATE_INDEX: 2")),
		"executor": func(r *llmtest.Request) llmtest.Response {
			switch prompt := r.Text(); {
			case strings.Contains(prompt, "Both ends are trimmed"):
				return last(r)
			case strings.Contains(prompt, "Trailing dashes are gone"):
				return llmtest.Turns(edit("s/-$//", "s/^-|-$//g"), llmtest.Call("bash", object{"command": "sh test.sh"}), llmtest.Say("Both ends are trimmed now. The leading dash came from `(`."))(r)
			case strings.Contains(prompt, "The promoted change holds"):
				return llmtest.Turns(read, edit("/-/g'", "/-/g; s/-$//'"), llmtest.Say("Trailing dashes are gone."))(r)
			}
			return llmtest.Turns(llmtest.Say("The promoted change holds."))(r)
		},
		"step_review": llmtest.Sequence(pass, llmtest.Call("submit_step_review", object{
			"decision": "CORRECT_CURRENT_STEP", "reason": "`(Why not?)` still gives `-why-not`.", "next_step_goal": "Trim the leading dash too",
		}), pass),
		"final_review": llmtest.Turns(llmtest.Call("submit_final_review", object{"decision": "SUCCESS", "summary": "`slug.sh` now turns each run of symbols into one dash, and trims both ends. The README gives the rules."})),
	}
	for kind, handler := range script {
		script[kind] = func(r *llmtest.Request) llmtest.Response {
			usage := llm.Usage{InputTokens: 600, CacheReadTokens: len(r.Body) / 4 * min(r.Turn, 1), OutputTokens: 180}
			usage.TotalTokens = usage.InputTokens + usage.CacheReadTokens + usage.OutputTokens
			return handler(r).WithUsage(usage)
		}
	}
	return script
}

// faults lists what is wrong with the page as it stands.
const faults = `[
	document.documentElement.scrollWidth > document.documentElement.clientWidth && "it scrolls sideways",
	...[...document.querySelectorAll("a, button, input, select, textarea")]
		.filter((e) => !(e.ariaLabel || e.labels?.[0]?.textContent || e.textContent).trim()).map((e) => "no name: " + e.outerHTML),
	...[...document.querySelectorAll(".problem")].map((e) => e.textContent),
	...[...document.querySelectorAll("h2, h3, h4, th, legend, label, button, nav a, .button, .badge, .empty, .figures dt, .machine text, .progress b, [aria-label]")]
		.filter((e) => document.documentElement.lang !== "en" && !e.matches(".graph button, .record .badge, [lang]"))
		.map((e) => e.ariaLabel ?? e.textContent).filter((words) => !/\p{sc=Han}|^Token$/u.test(words)).map((words) => "not in Chinese: " + words),
	/undefined|NaN|\[object|\{\d\}/.exec(document.body.innerText)?.[0],
].filter(Boolean)`

func TestEveryPageFits(t *testing.T) {
	last, finish := gated(t, llmtest.Turns(write("README.md", "# slug\n\nLetters and digits stay.\nAnything else becomes one dash, except at the ends.\n")))
	site := runtest.New(t, slugRun(last))
	site.Configure(slugSettings)
	site.Write("slugs/slug.sh", slug)
	site.Write("slugs/test.sh", slugTests)
	c, _ := serve(t, "127.0.0.1:0", Config{Dirs: []string{filepath.Join(site.Dir, "slugs"), filepath.Dir(site.Write("website/index.html", ""))}})
	p := signedIn(c)

	look := func(name, ready string, place ...string) {
		t.Helper()
		for _, language := range []string{"en", "zh-CN"} {
			evaluate[bool](p, "localStorage.setItem('language', %s), true", language)
			p.visit(place...)
			p.see(ready, "")
			p.gone(".waiting")
			for _, width := range []int64{1360, 360} {
				p.do(chromedp.EmulateViewport(width, 900))
				if found := evaluate[[]string](p, faults); len(found) > 0 {
					t.Errorf("%s, in %s at %d pixels: %q", name, language, width, found)
				}
				p.photograph(fmt.Sprintf("%s-%s-%d", name, language, width))
			}
		}
	}
	look("empty", "[name=start]")
	earlier := c.start(object{"goal": "Rename slug.sh", "approve_plan": true})
	c.await(state.NeedsUser)
	look("approval", "[name=resume]", "run", earlier)
	c.expect(200, "POST /api/controller", object{"action": "stop"})

	run := c.start(object{"goal": "Titles with punctuation give broken slugs. Make the tests pass, and document the rules.", "checks": []string{"sh test.sh"}})
	p.visit("run", run)
	p.see(".event.progress", "P2")
	look("live", ".activity p", "run", run)
	finish()
	c.await(state.Success)
	look("runs", ".rows .badge.good")
	look("step", ".event", "run", run, "step", "P1")
	p.see(".event:first-child", "P1")
	p.see(".event.failed:last-child", "P1")
	p.see(".machine .taken[data-phase=CORRECT]", "")
	look("changes", ".line.added", "run", run, "tab", "changes")
	look("checks", ".check-row", "run", run, "tab", "checks")
	look("candidates", ".candidate.won", "run", run, "tab", "candidates")
	p.see(".candidate.won .line.added", "sed -E")
	p.see(".candidate:not(.won) .check-row", "rock---roll")
	look("usage", ".chart", "run", run, "tab", "usage")
	look("replay", ".record .event", "page", "replay", "run", run)
	site.Configure(slugSettings + "\n  adapters: {tracker: {kind: mcp, command: [cat]}}")
	p.click("[name=compare] button", "")
	p.see(".pair .record", "")
	look("doctor", ".findings", "page", "system")
	look("models", ".gauge", "page", "system", "tab", "models")
	look("channels", "table", "page", "system", "tab", "channels")
	look("graph", ".graph", "page", "system", "tab", "graph")
}

func (p tab) photograph(name string) {
	if *screenshots == "" {
		return
	}
	for _, theme := range []string{"light", "dark"} {
		evaluate[string](p, "document.documentElement.dataset.theme = %s", theme)
		picture := must(chromedp.Run(p.ctx, chromedp.FullScreenshot(100)))
		if err := os.WriteFile(filepath.Join(*screenshots, name+"-"+theme+".png"), picture, 0o644); err != nil {
			p.t.Fatal(err)
		}
	}
}
