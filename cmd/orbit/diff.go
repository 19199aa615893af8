package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/orbit/orbit/controller"
)

var _ = register(diffCommand)

func diffCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "diff A B", GroupID: groupInspect, Args: cobra.ExactArgs(2),
		Short: "Find the first point at which two traces differ",
		RunE: a.with(func(_ *cobra.Command, c *controller.Controller, args []string) error {
			comparison, err := c.Diff(args[0], args[1])
			if err == nil {
				a.print(comparison.OK, comparison, cmp.Or(comparison.Message, "The traces are the same."))
			}
			return err
		}),
	}
}
