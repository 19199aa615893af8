package main

import (
	"github.com/spf13/cobra"

	"github.com/orbit/orbit/cmd/orbit/internal/tui"
	"github.com/orbit/orbit/controller"
)

func logCommand(a *app) *cobra.Command {
	var full, follow, asEvents bool
	command := &cobra.Command{
		Use: "log [RUN]", GroupID: groupInspect, Args: cobra.MaximumNArgs(1),
		Short:             "Show what the models said and did in a run",
		Long:              "Show what the models said and did in a run. RUN is a run id or a journal file; the default is the latest run.",
		Example:           "  orbit log\n  orbit log 3f2a91c0 --full | less\n  orbit log --events | jq 'select(.failed)'",
		ValidArgsFunction: upTo(1, a.completeTraces),
		RunE: a.with(func(command *cobra.Command, c *controller.Controller, args []string) error {
			style, events := a.style(), []controller.Event{}
			err := c.Log(command.Context(), arg(args), follow, func(event controller.Event) error {
				switch {
				case a.json:
					events = append(events, event)
				case asEvents:
					a.out.print(tui.JSON(event, ""))
				default:
					a.out.print(style.Transcript(event, full))
				}
				return a.out.err
			})
			if err != nil && a.out.err == nil {
				return err
			}
			a.print(true, map[string]any{"ok": true, "events": events}, "")
			return nil
		}),
	}
	command.Flags().BoolVar(&full, "full", false, "include prompts and reasoning, and shorten nothing")
	command.Flags().BoolVarP(&follow, "follow", "f", false, "go on until the run ends or pauses")
	command.Flags().BoolVar(&asEvents, "events", false, "print events as JSON lines")
	return command
}
