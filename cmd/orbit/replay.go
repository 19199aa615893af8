package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/orbit/orbit/cmd/orbit/internal/tui"
	"github.com/orbit/orbit/controller"
)

func replayCommand(a *app) *cobra.Command {
	via := controller.Script{Output: defused{os.Stderr}}
	command := &cobra.Command{
		Use: "replay [TRACE]", GroupID: groupInspect, Args: cobra.MaximumNArgs(1),
		Short:             "Rerun the control flow from a journal alone, executing nothing",
		Long:              "Rerun the control flow from a journal alone, executing nothing. TRACE is a file or a run id; the default is the latest run.",
		Example:           "  orbit replay\n  orbit replay trace.jsonl --via agent-v2.mjs",
		ValidArgsFunction: upTo(1, a.completeTraces),
		RunE: a.with(func(command *cobra.Command, c *controller.Controller, args []string) error {
			replay, err := c.ReplayVia(command.Context(), arg(args), via)
			if err == nil {
				a.show(replay.OK, replay, func(s tui.Style) string { return s.Replay(replay) })
			}
			return err
		}),
	}
	command.Flags().StringVar(&via.Path, "via", "", "run this `script` in place of the recorded one")
	command.Flags().BoolVar(&via.NoSandbox, "no-sandbox", false, "run a trace's script unconfined; only for a trace that you trust")
	return command
}
