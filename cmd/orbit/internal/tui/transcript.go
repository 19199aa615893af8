package tui

import (
	"fmt"
	"strings"
	"time"

	"github.com/orbit/orbit/controller"
)

// Transcript sets one event of a run's log. Unless full, it leaves out prompts
// and reasoning, and shortens long text.
func (s Style) Transcript(e controller.Event, full bool) string {
	quote := func(color ink, words string) []string {
		if words = strings.TrimRight(words, " \r\n"); words == "" {
			return nil
		}
		if !full {
			words = abridge(words)
		}
		return s.block("    ", color, words)
	}
	heading := func(color ink, words string) []string { return s.block("  ", color, words) }
	var lines []string
	switch e.Kind {
	case controller.EventDrive:
		lines = s.block("", faint, "── a driver took up the run at "+time.UnixMilli(e.At).Format(time.DateTime))
	case controller.EventProgress:
		lines = append([]string{""}, s.milestone(e)...)
	case controller.EventWarning:
		lines = s.block("  "+s.mark(caution), yellow, e.Title)
	case controller.EventPrompt:
		if lines = heading(faint, e.Stream+" opens on "+e.Title); full {
			lines = append(lines, quote(faint, e.Text)...)
		}
	case controller.EventTold:
		lines = append(heading(yellow, "To the "+speaker(e)), quote(plain, e.Text)...)
	case controller.EventReply:
		if lines = heading(cyan, speaker(e)+took(e)); full {
			lines = append(lines, quote(faint, e.Reasoning)...)
		}
		lines = append(lines, quote(plain, e.Text)...)
		for _, call := range e.Calls {
			lines = append(lines, quote(plain, "→ "+call.Name+" "+call.Arguments)...)
		}
	case controller.EventTool:
		lines = append(s.block("  "+s.mark(verdict(!e.Failed)), plain, e.Title+took(e)), quote(faint, e.Text)...)
	case controller.EventCheck:
		lines = append(s.check(e, 0), quote(faint, e.Text)...)
	}
	return join(lines)
}

func took(e controller.Event) string {
	if e.Millis < 1000 {
		return ""
	}
	return " (" + clock(time.Duration(e.Millis)*time.Millisecond) + ")"
}

// abridge keeps both ends of a long text.
func abridge(words string) string {
	const ends, widest = 6, 600
	rows := strings.Split(words, "\n")
	if hidden := len(rows) - 2*ends; hidden > 1 {
		rows = append(append(rows[:ends:ends], fmt.Sprintf("… %d more lines; --full shows them", hidden)), rows[len(rows)-ends:]...)
	}
	for i, row := range rows {
		rows[i] = truncate(row, widest)
	}
	return strings.Join(rows, "\n")
}
