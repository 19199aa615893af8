package main

import (
	"github.com/spf13/cobra"

	"github.com/orbit/orbit/cmd/orbit/internal/tui"
	"github.com/orbit/orbit/controller"
)

func auditCommand(a *app) *cobra.Command {
	var key string
	command := &cobra.Command{
		Use: "audit [TRACE]", GroupID: groupInspect, Args: cobra.MaximumNArgs(1),
		Short:             "Verify a journal's hash chain and seals",
		Long:              "Verify a journal's hash chain and seals, changing nothing. TRACE is a file or a run id; the default is the latest run.",
		Example:           "  orbit audit\n  ORBIT_AUDIT_KEY=... orbit audit journal.jsonl",
		ValidArgsFunction: upTo(1, a.completeTraces),
		RunE: a.with(func(_ *cobra.Command, c *controller.Controller, args []string) error {
			report, err := c.Audit(arg(args), key)
			if err == nil {
				a.show(report.OK, report, func(s tui.Style) string { return s.Verdict(report.OK, report.Detail) })
			}
			return err
		}),
	}
	command.Flags().StringVar(&key, "key", "", "the `key` that signed the seals (default: ORBIT_AUDIT_KEY, else this machine's)")
	return command
}
