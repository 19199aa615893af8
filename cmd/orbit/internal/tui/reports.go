package tui

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/state"
)

// Runs lists a workspace's history.
func (s Style) Runs(runs []controller.Run) string {
	if len(runs) == 0 {
		return "This folder has no runs yet. Start one with: orbit run GOAL\n"
	}
	rows := [][]string{{"RUN", "STARTED", "OUTCOME", "TOKENS", "COST", "GOAL"}}
	for _, run := range runs {
		started, _ := time.Parse(time.RFC3339, run.StartedAt) // the controller wrote it
		rows = append(rows, []string{
			shortID(run.RunID), started.Local().Format("Jan _2 15:04"), s.outcomeOf(run),
			count(run.Usage.TotalTokens), dollars(run.Usage.CostUSD), oneLine(cmp.Or(run.Problem, run.Goal)),
		})
	}
	if s.narrow() {
		return join(s.stackedRuns(rows[1:]))
	}
	lines := table(rows)
	lines[0] = s.paint(faint, lines[0])
	for i, line := range lines {
		lines[i] = s.clip(line)
	}
	return join(lines)
}

// stackedRuns puts each run's goal, the last cell, under its other facts.
func (s Style) stackedRuns(rows [][]string) []string {
	var lines []string
	for _, row := range rows {
		id, started, outcome, goal := row[0], row[1], row[2], row[len(row)-1]
		lines = append(append(lines, s.pack([]string{id, started, outcome})...), s.clip("  "+goal))
	}
	return lines
}

func (s Style) outcomeOf(run controller.Run) string {
	switch phase := string(run.Phase); {
	case run.Problem != "":
		return s.paint(red, "damaged")
	case run.Undone:
		return s.paint(faint, "undone")
	case run.Verified:
		return s.paint(green, phase)
	case run.Phase == state.Success:
		return s.paint(yellow, phase+", unverified")
	case run.Phase == state.Exhausted:
		return s.paint(red, phase)
	default:
		return s.paint(yellow, phase)
	}
}

// Doctor lists what doctor found, and ends with its verdict.
func (s Style) Doctor(report controller.Report) string {
	marks := map[string]mark{controller.Pass: good, controller.Warn: caution, controller.Fail: bad}
	width, tally := 0, map[string]int{}
	for _, finding := range report.Checks {
		width = max(width, widthOf(oneLine(finding.Name)))
		tally[finding.Status]++
	}
	var lines []string
	for _, finding := range report.Checks {
		name := s.mark(marks[finding.Status]) + oneLine(finding.Name)
		if finding.Status == controller.Pass && (s.Width == 0 || s.Width > 2*width+10) {
			lines = append(lines, s.block(pad(name, width+4), faint, finding.Detail)...)
		} else { // a remedy needs the whole width
			lines = append(append(lines, s.clip(name)), s.block("    ", plain, finding.Detail)...)
		}
	}
	words := "A run can start here."
	if failed := tally[controller.Fail]; failed > 0 {
		words = fmt.Sprintf("%s failed.", plural(failed, "check"))
	} else if warned := tally[controller.Warn]; warned > 0 {
		words = fmt.Sprintf("A run can start here, with %s.", plural(warned, "warning"))
	}
	return join(append(append(lines, ""), s.block("", bold, words)...))
}

// Diff colours a unified diff.
func (s Style) Diff(diff string) string {
	var out strings.Builder
	inHunk := false // where "--- x" is a removed line, not a header
	for line := range strings.Lines(text.Safe(diff)) {
		color := plain
		switch {
		case strings.HasPrefix(line, "@@"):
			color, inHunk = cyan, true
		case !inHunk || strings.HasPrefix(line, "diff "):
			color, inHunk = bold, false
		case line[0] == '+':
			color = green
		case line[0] == '-':
			color = red
		}
		out.WriteString(s.paint(color, strings.TrimSuffix(line, "\n")) + "\n")
	}
	return out.String()
}
