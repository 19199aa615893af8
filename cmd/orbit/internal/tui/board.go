package tui

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/state"
)

// A board is the live view: where a run stands, and what it is waiting for.
type board struct {
	run   *state.State
	spend controller.Spend
	began time.Time
	calls map[string]controller.Event // by stream, the event that began each
}

func (b *board) hear(e controller.Event) {
	if b.calls == nil || e.Kind == controller.EventDrive {
		b.calls, b.began = map[string]controller.Event{}, time.UnixMilli(e.At)
	}
	if e.Usage != nil {
		b.spend = e.Usage.Spend
	}
	switch e.Kind {
	case controller.EventAsking, controller.EventWorking:
		b.calls[e.Stream] = e
	case controller.EventReply, controller.EventTool:
		delete(b.calls, e.Stream)
	case controller.EventState:
		// A check or a trial has no event for its end, nor has an abandoned call.
		b.run = e.State
		clear(b.calls)
	}
}

// draw returns at most height lines, none wider than the style allows.
func (b *board) draw(s Style, height int, now time.Time) []string {
	if b.run == nil || height < 1 {
		return nil
	}
	title := " " + string(b.run.Phase) + separator + clock(now.Sub(b.began)) + " "
	rule := s.paint(faint, "──") + s.paint(bold, title) + s.paint(faint, strings.Repeat("─", max(0, min(s.Width, 100)-3-widthOf(title))))

	foot := newSheet(s)
	foot.add("Now", b.activity(foot.inner, now)...)
	foot.add("Budget", s.budget(b.run, b.spend)...)
	foot.add("Usage", foot.inner.pack(spending(b.spend))...)

	body, room := newSheet(s), min(12, height-1-len(foot.lines))
	checklist := s.excerptOf(checks(b.run), room/3, bad)
	body.add("Plan", s.excerptOf(steps(b.run), room-len(checklist), active)...)
	body.add("Checks", checklist...)
	lines := slices.Concat([]string{rule}, body.lines, foot.lines)
	for i, line := range lines {
		lines[i] = s.clip(line)
	}
	return lines[:min(height, len(lines))]
}

// excerptOf keeps the items around the first with a mark, if not all of them fit.
func (s Style) excerptOf(items []item, most int, focus mark) []string {
	most = max(0, min(most, len(items)))
	at := slices.IndexFunc(items, func(it item) bool { return it.mark == focus })
	start := max(0, min(at-most/2, len(items)-most))
	var lines []string
	for _, it := range items[start : start+most] {
		lines = append(lines, s.line(it))
	}
	return lines
}

func (b *board) activity(s Style, now time.Time) []string {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	spinner := s.mark(mark{string(frames[now.UnixMilli()/redrawEvery.Milliseconds()%int64(len(frames))]), cyan})
	if len(b.calls) == 0 {
		return []string{spinner}
	}
	var lines []string
	for _, stream := range slices.Sorted(maps.Keys(b.calls)) {
		e := b.calls[stream]
		who, what := speaker(e), oneLine(e.Title)
		if e.Kind == controller.EventAsking && s.Width >= 50 {
			what = "waiting for " + what
		}
		// The time stays in sight, however long the command.
		elapsed := "  " + s.paint(faint, clock(now.Sub(time.UnixMilli(e.At))))
		lines = append(lines, truncate(spinner+s.paint(bold, who)+" "+what, max(1, s.Width-1-widthOf(elapsed)))+elapsed)
	}
	return lines
}
