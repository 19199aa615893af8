package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/orbit/orbit/controller"
)

var _ = register(changesCommand)

func changesCommand(a *app) *cobra.Command {
	var run string
	command := &cobra.Command{
		Use: "changes [STEP]", GroupID: groupInspect, Args: cobra.MaximumNArgs(1),
		Short:   "Show the diff of the run, or of one step",
		Example: "  orbit changes\n  orbit changes P1 > step.patch",
		RunE: a.with(func(_ *cobra.Command, c *controller.Controller, args []string) error {
			diff, err := c.Changes(run, arg(args))
			switch {
			case err != nil:
			case a.json || term.IsTerminal(int(os.Stdout.Fd())):
				a.print(true, map[string]any{"ok": true, "diff": diff}, diff)
			default:
				fmt.Print(diff) // byte for byte, so that it applies
			}
			return err
		}),
	}
	command.Flags().StringVar(&run, "run", "", "an earlier run's `id`")
	return command
}
