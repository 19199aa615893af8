package main

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/orbit/orbit/controller"
)

// The groups of commands in the help.
const (
	groupRun     = "Run"
	groupInspect = "Inspect"
	groupSetUp   = "Set up"
	groupServe   = "Serve"
)

var commands []func(*app) *cobra.Command

func register(command func(*app) *cobra.Command) bool {
	commands = append(commands, command)
	return true
}

func rootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "orbit",
		Short: "Orbit drives language models through plan, execute and review until a goal is proven met",
		Example: `  orbit demo
  orbit run "make the failing tests pass" --check "go test ./..." --model deepseek/deepseek-v4-pro
  orbit changes
  orbit undo`,
		Version:       controller.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	flags := root.PersistentFlags()
	flags.StringVarP(&a.dir, "directory", "C", "", "the workspace (default: the current folder)")
	flags.StringVar(&a.settingsFile, "settings", "", "the settings file (default: ~/.config/orbit/settings.yaml)")
	flags.BoolVar(&a.json, "json", false, "print one JSON object")
	_ = root.MarkPersistentFlagDirname("directory")
	for _, group := range []string{groupRun, groupInspect, groupSetUp, groupServe} {
		root.AddGroup(&cobra.Group{ID: group, Title: group + ":"})
	}
	for _, command := range commands {
		root.AddCommand(command(a))
	}
	root.SetHelpCommandGroupID(groupSetUp)
	root.SetCompletionCommandGroupID(groupSetUp)
	return root
}

// execute runs a command line and returns its exit code.
func execute(ctx context.Context, args []string) int {
	a := new(app)
	root := rootCommand(a)
	if _, _, err := root.Find(args); err != nil && slices.ContainsFunc(args, isSlashCommand) {
		args = append([]string{"run"}, args...)
	}
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return a.exitCode
	case errors.Is(err, context.Canceled):
		return controller.ExitInterrupted
	}
	// A bad flag stops the parsing, perhaps before it has reached --json.
	a.json = a.json || slices.Contains(args, "--json")
	if !a.began {
		err = &controller.Error{Code: controller.CodeUsage, Message: err.Error() + "\nSee: " + command.CommandPath() + " --help"}
	}
	a.result(controller.Refused(command.Name(), err))
	return a.exitCode
}

func isSlashCommand(arg string) bool {
	_, found := controller.CutSlashCommand(arg)
	return found
}
