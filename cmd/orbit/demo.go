package main

import (
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/orbit/orbit/cmd/orbit/internal/demo"
	"github.com/orbit/orbit/cmd/orbit/internal/tui"
	"github.com/orbit/orbit/controller"
)

func demoCommand(a *app) *cobra.Command {
	d := &driving{app: a}
	var moa, noSandbox bool
	command := &cobra.Command{
		Use: "demo", GroupID: groupSetUp, Args: cobra.NoArgs,
		Short: "Watch a whole run on a sample project, with no key or network",
		Long: "Watch a whole run on a sample project in a temp folder, with no key or network. The model is scripted; " +
			"the sandbox, checks, checkpoints and journal are real. Your settings are not read.",
		Example: "  orbit demo\n  orbit demo --moa",
		RunE: func(command *cobra.Command, _ []string) error {
			a.began = true
			var pace time.Duration
			if tui.StyleOf(os.Stderr).Width > 0 && !a.json && !d.events {
				pace = 700 * time.Millisecond
			}
			stage, err := demo.Start(moa, pace)
			if err != nil {
				return err
			}
			defer stage.Close()
			a.dir, a.settingsFile, d.request = stage.Dir, stage.SettingsFile, stage.Request
			d.request.NoSandbox = noSandbox
			result, err := d.drive(command.Context(), controller.Event{
				Kind: controller.EventProgress, At: time.Now().UnixMilli(),
				Title: "Demo: the model is scripted, and everything else is real",
				Text:  "Goal: " + d.request.Text,
			})
			if err != nil {
				return err
			}
			// Its model is gone once this returns, so a demo cannot be resumed.
			result.Next = "The project is kept: cd " + stage.Dir
			if result.OK {
				result.Next += "\nThere, try orbit changes, orbit log, orbit replay and orbit undo.\nFor a real model: orbit init"
			} else {
				result.Next += "\nStart again with: orbit demo"
			}
			d.conclude(result)
			return nil
		},
	}
	command.Flags().BoolVar(&moa, "moa", false, "have three candidates compete for the step")
	command.Flags().BoolVar(&noSandbox, "no-sandbox", false, "run the shell unconfined, where there is no sandbox")
	d.addEventsFlag(command)
	return command
}
