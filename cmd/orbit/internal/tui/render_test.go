package tui

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/roles"
	"github.com/orbit/orbit/state"
)

const (
	chinese = "把 parser 里的错误处理改好，并且让所有的测试都通过（包括 flaky 的那几个）。 Then tidy up what is left."
	hostile = "a\x1b]0;title\a\x1b[2J\x1b[8m\r\b\u009b1A\u202e\x9bz"
)

// runOf has words wherever a model, a file or the user has a say.
func runOf(words string) *state.State {
	run := &state.State{Phase: state.Executing, ChangedFiles: []string{words}, ChangedTests: []string{words}}
	run.Goal, run.UserChecks, run.Loop.Used, run.Loop.Max = words, []string{words}, 1, 5
	run.Plan.Steps = []state.Step{{ID: "P0", Goal: words, Status: state.Passed}, {ID: "P1", Goal: words, Status: state.Running}}
	run.CheckResults = []state.CheckResult{{Command: words, Source: state.FromUser, ExitCode: 1, Output: words}}
	run.MoAStep = &state.MoAStep{StepID: "P0", WinningCandidate: 2, Candidates: []state.Candidate{
		{Index: 1, Provider: "lab", Model: "first", Error: words},
		{Index: 2, Provider: "lab", Model: "second", OK: true, Checks: run.CheckResults, Usage: &state.Usage{TotalTokens: 1234}},
	}}
	return run
}

func boardOf(run *state.State, command string) *board {
	b := new(board)
	b.hear(controller.Event{Kind: controller.EventState, State: run})
	b.hear(controller.Event{Kind: controller.EventWorking, Role: roles.Executor, Title: command})
	return b
}

// screens renders everything that shows foreign text.
func screens(s Style, words string) map[string]string {
	run := runOf(words)
	all := map[string]string{
		"summary": s.Summary(controller.Result{Data: run, Message: words, Next: words, Warnings: []string{words}, FinalOutput: &controller.Answer{Text: words}}),
		"board":   join(boardOf(run, words).draw(s, 30, time.UnixMilli(0))),
		"runs":    s.Runs([]controller.Run{{RunID: "id", Goal: words, Phase: state.Success, Usage: new(controller.Usage)}}),
		"doctor":  s.Doctor(controller.Report{Checks: []controller.Finding{{Name: "sandbox", Status: controller.Pass, Detail: words}, {Name: words, Status: controller.Fail, Detail: words}}}),
		"replay":  s.Replay(controller.Replay{Message: words, Drift: &kernel.Drift{Kind: kernel.DriftCall}}),
		"diff":    s.Comparison(controller.Comparison{Message: words, Difference: &kernel.Difference{Later: []*kernel.Difference{{Detail: words}}}}, new(kernel.Reconciliation)),
		"help":    s.Help(words, []Section{{Title: "Flags:", Terms: []Term{{"--check COMMAND", words}}}}),
	}
	for _, kind := range []controller.EventKind{
		controller.EventProgress, controller.EventPrompt, controller.EventReply, controller.EventTold,
		controller.EventTool, controller.EventCheck, controller.EventWarning,
	} {
		for _, failed := range []bool{false, true} {
			e := controller.Event{
				Kind: kind, Role: roles.Executor, Title: words, Text: words, Reasoning: words, Failed: failed,
				Calls: []controller.ToolCall{{Name: words, Arguments: words}},
			}
			all["progress"] += join(new(story).tell(s, e))
			all["log"] += s.Transcript(e, true)
		}
	}
	return all
}

func TestNothingIsWiderThanTheTerminal(t *testing.T) {
	for width := 32; width <= 140; width++ {
		for name, screen := range screens(Style{Color: true, Width: width}, chinese) {
			for line := range strings.SplitSeq(screen, "\n") {
				if widthOf(line) >= width {
					t.Fatalf("%s in %d columns has a line of %d: %q", name, width, widthOf(line), line)
				}
			}
		}
	}
}

