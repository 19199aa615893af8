package main

import (
	"encoding/json"
	"fmt"
	"os"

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
		printJSON(value)
	} else if words != "" {
		fmt.Println(text.Safe(words))
	}
}

// show is print for what package tui sets, which is safe already.
func (a *app) show(ok bool, value any, render func(tui.Style) string) {
	if a.print(ok, value, ""); !a.json {
		fmt.Print(render(tui.StyleOf(os.Stdout)))
	}
}

func printJSON(value any) {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value) // with no reader, there is nobody to tell
}

// result ends a command with a run's result.
func (a *app) result(result controller.Result) {
	switch a.exitCode = result.ExitCode; {
	case a.json:
		printJSON(result)
	case result.Data == nil:
		fmt.Fprintln(os.Stderr, "orbit:", text.Safe(result.Message))
	default:
		fmt.Print(tui.StyleOf(os.Stdout).Summary(result))
	}
}

// arg is the only argument, or "".
func arg(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

func usageError(message string) error {
	return &controller.Error{Code: controller.CodeUsage, Message: message}
}
