package main

import (
	"github.com/spf13/cobra"

	"github.com/orbit/orbit/cmd/orbit/internal/tui"
	"github.com/orbit/orbit/controller"
)

func doctorCommand(a *app) *cobra.Command {
	var probe bool
	command := &cobra.Command{
		Use: "doctor", GroupID: groupSetUp, Args: cobra.NoArgs,
		Short:   "Check that a run could start here, changing nothing",
		Example: "  orbit doctor\n  orbit doctor --probe",
		RunE: a.with(func(command *cobra.Command, c *controller.Controller, _ []string) error {
			report := c.Doctor(command.Context(), probe)
			a.show(report.Status != controller.Fail, report, func(s tui.Style) string { return s.Doctor(report) })
			return nil
		}),
	}
	command.Flags().BoolVar(&probe, "probe", false, "also make a real two-turn tool call on each route, and start each adapter")
	return command
}