func TestForeignTextCannotDriveTheTerminal(t *testing.T) {
	ours := regexp.MustCompile(`\x1b\[(0|1|2|(1;)?3[1236])m|\n`)
	for _, s := range []Style{{}, {Width: 40}, {Color: true, Width: 100}} {
		all := screens(s, hostile)
		all["changes"], all["json"] = s.Diff("@@ "+hostile+"\n+"+hostile), JSON(hostile, "")
		for name, screen := range all {
			if !s.Color && strings.Contains(screen, "\x1b") {
				t.Errorf("%s has an escape with colour off: %q", name, screen)
			}
			if strings.ContainsFunc(ours.ReplaceAllString(screen, ""), func(r rune) bool { return unicode.IsControl(r) || r == '\u202e' }) {
				t.Errorf("%s in %+v lets a control character through: %q", name, s, screen)
			}
		}
	}
}

func TestJSONKeepsItsValue(t *testing.T) {
	want, got := "<中文> \u009b\u202e\x7f\x1b", ""
	if err := json.Unmarshal([]byte(JSON(want, "")), &got); err != nil || got != want {
		t.Errorf("got %q, %v", got, err)
	}
}

// A view that overflowed would scroll, and leave copies of itself behind.
func TestBoardFitsAnyTerminal(t *testing.T) {
	b := boardOf(runOf(chinese), strings.Repeat("x", 500))
	for width := 2; width <= 50; width += 3 {
		for height := range 14 {
			lines := b.draw(Style{Color: true, Width: width}, height, time.UnixMilli(0))
			if len(lines) > height || !(Style{Width: width}).fits(lines...) {
				t.Fatalf("in %d by %d: %q", width, height, lines)
			}
		}
	}
}

func TestBoardKeepsTheCurrentStepAndItsTimeInSight(t *testing.T) {
	run := runOf("work")
	run.Plan.Steps = append(make([]state.Step, 40), state.Step{ID: "P40", Goal: "the current one", Status: state.Running})
	view := join(boardOf(run, chinese).draw(Style{Width: 40}, 12, time.UnixMilli(65_000)))
	if !strings.Contains(view, "the current one") || !strings.Contains(view, "…  1m5s") {
		t.Error(view)
	}
}

func TestNarrowSummaryStillNamesTheWinner(t *testing.T) {
	if summary := screens(Style{Width: 40}, chinese)["summary"]; !strings.Contains(summary, "2 lab/second won") || !strings.Contains(summary, "1.2k tokens") {
		t.Error(summary)
	}
}

func TestComparisonExplainsDecisionFields(t *testing.T) {
	call := func(decision kernel.Decision) []*kernel.Record {
		return []*kernel.Record{{Seq: 2, Type: kernel.Outcome, Stream: "main", Channel: "kv", Method: "get", Decision: &decision}}
	}
	a, b := call(kernel.Decision{}), call(kernel.Decision{Budget: kernel.BudgetShrink, Trip: kernel.Probe})
	difference := kernel.Diff(a, b)
	got := Style{}.Comparison(controller.Comparison{Difference: difference, Message: difference.String()}, new(kernel.Reconcile(a, b)))
	want := `✗ The traces differ.

First     main #0: ` + difference.Detail + `
Records   number 2 in A, number 2 in B
Calls     1 in A, 1 in B
          Their arguments and results all agree.
Decisions differ in
            budget: the token budget's verdict
            trip: the state of its breaker
`
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestFigures(t *testing.T) {
	for _, c := range [][2]string{
		{count(999), "999"}, {count(1000), "1.0k"}, {count(999_950), "1.0M"},
		{dollars(nil), "unknown"}, {dollars(new(0.0)), "$0.00"}, {dollars(new(0.00001)), "<$0.0001"}, {dollars(new(0.0123)), "$0.0123"},
		{clock(-time.Second), "0s"},
		{capital(""), ""}, {capital("pass"), "Pass"}, {capital("通过"), "通过"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}
