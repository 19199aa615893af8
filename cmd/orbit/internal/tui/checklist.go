package tui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/orbit/orbit/state"
)

// An item is one line of a checklist. Its words are foreign text.
type item struct {
	mark         mark
	id           string // of a step, padded
	words, aside string
	output       string // of a failed check
}

func steps(run *state.State) []item {
	marks := map[state.StepStatus]mark{state.Pending: waiting, state.Running: active, state.Passed: good, state.NeedsCorrection: bad}
	width := 0
	for _, step := range run.Plan.Steps {
		width = max(width, len(step.ID))
	}
	items := make([]item, len(run.Plan.Steps))
	for i, step := range run.Plan.Steps {
		items[i] = item{mark: marks[step.Status], id: pad(oneLine(step.ID), width+2), words: step.Goal}
		if step.Status == state.Running && run.Phase.Closed() {
			items[i].mark, items[i].aside = waiting, "not finished"
		}
	}
	return items
}

// checks has each command once, with its freshest result.
func checks(run *state.State) []item {
	results := slices.Clone(run.CheckResults)
	notRun := func(source string, commands []string) {
		for _, command := range commands {
			results = append(results, state.CheckResult{Command: command, Source: source, Stale: true})
		}
	}
	notRun(state.FromUser, run.UserChecks)
	notRun(state.FromPlan, run.Plan.Checks)
	if step := run.Current(); step != nil {
		notRun(state.FromStep, step.Checks)
	}
	var items []item
	at := map[string]int{}
	for n, result := range results {
		i, seen := at[result.Command]
		if !seen {
			i, at[result.Command], items = len(items), len(items), append(items, item{})
		}
		switch {
		case seen && (result.Stale || result.Source == state.FromStep):
		case n >= len(run.CheckResults):
			items[i] = item{mark: waiting, words: result.Command, aside: "not run yet"}
		default:
			items[i] = checkItem(result)
		}
	}
	return items
}

func checkItem(result state.CheckResult) item {
	it := item{mark: verdict(result.Passed), words: result.Command}
	var asides []string
	if !result.Passed {
		it.output, asides = result.Output, append(asides, fmt.Sprint("exit code ", result.ExitCode))
	}
	if result.Stale {
		asides = append(asides, "before the latest step")
	}
	it.aside = strings.Join(asides, ", ")
	return it
}

// line sets an item on one line.
func (s Style) line(it item) string {
	line := s.mark(it.mark) + it.id + oneLine(it.words)
	if it.aside != "" {
		line += "  " + s.paint(faint, it.aside)
	}
	return line
}

// excerpt quotes the last lines of a command's output.
func (s Style) excerpt(indent, output string, most int) []string {
	if output = strings.TrimSpace(output); output == "" {
		return nil
	}
	rows := strings.Split(strings.ReplaceAll(output, "\r\n", "\n"), "\n")
	var lines []string
	for _, row := range rows[max(0, len(rows)-most):] {
		lines = append(lines, s.clip(indent+s.paint(faint, "│ "+oneLine(row))))
	}
	return lines
}

// candidates compares a MoA step's proposals, and how each fared in its trial.
// Where a table does not fit, each has its facts under its name.
func (s Style) candidates(m *state.MoAStep) []string {
	var rows [][]string
	for _, c := range m.Candidates {
		name, trial := oneLine(fmt.Sprintf("%d %s/%s", c.Index, c.Provider, c.Model)), s.mark(waiting)+"not tried"
		switch failed := slices.IndexFunc(c.Checks, func(r state.CheckResult) bool { return !r.Passed }); {
		case !c.OK:
			trial = s.mark(bad) + "unusable: " + truncate(oneLine(c.Error), 40)
		case failed >= 0:
			trial = s.mark(bad) + truncate(oneLine(c.Checks[failed].Command), 30)
		case len(c.Checks) == 1:
			trial = s.mark(good) + truncate(oneLine(c.Checks[0].Command), 30)
		case len(c.Checks) > 1:
			trial = s.mark(good) + plural(len(c.Checks), "check")
		}
		if c.Index == m.WinningCandidate {
			name = s.paint(bold, name+" won")
		}
		rows = append(rows, []string{name, trial, s.spent(c.Usage)})
	}
	if m.JudgeUsage != nil {
		rows = append(rows, []string{"  Judge", "", s.spent(m.JudgeUsage)})
	}
	lines := table(rows)
	if s.fits(lines...) {
		return lines
	}
	lines = nil
	for _, row := range rows {
		lines = append(lines, row[0])
		for _, fact := range row[1:] {
			if fact != "" {
				lines = append(lines, s.clip("    "+fact))
			}
		}
	}
	return lines
}

func (s Style) spent(usage *state.Usage) string {
	switch {
	case usage == nil:
		return ""
	case usage.CostUSD == nil:
		return s.paint(faint, plural(usage.TotalTokens, "token"))
	}
	return s.paint(faint, plural(usage.TotalTokens, "token")+separator+dollars(usage.CostUSD))
}
