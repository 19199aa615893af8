package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/orbit/orbit/controller"
)

func undoCommand(a *app) *cobra.Command {
	var force bool
	command := &cobra.Command{
		Use: "undo [STEP]", GroupID: groupRun, Args: cobra.MaximumNArgs(1),
		Short:             "Take back the run's changes, or those from a step on",
		Long:              "Take back the run's changes, or those from STEP on, and close the run. Only paths that the run changed are touched.",
		Example:           "  orbit undo\n  orbit undo P1",
		ValidArgsFunction: upTo(1, a.completeSteps),
		RunE: a.with(func(command *cobra.Command, c *controller.Controller, args []string) error {
			undo, err := c.Undo(command.Context(), arg(args), force)
			if err == nil {
				a.print(undo.OK, undo, describeUndo(undo))
			}
			return err
		}),
	}
	command.Flags().BoolVar(&force, "force", false, "undo even a path that you have edited since, keeping a copy of your version")
	return command
}

func describeUndo(undo controller.Undo) string {
	if !undo.OK {
		return undo.Message
	}
	words := "There was nothing to take back."
	if len(undo.Files) > 0 {
		words = "Taken back:" + listPaths(undo.Files)
	}
	if undo.Message != "" {
		words += "\n" + undo.Message
	}
	if undo.Displaced != "" {
		words += fmt.Sprintf("\nWhat they held is kept in %s", undo.Displaced)
	}
	if len(undo.NotCovered) > 0 {
		words += "\nNo checkpoint covers these, so they are as the run left them:" + listPaths(undo.NotCovered)
	}
	return words
}

// listPaths gives each path one line, even one with a newline in its name.
func listPaths(paths []string) string {
	var list strings.Builder
	for _, path := range paths {
		list.WriteString("\n  " + strings.ReplaceAll(path, "\n", "␊"))
	}
	return list.String()
}
