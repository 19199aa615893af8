package main

import (
	"github.com/spf13/cobra"

	"github.com/orbit/orbit/controller"
)

func statusCommand(a *app) *cobra.Command {
	w := &watching{app: a}
	var follow bool
	command := &cobra.Command{
		Use: "status [RUN]", GroupID: groupRun, Args: cobra.MaximumNArgs(1),
		Short:             "Show the plan, checks, budget and usage of the run",
		Example:           "  orbit status\n  orbit status --follow\n  orbit status 3f2a91c0 --json",
		ValidArgsFunction: upTo(1, a.completeRuns),
		RunE: a.with(func(command *cobra.Command, c *controller.Controller, args []string) error {
			result := c.Show(arg(args))
			if follow && result.DriverAlive {
				display, closeDisplay := w.display(command.Context())
				err := c.Log(command.Context(), result.RunID, true, func(event controller.Event) error {
					display.Hear(event)
					return nil
				})
				// Ctrl-C ends the watching, not the run, so say how that stands.
				if closeDisplay(); err != nil && command.Context().Err() == nil {
					return err
				}
				if result = c.Show(result.RunID); err != nil {
					result.ExitCode = controller.ExitInterrupted
				}
			}
			w.conclude(result)
			return nil
		}),
	}
	command.Flags().BoolVarP(&follow, "follow", "f", false, "watch the run until it ends or pauses")
	w.addEventsFlag(command)
	return command
}
