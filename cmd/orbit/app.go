package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/orbit/orbit/cmd/orbit/internal/tui"
	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/text"
)

// app is what every command shares.
type app struct {
	dir, settingsFile string
	json              bool
	began             bool // the command line was understood
	exitCode          int
	out               output
	aboutOrbit        strings.Builder // what cobra prints: help, the version and completions
}

func (a *app) options() controller.Options {
	return controller.Options{Dir: a.dir, SettingsFile: a.settingsFile}
}

// with makes a command's body from a function that needs the workspace's
// controller. Its error is a refusal.
func (a *app) with(run func(*cobra.Command, *controller.Controller, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		a.began = true
		c, err := controller.New(a.options())
		if err != nil {
			return err
		}
		return run(command, c, args)
	}
}

// print writes value with --json, and otherwise the words, defused. If ok is
// false the command exits 1.
func (a *app) print(ok bool, value any, words string) {
	if !ok {
		a.exitCode = controller.ExitFailed
	}
	if a.json {
		a.printJSON(value)
	} else if words != "" {
		a.out.print(text.Safe(words) + "\n")
	}
}

// show is print for what package tui sets, which is safe already.
func (a *app) show(ok bool, value any, render func(tui.Style) string) {
	if a.print(ok, value, ""); !a.json {
		a.out.print(render(a.style()))
	}
}

func (a *app) style() tui.Style { return tui.StyleOf(a.out.file) }

func (a *app) printJSON(value any) { a.out.print(tui.JSON(value, "  ")) }

// result ends a command with a run's result.
func (a *app) result(result controller.Result) {
	switch a.exitCode = result.ExitCode; {
	case a.json:
		a.printJSON(result)
	case result.Data == nil:
		complain(result.Message)
	default:
		a.out.print(a.style().Summary(result))
	}
}

// arg is the only argument, or "".
func arg(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}
