package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/orbit/orbit/controller"
)

var _ = register(replayCommand)

func replayCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "replay [TRACE]", GroupID: groupInspect, Args: cobra.MaximumNArgs(1),
		Short: "Rerun the control flow from a journal alone, executing nothing",
		Long:  "Rerun the control flow from a journal alone, executing nothing. TRACE is a file or a run id; the default is the latest run.",
		RunE: a.with(func(command *cobra.Command, c *controller.Controller, args []string) error {
			replay, err := c.Replay(command.Context(), arg(args))
			if err == nil {
				a.print(replay.OK, replay, cmp.Or(replay.Message, fmt.Sprintf("Replayed %d calls to %s, with no drift.", replay.Calls, replay.Phase)))
			}
			return err
		}),
	}
}
