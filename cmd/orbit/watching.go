package main

import (
	"context"
	"math"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/orbit/orbit/cmd/orbit/internal/tui"
	"github.com/orbit/orbit/controller"
)

// watching is what the commands that show a run as it goes share.
type watching struct {
	*app
	events bool
	shown  bool // progress stands above the summary
}

func (w *watching) addEventsFlag(command *cobra.Command) {
	command.Flags().BoolVar(&w.events, "events", false, "print events as JSON lines, and the result last (with --json: events on standard error)")
}

// display starts to show events. Standard error may be a pipe that nobody reads,
// so it is given up on; standard output is the command's product, and is not.
func (w *watching) display(ctx context.Context) (_ *tui.Display, closeDisplay func()) {
	var display *tui.Display
	patience := 2 * time.Second
	switch {
	case !w.events:
		display, w.shown = tui.Progress(os.Stderr), true
	case w.json:
		display = tui.Events(os.Stderr)
	default:
		display, patience = tui.Events(w.out.file), math.MaxInt64
	}
	return display, func() { display.Close(ctx, patience) }
}

// conclude ends the command with a result.
func (w *watching) conclude(result controller.Result) {
	if w.events && !w.json {
		w.exitCode = result.ExitCode
		w.out.print(tui.JSON(map[string]any{"kind": "result", "result": result}, ""))
		return
	}
	if w.shown && !w.json && result.Data != nil && w.style().Width > 0 {
		w.out.print("\n")
	}
	w.result(result)
}
