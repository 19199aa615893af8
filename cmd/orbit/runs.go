package main

import (
	"github.com/spf13/cobra"

	"github.com/orbit/orbit/cmd/orbit/internal/tui"
	"github.com/orbit/orbit/controller"
)

func runsCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "runs", GroupID: groupInspect, Args: cobra.NoArgs,
		Short:   "List this folder's runs, the latest first",
		Long:    "List this folder's runs, the latest first. Any unique start of an id names a run in other commands.",
		Example: "  orbit runs\n  orbit runs --json",
		RunE: a.with(func(_ *cobra.Command, c *controller.Controller, _ []string) error {
			runs, err := c.Runs()
			if err == nil {
				a.show(true, map[string]any{"ok": true, "runs": runs}, func(s tui.Style) string { return s.Runs(runs) })
			}
			return err
		}),
	}
}
