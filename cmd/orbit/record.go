package main

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/orbit/orbit/controller"
)

func recordCommand(a *app) *cobra.Command {
	script := controller.Script{Output: defused{os.Stderr}}
	command := &cobra.Command{
		Use: "record SCRIPT", GroupID: groupInspect, Args: cobra.ExactArgs(1),
		Short:   "Run an agent script against the kernel, and record it",
		Example: "  orbit record agent.mjs --out trace.jsonl\n  orbit replay trace.jsonl",
		RunE: a.with(func(command *cobra.Command, c *controller.Controller, args []string) error {
			script.Path = args[0]
			recording, err := c.Record(command.Context(), script)
			if err != nil {
				return err
			}
			for _, warning := range recording.Warnings {
				fmt.Fprintln(script.Output, "warning:", warning)
			}
			fmt.Fprintf(script.Output, "Recorded %s (calls: %d)\n", recording.Trace, recording.Calls)
			a.print(recording.OK, recording, cmp.Or(recording.Message, string(recording.Value)))
			return nil
		}),
	}
	flags := command.Flags()
	flags.StringVar(&script.Trace, "out", "", "the trace's `file` (default orbit-trace.jsonl)")
	flags.StringVar(&script.Config, "config", "", "the script's configuration `file` (default orbit.config.json, if there is one)")
	flags.BoolVar(&script.NoSandbox, "no-sandbox", false, "run the script unconfined")
	return command
}
