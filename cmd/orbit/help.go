package main

import (
	"cmp"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/orbit/orbit/cmd/orbit/internal/tui"
)

// addBuiltIns adds cobra's help and completion, and has them refuse what they do not know.
func addBuiltIns(root *cobra.Command) {
	root.SetHelpCommandGroupID(groupSetUp)
	root.SetCompletionCommandGroupID(groupSetUp)
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()

	completion, _, _ := root.Find([]string{"completion"})
	completion.Use, completion.Short, completion.Long = "completion SHELL", "Print a shell's completion script", ""
	completion.Example = "  source <(orbit completion bash)\n  orbit completion zsh --help"
	completion.Args, completion.RunE = noSuchCommand, showHelp

	help, _, _ := root.Find([]string{"help"})
	help.Use, help.Short, help.Long = "help [COMMAND]", "Show a command's flags and examples", ""
	help.Args = func(_ *cobra.Command, args []string) error {
		if found, rest, _ := root.Find(args); found.HasSubCommands() {
			return noSuchCommand(found, rest)
		}
		return nil
	}
}

func showHelp(command *cobra.Command, _ []string) error { return command.Help() }

func writeHelp(command *cobra.Command, _ []string) {
	usage := "  " + command.Use
	if command.HasParent() {
		usage = "  " + command.Parent().CommandPath() + " " + command.Use
	}
	if len(command.Aliases) > 0 {
		usage += "  (also: " + strings.Join(command.Aliases, ", ") + ")"
	}
	sections := []tui.Section{{Title: "Usage:", Verbatim: usage + "\n"}}
	if command.Example != "" {
		sections = append(sections, tui.Section{Title: "Examples:", Verbatim: command.Example + "\n"})
	}
	for _, group := range append(command.Groups(), &cobra.Group{Title: "Commands:"}) {
		section := tui.Section{Title: group.Title}
		for _, sub := range command.Commands() {
			if sub.GroupID == group.ID && !sub.Hidden {
				section.Terms = append(section.Terms, tui.Term{Name: sub.Name(), Meaning: sub.Short})
			}
		}
		sections = append(sections, section)
	}
	sections = append(sections, flagSection("Flags:", command.LocalFlags()), flagSection("Flags of every command:", command.InheritedFlags()))
	command.Print(tui.StyleOf(os.Stdout).Help(cmp.Or(command.Long, command.Short+"."), sections))
}

func flagSection(title string, flags *pflag.FlagSet) tui.Section {
	section := tui.Section{Title: title}
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "help" {
			return
		}
		value, meaning := pflag.UnquoteUsage(flag)
		if value != "" && meaning == flag.Usage { // it names no value, so pflag gave the Go type
			value = "value"
		}
		name := strings.TrimSpace("--" + flag.Name + " " + strings.ToUpper(value))
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", " + name
		}
		if flag.Value.Type() == "string" && flag.DefValue != "" {
			meaning += " (default " + flag.DefValue + ")"
		}
		section.Terms = append(section.Terms, tui.Term{Name: name, Meaning: meaning})
	})
	return section
}
