package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/orbit/orbit/cmd/orbit/internal/tui"
	"github.com/orbit/orbit/controller"
)

func changesCommand(a *app) *cobra.Command {
	var run string
	command := &cobra.Command{
		Use: "changes [STEP]", GroupID: groupInspect, Args: cobra.MaximumNArgs(1),
		Short:             "Show the diff of the run, or of one step",
		Example:           "  orbit changes\n  orbit changes P1 > step.patch",
		ValidArgsFunction: upTo(1, a.completeSteps),
		RunE: a.with(func(_ *cobra.Command, c *controller.Controller, args []string) error {
			diff, err := c.Changes(run, arg(args))
			switch {
			case err != nil:
			case a.json || a.style().Width > 0:
				a.show(true, map[string]any{"ok": true, "diff": diff}, func(s tui.Style) string { return cmp.Or(s.Diff(diff), "Nothing was changed.\n") })
			default:
				a.out.print(diff) // byte for byte, so that it applies
			}
			return err
		}),
	}
	command.Flags().StringVar(&run, "run", "", "an earlier run's `id`")
	_ = command.RegisterFlagCompletionFunc("run", a.completeRuns)
	return command
}
