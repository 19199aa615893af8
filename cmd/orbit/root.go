package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/supervisor"
)

// The groups of commands in the help.
const (
	groupRun     = "Run"
	groupInspect = "Inspect"
	groupSetUp   = "Set up"
	groupServe   = "Serve"
)

// commands lists every command, in the order of the help.
func commands(a *app) []*cobra.Command {
	return []*cobra.Command{
		runCommand(a), resumeCommand(a), statusCommand(a), noteCommand(a), stopCommand(a), undoCommand(a),
		changesCommand(a), runsCommand(a), logCommand(a), replayCommand(a), diffCommand(a), auditCommand(a), recordCommand(a), graphCommand(a),
		demoCommand(a), initCommand(a), doctorCommand(a),
		serveCommand(a), mcpCommand(a), hostCommand(a),
	}
}

func rootCommand(a *app) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "orbit COMMAND",
		Short: "Orbit drives language models through plan, execute and review until a goal is proven met",
		Example: `  orbit demo
  orbit init
  orbit run "make the failing tests pass" --check "go test ./..."
  orbit changes`,
		Version: controller.Version(),
		Args:    noSuchCommand, RunE: showHelp,
		SilenceErrors: true, SilenceUsage: true,
	}
	root.SetOut(&a.aboutOrbit)
	root.SetHelpFunc(writeHelp)
	root.SetFlagErrorFunc(explainFlag)
	flags := root.PersistentFlags()
	flags.StringVarP(&a.dir, "directory", "C", "", "the workspace's `folder` (default: the current one)")
	flags.StringVar(&a.settingsFile, "settings", "", "the settings `file` (default: ~/.config/orbit/settings.yaml)")
	flags.BoolVar(&a.json, "json", false, "print one JSON object")
	_ = root.MarkPersistentFlagDirname("directory")
	for _, group := range []string{groupRun, groupInspect, groupSetUp, groupServe} {
		root.AddGroup(&cobra.Group{ID: group, Title: group + ":"})
	}
	for _, command := range commands(a) {
		if command.Args != nil {
			command.Args = explainArgs(command.Args)
		}
		if command.Use == command.Name() {
			command.ValidArgsFunction = cobra.NoFileCompletions
		}
		root.AddCommand(command)
	}
	addBuiltIns(root)
	return root
}

// execute runs a command line and returns its exit code.
func execute(ctx context.Context, args []string) int {
	a := &app{out: output{file: os.Stdout}}
	root := rootCommand(a)
	if found, _, _ := root.Find(args); found == root && slices.ContainsFunc(args, isSlashCommand) {
		args = append([]string{"run"}, args...)
	}
	root.SetArgs(args)
	switch command, err := root.ExecuteContextC(ctx); {
	case err != nil:
		a.fail(command, args, err)
	case a.aboutOrbit.Len() == 0:
	case a.json && command.Name() != cobra.ShellCompRequestCmd:
		a.printJSON(map[string]any{"ok": true, "version": root.Version, "text": a.aboutOrbit.String()})
	default:
		a.out.print(a.aboutOrbit.String())
	}
	if err := a.out.lost(); err != nil {
		complain("the output is incomplete: " + err.Error())
		return cmp.Or(a.exitCode, controller.ExitFailed)
	}
	return a.exitCode
}

// fail ends a command that gave no result of its own, in the form that was asked for.
func (a *app) fail(command *cobra.Command, args []string, err error) {
	if !a.began {
		err = usageError(err.Error() + "\nSee: " + command.CommandPath() + " --help")
	}
	result := controller.Refused(command.Name(), err)
	if errors.Is(err, context.Canceled) {
		result.Message, result.ExitCode = supervisor.CodeAborted+": interrupted", controller.ExitInterrupted
	}
	a.json = a.json || given(args, "--json")
	w := watching{app: a, events: given(args, "--events") && command.Flags().Lookup("events") != nil}
	w.conclude(result)
}

// given looks for a switch that the parser, stopped by a mistake, may not have reached.
func given(args []string, flag string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return slices.ContainsFunc(args, func(arg string) bool { return strings.TrimSuffix(arg, "=true") == flag })
}

func isSlashCommand(arg string) bool {
	_, found := controller.CutSlashCommand(arg)
	return found
}
