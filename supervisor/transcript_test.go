package supervisor

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orbit/orbit/roles"
	"github.com/orbit/orbit/state"
)

var update = flag.Bool("update", false, "rewrite the transcripts' output and the diagram in the docs")

// TestTranscripts runs the files in testdata. Each block is some commands, a line
// of dashes, and the state that they lead to. Read what -update writes: it is
// the specification.
func TestTranscripts(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("no transcripts")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			content, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			run := &transcript{t: t}
			var blocks []string
			for block := range strings.SplitSeq(strings.TrimSpace(string(content)), "\n\n") {
				commands, want, _ := strings.Cut(block, "\n----\n")
				for line := range strings.SplitSeq(commands, "\n") {
					run.do(line)
				}
				got := describe(run.state)
				if blocks = append(blocks, commands+"\n----\n"+got); got != want && !*update {
					t.Errorf("after\n%s\n---- got\n%s\n---- want\n%s", commands, got, want)
				}
			}
			if *update {
				rewrite(t, file, strings.Join(blocks, "\n\n")+"\n")
			}
		})
	}
}

func TestTheDiagramInTheDocsIsCurrent(t *testing.T) {
	const page, opening = "../docs/runs.md", "```mermaid\n"
	diagram, err := Diagram()
	if err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(content), opening)
	shown, after, _ := strings.Cut(rest, "```")
	if *update {
		rewrite(t, page, before+opening+diagram+"```"+after)
	} else if shown != diagram {
		t.Errorf("%s is out of date; run: go test ./supervisor -update", page)
	}
}

