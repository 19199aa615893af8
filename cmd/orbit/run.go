package main

import (
	"github.com/spf13/cobra"

	"github.com/orbit/orbit/settings"
	"github.com/orbit/orbit/state"
)

func runCommand(a *app) *cobra.Command {
	d := &driving{app: a}
	command := &cobra.Command{
		Use: "run GOAL", Aliases: []string{"start"}, GroupID: groupRun,
		Short: "Take a goal to a proven result",
		Long:  "Start a run, or go on with the open one that has the same goal. A GOAL of - is read from standard input.",
		Example: `  orbit run "make the failing tests pass" --check "go test ./..." --model deepseek/deepseek-v4-pro
  orbit run "add CSV export" --only "report/**" --approve-plan --max-cost 2
  orbit run - --detach < task.md`,
		Args: oneText, ValidArgsFunction: cobra.NoFileCompletions, RunE: d.run,
	}
	r, flags := &d.request, command.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&r.Checks, "check", nil, "a `command` that must exit 0 on the final tree (repeats)")
	flags.StringArrayVar(&r.Constraints, "constraint", nil, "a rule in plain `words`, which every role is given (repeats)")
	flags.StringArrayVar(&r.Only, "only", nil, "only paths that match this `glob` may change (repeats)")
	flags.StringArrayVar(&r.Protect, "protect", nil, "no path that matches this `glob` may change (repeats)")
	flags.StringSliceVar(&r.Deny, "deny", nil, "no step gets this `capability`: filesystem, shell, web, browser or an adapter (repeats)")
	addRouteFlags(command, &r.Models)
	flags.StringArrayVar(&r.Models.Candidates, "candidate", nil, "a `route` that competes for uncertain steps; 2 to 4 turn on Mixture of Agents")
	flags.StringVar(&r.Models.Judge, "judge", "", "the `route` that picks among the candidates")
	flags.BoolVar(&r.ApprovePlan, "approve-plan", false, "show the plan, and wait for your approval")
	flags.BoolVar(&r.AllowGit, "allow-git", false, "let the shell write .git, though never its hooks or config")
	flags.BoolVar(&r.GitHubAllowed, "github-allowed", false, "also let it push, with the network and your git credentials")
	_ = command.RegisterFlagCompletionFunc("deny", cobra.FixedCompletions(state.BuiltInCapabilities(), cobra.ShellCompDirectiveNoFileComp))
	completeRoutes(command, "candidate", "judge")
	d.addFlags(command)
	return command
}

func addRouteFlags(command *cobra.Command, choice *settings.Choice) {
	flags := command.Flags()
	flags.StringVar(&choice.Model, "model", "", "the `route` of all three roles, as PROVIDER/MODEL")
	flags.StringVar(&choice.Commander, "commander", "", "the `route` that plans and reviews")
	flags.StringVar(&choice.Executor, "executor", "", "the `route` that does the work")
	flags.StringVar(&choice.Watchdog, "watchdog", "", "the `route` that diagnoses trouble")
	flags.StringVar(&choice.Effort, "effort", "", "the reasoning `effort`, such as low, high or off")
	completeRoutes(command, "model", "commander", "executor", "watchdog")
}
