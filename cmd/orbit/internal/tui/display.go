package tui

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/orbit/orbit/controller"
)

const (
	redrawEvery = 100 * time.Millisecond
	// maxBacklog bounds what is kept for a reader that has stopped reading.
	maxBacklog = 32 << 20
)

// A Display shows a run's events as they come. Only its own goroutine writes,
// so no reader, however slow or absent, can hold up the run.
type Display struct {
	out    *os.File
	asJSON bool
	live   bool

	mu      sync.Mutex
	style   Style
	story   story
	board   board
	backlog []byte
	skipped int

	wake, wrote, closing, done chan struct{}
}

// Progress starts a Display for people: lines, and below them on a terminal, the live view.
func Progress(out *os.File) *Display {
	return (&Display{out: out, live: redraws(out), style: StyleOf(out)}).start()
}

// Events starts a Display that writes each event as a line of JSON.
func Events(out *os.File) *Display { return (&Display{out: out, asJSON: true}).start() }

func (d *Display) start() *Display {
	d.wake, d.wrote = make(chan struct{}, 1), make(chan struct{}, 1)
	d.closing, d.done = make(chan struct{}), make(chan struct{})
	go d.loop()
	return d
}

// Hear takes an event, and never waits for the output.
func (d *Display) Hear(e controller.Event) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.live {
		d.board.hear(e)
	}
	if len(d.backlog) > maxBacklog {
		d.skipped++
		return
	}
	d.queue(e)
}

func (d *Display) queue(e controller.Event) {
	before := len(d.backlog)
	if d.asJSON {
		d.backlog = append(d.backlog, JSON(e, "")...)
	} else {
		d.backlog = append(d.backlog, join(d.story.tell(d.style, e))...)
	}
	if len(d.backlog) > before {
		signal(d.wake)
	}
}

// ShowedPlan reports whether a plan was made while the Display was open, and so is on the screen.
func (d *Display) ShowedPlan() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.story.planned
}

// Close takes down the live view and writes what is left. It gives up on a
// reader that takes nothing for the time in patience, or soon after ctx ends.
func (d *Display) Close(ctx context.Context, patience time.Duration) {
	const grace = 200 * time.Millisecond
	close(d.closing)
	for ctx.Err() == nil {
		select {
		case <-d.done:
			return
		case <-time.After(patience):
			return
		case <-d.wrote:
		case <-ctx.Done():
		}
	}
	select {
	case <-d.done:
	case <-time.After(grace):
	}
}

func signal(channel chan struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}

func (d *Display) loop() {
	defer close(d.done)
	var tick <-chan time.Time
	if d.live {
		tick = time.Tick(redrawEvery)
	}
	for last := false; !last; {
		select {
		case <-d.wake:
		case <-tick:
		case <-d.closing:
			last = true
		}
		for chunk := range slices.Chunk(d.frame(last), 4096) {
			_, _ = d.out.Write(chunk) // with no reader, there is nobody to tell
			signal(d.wrote)
		}
	}
}

// frame returns the waiting lines and, after them, the live view.
//
// Between frames the cursor rests on a blank line above the view, so the next
// frame need not know how a resize has reflowed it. No mode of the terminal is
// left changed, so even a killed process leaves it usable.
func (d *Display) frame(last bool) []byte {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.skipped > 0 {
		title := fmt.Sprintf("%d events were not shown, as nothing was reading them; \"orbit log\" has them all", d.skipped)
		d.queue(controller.Event{Kind: controller.EventWarning, At: time.Now().UnixMilli(), Title: title})
	}
	lines := d.backlog
	d.backlog, d.skipped = nil, 0
	if !d.live || inBackground(d.out) {
		return lines
	}
	const eraseLine, eraseBelow, noWrap, wrapAgain = "\x1b[K", "\x1b[J", "\x1b[?7l", "\x1b[?7h"
	frame := []byte("\r" + eraseLine)
	if len(lines) > 0 || last {
		frame = slices.Concat([]byte("\r"+eraseBelow), lines)
	}
	var height int
	d.style.Width, height = size(d.out)
	view := d.board.draw(d.style, height-2, time.Now())
	if last || len(view) == 0 {
		return frame
	}
	// Wrapping is off in case the terminal draws a character wider than it measures.
	return fmt.Appendf(frame, "%s\n%s%s%s\r\x1b[%dA", noWrap, strings.Join(view, eraseLine+"\n"), eraseBelow, wrapAgain, len(view))
}
