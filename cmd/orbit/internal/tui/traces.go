package tui

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/kernel"
)

// Verdict marks a sentence as good or bad news.
func (s Style) Verdict(ok bool, words string) string {
	return join(s.block(s.mark(verdict(ok)), plain, words))
}

// Replay gives the verdict on a replay and, if it drifted, the place.
func (s Style) Replay(r controller.Replay) string {
	if r.OK {
		words := fmt.Sprintf("Replayed %s to %s, with no drift.", exactly(r.Calls, "call"), cmp.Or(string(r.Phase), "the script's end"))
		return s.Verdict(true, cmp.Or(r.Message, words))
	}
	sheet := newSheet(s)
	sheet.lines = s.block(s.mark(bad), plain, r.Message)
	if r.Drift != nil {
		sheet.lines = append(sheet.lines, "")
		sheet.say("Meaning", plain, map[string]string{
			kernel.DriftConfig:   "The trace was recorded with another kernel, prompts or set-up. Replay it with what recorded it.",
			kernel.DriftDecision: "The call is the same, but its pact now decides otherwise.",
			kernel.DriftCall:     "The control flow no longer makes the calls that were recorded.",
		}[r.Drift.Kind])
	}
	return join(sheet.lines)
}

// Comparison says where two traces part, and how their calls add up.
func (s Style) Comparison(c controller.Comparison, calls *kernel.Reconciliation) string {
	d := c.Difference
	if d == nil {
		return s.Verdict(c.OK, cmp.Or(c.Message, "The traces are the same."))
	}
	sheet := newSheet(s)
	sheet.lines = append(s.block(s.mark(bad), plain, "The traces differ."), "")
	first, _, _ := strings.Cut(c.Message, "\n")
	sheet.say("First", plain, first)
	sheet.say("Records", plain, record(d.SeqA)+" in A, "+record(d.SeqB)+" in B")
	for _, later := range d.Later {
		sheet.say("Then", plain, later.String())
	}
	if calls != nil {
		sheet.say("Calls", plain, fmt.Sprintf("%d in A, %d in B", calls.CallsA, calls.CallsB))
		if calls.First == nil {
			sheet.say("", plain, "Their arguments and results all agree.")
		}
		sheet.say("Decisions", plain, decisions(calls.DecisionFields))
	}
	return join(sheet.lines)
}

func record(seq int) string {
	if seq == 0 {
		return "none"
	}
	return fmt.Sprint("number ", seq)
}

func decisions(fields []string) string {
	if len(fields) == 0 {
		return "the same wherever both have the call"
	}
	meanings := map[string]string{
		"writes": "whether the call needed to write", "denied": "whether its pact forbade it", "trip": "the state of its breaker",
		"rate_limited": "whether the rate limit refused it", "budget": "the token budget's verdict",
		"provider": "which plugin served it", "tokens": "the tokens charged for it",
	}
	lines := []string{"differ in"}
	for _, field := range fields {
		lines = append(lines, "  "+strings.TrimSuffix(field+": "+meanings[field], ": "))
	}
	return strings.Join(lines, "\n")
}
