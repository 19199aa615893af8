// Package tui shows a run in a terminal.
package tui

import (
	"fmt"
	"io"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/text"
)

// Lines prints a run's progress as plain lines.
func Lines(out io.Writer) func(controller.Event) {
	return func(event controller.Event) {
		switch event.Kind {
		case controller.EventProgress, controller.EventTool, controller.EventCheck, controller.EventWarning:
			fmt.Fprintln(out, event.Kind, text.Safe(text.Line(event.Title, 200)))
		}
	}
}

// Summary prints how a run stands.
func Summary(out io.Writer, result controller.Result) { fmt.Fprint(out, text.Safe(result.Text())) }
