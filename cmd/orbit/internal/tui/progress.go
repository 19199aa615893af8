package tui

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/roles"
	"github.com/orbit/orbit/state"
)

// A story picks, from a run's events, the lines that are worth reading as it goes.
type story struct {
	begun    map[string]bool // streams whose current tool call has had its line
	approved bool            // the Commander has just let the work pass
	step     string          // whose work that was; "" in a final review
	underway bool            // a state has been heard
	planned  bool            // and one of them was in planning
}

func (t *story) tell(s Style, e controller.Event) []string {
	switch e.Kind {
	case controller.EventProgress:
		return s.milestone(e)
	case controller.EventWarning:
		return s.block("  "+s.mark(caution), yellow, e.Title)
	case controller.EventCheck:
		return s.check(e, 6)
	case controller.EventState:
		first := !t.underway
		t.underway, t.planned = true, t.planned || e.State.Phase == state.Planning
		if step := e.State.Current(); first && step != nil && e.State.Phase.Running() {
			return s.milestone(controller.Event{Title: "Resuming at step " + step.ID})
		}
		return t.veto(s, e.State)
	case controller.EventReply:
		return t.reply(s, e)
	case controller.EventTold:
		if e.Failed {
			t.approved = false
			return s.remark("Sent back", e.Text)
		} else if e.Title != "" {
			return s.remark("Your note", e.Text)
		}
	case controller.EventWorking, controller.EventTool:
		return t.tool(s, e)
	}
	return nil
}

func (s Style) milestone(e controller.Event) []string {
	m := active
	if e.Failed {
		m = bad
	}
	lines := s.block(s.mark(m), bold, oneLine(e.Title))
	if e.Text != "" {
		lines = append(lines, s.block("  ", plain, e.Text)...)
	}
	return lines
}

func (s Style) check(e controller.Event, most int) []string {
	m := verdict(!e.Failed)
	lines := s.block("  "+s.mark(m), m.color, "check: "+oneLine(e.Title))
	if e.Failed {
		lines = append(lines, s.excerpt("    ", e.Text, most)...)
	}
	return lines
}

func (s Style) remark(who, words string) []string {
	label := "  " + s.paint(cyan, who+":") + " "
	if s.narrow() {
		return append([]string{strings.TrimRight(label, " ")}, s.block("    ", plain, oneLine(words))...)
	}
	return s.block(label, plain, oneLine(words))
}

// tool names a call when it begins, so that a slow one is seen in a log too.
func (t *story) tool(s Style, e controller.Event) []string {
	var lines []string
	if !t.begun[e.Stream] && !bySupervisor(e) {
		lines = []string{s.clip("  " + s.paint(faint, oneLine(e.Title)))}
	}
	if t.begun == nil {
		t.begun = map[string]bool{}
	}
	if t.begun[e.Stream] = e.Kind == controller.EventWorking; e.Failed {
		lines = append(lines, s.excerpt("    ", e.Text, 3)...)
	}
	return lines
}

// bySupervisor reports whether an event comes from no model's conversation.
func bySupervisor(e controller.Event) bool {
	switch e.Role {
	case roles.Commander, roles.Executor, roles.Watchdog, roles.Candidate, roles.Judge:
		return false
	}
	return true
}

func speaker(e controller.Event) string {
	if e.Role == roles.Candidate {
		return oneLine("Candidate " + e.Stream[strings.LastIndexByte(e.Stream, '/')+1:])
	}
	return oneLine(capital(e.Role))
}

func (t *story) reply(s Style, e controller.Event) []string {
	if e.Failed {
		return s.block("  "+s.mark(caution), yellow, speaker(e)+": "+oneLine(e.Text))
	}
	var lines []string
	if words, _, _ := strings.Cut(strings.TrimSpace(e.Text), "\n"); words != "" {
		lines = s.remark(speaker(e), words)
	}
	for _, call := range e.Calls {
		var said struct{ Decision, Reason, Question, Instruction string }
		if !strings.HasPrefix(call.Name, "submit_") || json.Unmarshal([]byte(call.Arguments), &said) != nil {
			continue
		}
		t.approved, t.step = said.Decision == roles.Pass || said.Decision == roles.Succeed, e.Step
		decision := strings.ReplaceAll(strings.ToLower(strings.TrimSuffix(said.Decision, "_CURRENT_STEP")), "_", " ")
		if decision != "" {
			decision = capital(decision) + ". "
		}
		if words := decision + cmp.Or(said.Reason, said.Question, said.Instruction); words != "" {
			lines = append(lines, s.remark(speaker(e), words)...)
		}
	}
	return lines
}

// veto explains why work that the Commander has just approved goes on.
func (t *story) veto(s Style, run *state.State) []string {
	approved := t.approved
	t.approved = false
	corrected := slices.ContainsFunc(run.Plan.Steps, func(step state.Step) bool { return step.ID == t.step && step.Status == state.NeedsCorrection })
	if approved && (corrected || run.Correction != nil || t.step == "" && run.Commander.LastDecision == roles.Append) {
		return s.block("  "+s.paint(yellow, "Orbit:")+" ", yellow, "Overruled. No model can pass a failing check.")
	}
	return nil
}
