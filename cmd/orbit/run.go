package main

import (
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/settings"
)

var _ = register(runCommand)

func runCommand(a *app) *cobra.Command {
	d := &driving{watching: watching{app: a}}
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
	flags.StringArrayVar(&r.Constraints, "constraint", nil, "a hard constraint, in `words` (repeats)")
	flags.StringArrayVar(&r.Only, "only", nil, "a `glob` of paths that alone may change (repeats)")
	flags.StringArrayVar(&r.Protect, "protect", nil, "a `glob` of paths that may not change (repeats)")
	flags.StringSliceVar(&r.Deny, "deny", nil, "a `capability` that no step gets (repeats)")
	addRouteFlags(command, &r.Models)
	flags.StringArrayVar(&r.Models.Candidates, "candidate", nil, "a MoA candidate's `provider/model` (2 to 4 turn MoA on)")
	flags.StringVar(&r.Models.Judge, "judge", "", "the MoA Judge's `provider/model`")
	flags.BoolVar(&r.ApprovePlan, "approve-plan", false, "pause after planning")
	flags.BoolVar(&r.AllowGit, "allow-git", false, "let the shell write .git, though never its hooks or config")
	flags.BoolVar(&r.GitHubAllowed, "github-allowed", false, "also let it push, with the network and your git credentials")
	_ = command.RegisterFlagCompletionFunc("deny", cobra.FixedCompletions([]string{"filesystem", "shell", "web", "browser"}, cobra.ShellCompDirectiveNoFileComp))
	d.addFlags(command)
	return command
}

func addRouteFlags(command *cobra.Command, choice *settings.Choice) {
	flags := command.Flags()
	flags.StringVar(&choice.Model, "model", "", "the `provider/model` of all three roles")
	flags.StringVar(&choice.Commander, "commander", "", "the `provider/model` that plans and reviews")
	flags.StringVar(&choice.Executor, "executor", "", "the `provider/model` that does the work")
	flags.StringVar(&choice.Watchdog, "watchdog", "", "the `provider/model` that diagnoses trouble")
	flags.StringVar(&choice.Effort, "effort", "", "the reasoning `effort`, such as low, high or off")
}

func oneText(_ *cobra.Command, args []string) error {
	if len(args) > 1 {
		return errors.New("put the text in quotes, as one argument")
	}
	return nil
}

// readText returns an argument, or standard input in place of "-".
func readText(arg string) (string, error) {
	if arg != "-" {
		return arg, nil
	}
	// Enough to exceed the limit even as UTF-16.
	data, err := io.ReadAll(io.LimitReader(os.Stdin, 2*controller.MaxTextBytes+8))
	return text.Decode(data), err
}
