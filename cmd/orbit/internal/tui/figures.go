package tui

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/state"
)

const separator = " · "

func count(n int) string {
	switch {
	case n >= 999_950:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	case n >= 1000:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	}
	return strconv.Itoa(n)
}

func plural(n int, noun string) string { return count(n) + " " + inflect(n, noun) }

func exactly(n int, noun string) string { return strconv.Itoa(n) + " " + inflect(n, noun) }

func inflect(n int, noun string) string {
	if n == 1 {
		return noun
	}
	return noun + "s"
}

// dollars never passes off an unknown or a tiny cost as none.
func dollars(cost *float64) string {
	switch {
	case cost == nil:
		return "unknown"
	case *cost > 0 && *cost < 0.0001:
		return "<$0.0001"
	case *cost > 0 && *cost < 0.1:
		return fmt.Sprintf("$%.4f", *cost)
	}
	return fmt.Sprintf("$%.2f", *cost)
}

func clock(elapsed time.Duration) string { return max(0, elapsed).Truncate(time.Second).String() }

// spending words what a run has used.
func spending(spend controller.Spend) []string {
	tokens := plural(spend.TotalTokens, "token")
	if spend.EstimatedCalls > 0 {
		tokens = "about " + tokens
	}
	parts := []string{plural(spend.Calls, "call"), tokens}
	// A provider that reports no usage says nothing of its cache either.
	if input := spend.InputTokens + spend.CacheWriteTokens + spend.CacheReadTokens; input > 0 && spend.EstimatedCalls == 0 {
		parts = append(parts, fmt.Sprintf("%d%% cache hits", 100*spend.CacheReadTokens/input))
	}
	return append(parts, "cost "+dollars(spend.CostUSD))
}

// budget draws the loops, and any cap that the user set or that is drawing near.
func (s Style) budget(run *state.State, spend controller.Spend) []string {
	var bars []string
	cells := 10
	if s.narrow() {
		cells = 5
	}
	add := func(used, most float64, words string) {
		color, full := cyan, min(cells, int(float64(cells)*used/most+0.5))
		if used/most >= 0.8 {
			color = yellow
		}
		bars = append(bars, s.paint(color, strings.Repeat("━", full))+s.paint(faint, strings.Repeat("─", cells-full))+" "+words)
	}
	if loop := run.Loop; loop.Max > 0 {
		add(float64(max(0, loop.Used)), float64(loop.Max), fmt.Sprintf("%d of %s", loop.Used, plural(loop.Max, "loop")))
	}
	if most := run.Limits.MaxCalls; most > 0 && 2*spend.Calls >= most {
		add(float64(spend.Calls), float64(most), count(spend.Calls)+" of "+plural(most, "call"))
	}
	if most := run.Limits.MaxTokens; most > 0 {
		add(float64(max(0, spend.TotalTokens)), float64(most), count(spend.TotalTokens)+" of "+plural(most, "token"))
	}
	if most := run.Limits.MaxCostUSD; most > 0 && spend.CostUSD != nil {
		add(max(0, *spend.CostUSD), most, dollars(spend.CostUSD)+" of "+dollars(&most))
	}
	return bars
}

// shortID is enough of a run's id to name it in a command.
func shortID(id string) string {
	const uuidLength = 36
	if len(id) == uuidLength {
		id = id[:8]
	}
	return oneLine(id)
}

func capital(word string) string {
	_, size := utf8.DecodeRuneInString(word)
	return strings.ToUpper(word[:size]) + word[size:]
}
