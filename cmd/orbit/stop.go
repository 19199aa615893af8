package main

import (
	"github.com/spf13/cobra"

	"github.com/orbit/orbit/controller"
)

func stopCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "stop", GroupID: groupRun, Args: cobra.NoArgs,
		Short:   "Close the run, and end its driver and processes",
		Long:    "Close the run, and end its driver and processes, from any terminal. The files stay as they are; \"orbit undo\" takes them back.",
		Example: "  orbit stop\n  orbit stop && orbit undo",
		RunE: a.with(func(command *cobra.Command, c *controller.Controller, _ []string) error {
			a.result(c.Stop(command.Context(), ""))
			return nil
		}),
	}
}
