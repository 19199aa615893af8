package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/state"
)

// labelWidth is the column in which a sheet's values start.
const labelWidth = 10

// A sheet is a list of labelled values.
type sheet struct {
	Style
	inner Style // what is left for a value
	lines []string
}

func newSheet(s Style) *sheet {
	sheet := &sheet{Style: s, inner: s}
	if s.Width > 0 {
		sheet.inner.Width = max(2, s.Width-labelWidth)
	}
	return sheet
}

// add appends lines that are already safe.
func (s *sheet) add(label string, lines ...string) {
	for _, line := range lines {
		s.lines, label = append(s.lines, s.paint(faint, pad(label, labelWidth-1))+" "+line), ""
	}
}

// say appends foreign text.
func (s *sheet) say(label string, color ink, words string) {
	if words != "" {
		s.lines = append(s.lines, s.block(s.paint(faint, pad(label, labelWidth-1))+" ", color, words)...)
	}
}

func (s *sheet) list(label string, items []item) {
	var lines []string
	for _, it := range items {
		if line := s.line(it); s.inner.fits(line) {
			lines = append(lines, line)
		} else {
			lines = append(lines, s.inner.block(s.mark(it.mark)+it.id, plain, strings.TrimSpace(oneLine(it.words)+"  "+it.aside))...)
		}
		lines = append(lines, s.inner.excerpt("  ", it.output, 6)...)
	}
	s.add(label, lines...)
}

// Summary says how a run stands, and what to do next.
func (s Style) Summary(r controller.Result) string {
	run, sheet := r.Data, newSheet(s)
	m, headline := standing(r)
	sheet.lines = append(s.block(s.mark(m), bold+";"+m.color, headline), "")
	if r.FinalOutput != nil && r.FinalOutput.Text != "" {
		sheet.lines = slices.Concat(sheet.lines, s.block("", plain, r.FinalOutput.Text), []string{""})
	}
	if r.Message != "" {
		sheet.lines = slices.Concat(sheet.lines, s.block("", plain, r.Message), []string{""})
	}
	sheet.say("Goal", plain, oneLine(run.Goal))
	if run.Pause != nil && run.Pause.Kind == state.Approval {
		sheet.say("Plan", plain, strings.TrimSpace(run.Plan.Summary+"\n"+controller.DescribePlan(run)))
	} else {
		sheet.list("Plan", steps(run))
		sheet.outcome(r)
	}
	var spend controller.Spend
	if r.Usage != nil {
		spend = r.Usage.Spend
	}
	sheet.add("Budget", s.budget(run, spend)...)
	sheet.add("Usage", sheet.inner.pack(spending(spend))...)
	sheet.say("Warning", yellow, strings.Join(r.Warnings, "\n"))
	sheet.say("Run", plain, shortID(r.RunID))
	sheet.say("Next", bold, next(r))
	return join(sheet.lines)
}

func (s *sheet) outcome(r controller.Result) {
	run := r.Data
	if run.MoAStep != nil {
		s.add("MoA "+oneLine(run.MoAStep.StepID), s.inner.candidates(run.MoAStep)...)
	}
	if items := checks(run); len(items) > 0 {
		s.list("Checks", items)
	} else if r.Phase == state.Success {
		s.say("Checks", yellow, "none: "+cmp.Or(run.Plan.UncheckedReason, "the run was given no check, and named none"))
	}
	var replaced []item
	for _, check := range run.ReplacedChecks {
		it := item{mark: waiting, words: check.Command, aside: "withdrawn by the Commander"}
		if check.Failing {
			it.mark, it.aside = caution, it.aside+" while it failed"
		}
		replaced = append(replaced, it)
	}
	s.list("Replaced", replaced)
	if len(run.ChangedFiles) > 0 {
		s.say("Changed", plain, some(run.ChangedFiles))
	} else if r.Phase.Closed() {
		s.say("Changed", plain, "nothing")
	}
	if len(run.ChangedTests) > 0 {
		s.say("Tests", yellow, "the run changed "+some(run.ChangedTests))
	}
}

func some(paths []string) string {
	const most = 20
	words := strings.Join(paths[:min(most, len(paths))], ", ")
	if len(paths) > most {
		words += fmt.Sprintf(" and %d more", len(paths)-most)
	}
	return strings.ReplaceAll(words, "\n", "␊")
}

func standing(r controller.Result) (mark, string) {
	phase := string(r.Phase)
	switch {
	case r.Data.Undone:
		return caution, phase + ", and then undone"
	case r.Phase == state.Success && r.Verified:
		return good, phase + ", verified by the checks"
	case r.Phase == state.Success:
		return caution, phase + ", but NOT VERIFIED: no check proved it, so it rests on the model's word"
	case r.Phase == state.NeedsUser:
		return mark{"?", yellow}, phase + ": the run is waiting for you"
	case r.Phase == state.Exhausted:
		return bad, phase + ": the loops ran out before the goal was met"
	case r.Phase == state.Stopped:
		return caution, phase
	case r.DriverAlive:
		return active, "Running, in " + phase
	case r.ExitCode == controller.ExitInterrupted:
		return caution, "Interrupted in " + phase
	}
	return bad, "Halted in " + phase
}

func next(r controller.Result) string {
	if r.Next == "" && len(r.Data.ChangedFiles) > 0 && !r.Data.Undone {
		return `Review it with "orbit changes", or take it back with "orbit undo".`
	}
	return r.Next
}
