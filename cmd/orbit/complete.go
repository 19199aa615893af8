package main

import (
	"github.com/spf13/cobra"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/settings"
)

// upTo offers nothing once a command has all its arguments.
func upTo(most int, complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, begun string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) >= most {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(command, args, begun)
	}
}

func completion(id, goal string) cobra.Completion {
	return cobra.CompletionWithDesc(id, text.Safe(text.Line(goal, 60)))
}

func (a *app) completeRuns(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var ids []cobra.Completion
	if c, err := controller.New(a.options()); err == nil {
		runs, _ := c.Runs() // a shell has nowhere to show an error
		for _, run := range runs {
			ids = append(ids, completion(run.RunID, run.Goal))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

// completeTraces lets the shell offer files where no run matches.
func (a *app) completeTraces(command *cobra.Command, args []string, begun string) ([]cobra.Completion, cobra.ShellCompDirective) {
	ids, _ := a.completeRuns(command, args, begun)
	return ids, cobra.ShellCompDirectiveKeepOrder
}

func (a *app) completeSteps(command *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var ids []cobra.Completion
	if c, err := controller.New(a.options()); err == nil {
		run, _ := command.Flags().GetString("run") // "" where there is no such flag
		if s := c.Show(run).Data; s != nil {
			for _, step := range s.Plan.Steps {
				ids = append(ids, completion(step.ID, step.Goal))
			}
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

// completeRoutes offers the well-known providers, and leaves the model to be typed.
func completeRoutes(command *cobra.Command, flags ...string) {
	for _, flag := range flags {
		_ = command.RegisterFlagCompletionFunc(flag, func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
			var providers []cobra.Completion
			for _, known := range settings.WellKnown() {
				providers = append(providers, known.Name+"/")
			}
			return providers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
		})
	}
}