func rewrite(t *testing.T, file, content string) {
	if err := os.WriteFile(file, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

type transcript struct {
	t     *testing.T
	state *state.State
}

// do carries out a line: commands joined by " | ", each a word and its argument.
func (r *transcript) do(line string) {
	if strings.HasPrefix(line, "#") {
		return
	}
	for command := range strings.SplitSeq(line, " | ") {
		name, argument, _ := strings.Cut(command, " ")
		switch name {
		case "new":
			given := decode[struct {
				state.Brief
				Loops int
			}](r.t, argument)
			r.state = NewRun("run", given.Brief, given.Loops, state.Limits{})
		case "adopt":
			var err error
			if r.state, err = state.Parse([]byte(`{"schema_version":3,"run_id":"run","loop":{"used":1,"max":5},` + argument[1:])); err != nil {
				r.t.Fatal(err)
			}
			Adopted{}.apply(r.state)
		default:
			event, during := r.event(name, argument)
			if during != "" && during != Next(r.state) {
				r.t.Fatalf("%q cannot happen while the next action is %q", command, Next(r.state))
			}
			Apply(r.state, event)
		}
		r.state = saved(r.t, r.state)
	}
}

// event returns what a command stands for, and the action that can end in it.
func (r *transcript) event(name, argument string) (Event, Action) {
	word, words, _ := strings.Cut(argument, " ")
	switch name {
	case "plan":
		plan := decode[state.Plan](r.t, argument)
		for i := range plan.Steps {
			step := &plan.Steps[i]
			step.ID, step.Status = cmp.Or(step.ID, fmt.Sprint("P", i)), state.Pending
		}
		return Planned{Plan: plan}, Plan
	case "question":
		return Planned{Question: argument}, Plan
	case "executed":
		return Executed{Report: argument}, Execute
	case "note":
		return Worked{Notes: []roles.Note{{Text: argument}}}, Execute
	case "no-browser":
		return BrowserMissing{}, Execute
	case "mixed":
		return Mixed{StepID: r.state.Current().ID, Phase: state.MoAPhase(word), LastError: words}, Mix
	case "checks": // ok or FAIL for each due check, and then perhaps the tree
		var results Checked
		verdicts, tree, _ := strings.Cut(argument, " on ")
		for i, verdict := range strings.Fields(verdicts) {
			results = append(results, result(r.state.DueChecks()[i], verdict == "ok", tree))
		}
		return results, ""
	case "replace-checks":
		return ChecksReplaced(strings.Fields(argument)), ReviewRun
	case "pass":
		return StepReviewed{Decision: roles.Pass}, ReviewStep
	case "correct":
		return StepReviewed{Decision: roles.Correct, Next: []state.Step{decode[state.Step](r.t, argument)}}, ReviewStep
	case "ask-in-review":
		return StepReviewed{Decision: roles.NeedsUser, Reason: argument}, ReviewStep
	case "success":
		return RunReviewed{Decision: roles.Succeed, Tree: words}, ReviewRun
	case "append":
		return RunReviewed{Decision: roles.Append, Next: decode[[]state.Step](r.t, argument)}, ReviewRun
	case "ask-at-end":
		return RunReviewed{Decision: roles.NeedsUser, Reason: argument}, ReviewRun
	case "challenged":
		return Challenged(argument), Challenge
	case "strategy":
		return Reconsidered{Decision: word, Reason: words, ReplacementGoal: words}, Reconsider
	case "interrupted":
		return Interrupted{Reason: cmp.Or(argument, codeExecutorTimeout)}, Execute
	case "diagnosed":
		return Diagnosed{Decision: word, Reason: words}, Diagnose
	case "blocked":
		return Blocked{Code: word, Reason: "no"}, Execute
	case "ruled":
		return Ruled{Decision: word, Instruction: words}, RuleOnGuard
	case "failed":
		return Failed{Code: word, Message: "why"}, ""
	case "resume":
		return decode[Resumed](r.t, argument), ""
	case "reply":
		return Resumed{Reply: argument}, ""
	case "stop":
		return Stopped{}, ""
	case "undo":
		return Undone{}, ""
	}
	r.t.Fatalf("unknown command %q", name)
	return nil, ""
}

func result(check state.Check, passed bool, tree string) state.CheckResult {
	r := state.CheckResult{Check: check, Passed: passed, Tree: tree}
	if !passed {
		r.ExitCode = 1
	}
	return r
}

func decode[T any](t *testing.T, argument string) (value T) {
	decoder := json.NewDecoder(strings.NewReader(cmp.Or(argument, "{}")))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%s: %v", argument, err)
	}
	return value
}

// saved takes a state through its stored form, as a crash after any event would.
func saved(t interface{ Fatalf(string, ...any) }, s *state.State) *state.State {
	s.Advance()
	data, err := json.Marshal(s)
	if err == nil {
		s, err = state.Parse(data)
	}
	if err != nil {
		t.Fatalf("the rules made a state that cannot be read back: %v\n%s", err, data)
	}
	return s
}

func describe(s *state.State) string {
	lines := []string{fmt.Sprintf("%s, loops %d/%d, next: %s", s.Phase, s.Loop.Used, s.Loop.Max, Next(s))}
	add := func(when bool, format string, args ...any) {
		if when {
			lines = append(lines, fmt.Sprintf(format, args...))
		}
	}
	var steps []string
	for _, step := range s.Plan.Steps {
		steps = append(steps, step.ID+" "+string(step.Status))
	}
	add(len(steps) > 0, "steps: %s", strings.Join(steps, ", "))
	if step := s.Current(); step != nil && s.Phase == state.Executing {
		add(true, "child: %s, told %d", s.Child.ID, len(s.Child.Messages))
		add(step.Goal != "", "goal: %s", step.Goal)
		add(step.Why != "", "why: %q", step.Why)
		add(len(step.Capabilities)+len(step.Checks) > 0, "capabilities %v, checks %v", step.Capabilities, step.Checks)
	}
	if s.Evidence != nil {
		add(s.Evidence.Problem != "", "evidence: %s", s.Evidence.Problem)
	}
	if w := s.SmartWatchdog; w != nil {
		add(true, "watchdog: %s diagnosed %d times %s", w.StepID, w.Calls, cmp.Or(w.LastDecision, "-"))
	}
	if g := s.GuardRecovery; g != nil {
		add(true, "guard: %s x%d", g.Code, g.Count)
	}
	if s.Pause != nil {
		add(true, "pause: %s, goes on in %s", s.Pause.Kind, s.Pause.Phase)
	}
	add(s.Problem() != "", "error: %s", s.Problem())
	add(len(s.Replies) > 0, "replies: %q", s.Replies)
	add(len(s.ReplacedChecks) > 0, "replaced: %+v", s.ReplacedChecks)
	add(s.Phase == state.Success, "verified: %t", s.Verified)
	return strings.Join(lines, "\n")
}
