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
		Short:             "Find the first point at which two traces differ",
		Long:              "Find the first point at which two traces differ. Each is a file or a run id. For what a run did to your files, see \"orbit changes\".",
		Example:           "  orbit diff 3f2a91c0 good.jsonl",
		ValidArgsFunction: upTo(2, a.completeTraces),
		RunE: a.with(func(_ *cobra.Command, c *controller.Controller, args []string) error {
			comparison, err := c.Diff(args[0], args[1])
			if err == nil {
				a.print(comparison.OK, comparison, cmp.Or(comparison.Message, "The traces are the same."))
			}
			return err
		}),
	}
}
