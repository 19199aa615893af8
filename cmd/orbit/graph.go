package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/kernel/domain"
	"github.com/orbit/orbit/kernel/graph"
)

func graphCommand(a *app) *cobra.Command {
	var mermaid bool
	command := &cobra.Command{
		Use: "graph", GroupID: groupInspect, Args: cobra.NoArgs,
		Short:   "Show what depends on what, and what each failure takes down",
		Example: "  orbit graph\n  orbit graph --mermaid",
		RunE: a.with(func(_ *cobra.Command, c *controller.Controller, _ []string) error {
			system, err := c.System()
			if err != nil {
				return err
			}
			drawing := system.Graph.Mermaid()
			if !mermaid {
				drawing = system.Graph.Text() + describeDomains(system)
			}
			a.print(true, system, strings.TrimSpace(drawing))
			return nil
		}),
	}
	command.Flags().BoolVar(&mermaid, "mermaid", false, "draw it as a Mermaid flowchart")
	return command
}

func describeDomains(system controller.System) string {
	if system.Ledger == nil {
		return ""
	}
	var out strings.Builder
	for _, unit := range system.Units {
		if unit.Kind == graph.Adapter {
			fmt.Fprintf(&out, "\n%s runs in %s (%s), whose loss takes down %s", unit.Name, unit.Domain, unit.Trip, graph.List(unit.Impact))
		}
	}
	for _, account := range system.Ledger.Accounts {
		fmt.Fprintf(&out, "\nlatest run, %s to %s: %d settled, %d failed, %d refused, %d orphaned", account.Source, account.Target,
			account.States[domain.Settled], account.States[domain.Failed], account.States[domain.Refused], account.States[domain.Orphan])
	}
	return out.String()
}
