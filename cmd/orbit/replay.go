package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/orbit/orbit/controller"
)

var _ = register(replayCommand)

func replayCommand(a *app) *cobra.Command {
	via := controller.Script{Output: defused{os.Stderr}}
	command := &cobra.Command{
		Use: "replay [TRACE]", GroupID: groupInspect, Args: cobra.MaximumNArgs(1),
		Short:   "Rerun the control flow from a journal alone, executing nothing",
		Long:    "Rerun the control flow from a journal alone, executing nothing. TRACE is a file or a run id; the default is the latest run.",
		Example: "  orbit replay\n  orbit replay trace.jsonl --via agent-v2.mjs",
		RunE: a.with(func(command *cobra.Command, c *controller.Controller, args []string) error {
			replay, err := c.ReplayVia(command.Context(), arg(args), via)
			if err == nil {
				verdict := fmt.Sprintf("Replayed %d calls to %s, with no drift.", replay.Calls, cmp.Or(string(replay.Phase), "the script's end"))
				a.print(replay.OK, replay, cmp.Or(replay.Message, verdict))
			}
			return err
		}),
	}
	command.Flags().StringVar(&via.Path, "via", "", "run this `script` in place of the recorded one")
	command.Flags().BoolVar(&via.NoSandbox, "no-sandbox", false, "run a trace's script unconfined; only for a trace that you trust")
	return command
}
