package main

import (
	"github.com/spf13/cobra"

	"github.com/orbit/orbit/controller"
)

var _ = register(statusCommand)

func statusCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "status", GroupID: groupRun, Args: cobra.NoArgs,
		Short: "Show the plan, checks, budget and usage of the run",
		RunE: a.with(func(_ *cobra.Command, c *controller.Controller, _ []string) error {
			a.result(c.Status())
			return nil
		}),
	}
}
