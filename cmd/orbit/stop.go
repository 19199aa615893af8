package main

import (
	"github.com/spf13/cobra"

	"github.com/orbit/orbit/controller"
)

var _ = register(stopCommand)

func stopCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "stop", GroupID: groupRun, Args: cobra.NoArgs,
		Short: "Close the run, and end its driver and processes",
		RunE: a.with(func(command *cobra.Command, c *controller.Controller, _ []string) error {
			a.result(c.Stop(command.Context(), ""))
			return nil
		}),
	}
}
