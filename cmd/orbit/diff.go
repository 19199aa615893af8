package main

import (
	"github.com/spf13/cobra"

	"github.com/orbit/orbit/cmd/orbit/internal/tui"
	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/kernel"
)

func diffCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "diff A B", GroupID: groupInspect, Args: cobra.ExactArgs(2),
		Short:             "Find the first point at which two traces differ",
		Long:              "Find the first point at which two traces differ. Each is a file or a run id. For what a run did to your files, see \"orbit changes\".",
		Example:           "  orbit diff 3f2a91c0 good.jsonl",
		ValidArgsFunction: upTo(2, a.completeTraces),
		RunE: a.with(func(_ *cobra.Command, c *controller.Controller, args []string) error {
			var report struct {
				controller.Comparison
				Calls *kernel.Reconciliation `json:"reconciliation,omitempty"`
			}
			var err error
			if report.Comparison, err = c.Diff(args[0], args[1]); err == nil && report.Difference != nil {
				report.Calls, err = c.Reconcile(args[0], args[1])
			}
			if err == nil {
				a.show(report.OK, report, func(s tui.Style) string { return s.Comparison(report.Comparison, report.Calls) })
			}
			return err
		}),
	}
}
