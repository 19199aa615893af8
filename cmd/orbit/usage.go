package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/text"
)

func usageError(message string) error {
	return &controller.Error{Code: controller.CodeUsage, Message: message}
}

// noSuchCommand refuses any argument of a command that only holds others.
func noSuchCommand(parent *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	word, remedy := text.Line(args[0], 60), ""
	parent.SuggestionsMinimumDistance = 2
	switch near := parent.SuggestionsFor(word); {
	case word == "version":
		remedy = " Did you mean --version?"
	case len(near) > 0 && word != "":
		remedy = " Did you mean " + strings.Join(near, " or ") + "?"
	case !parent.HasParent() && (len(args) > 1 || strings.ContainsFunc(word, func(r rune) bool { return r == ' ' || r > '~' })):
		remedy = ` If that is a goal, say: orbit run "GOAL"`
	}
	return fmt.Errorf("unknown command %q.%s", word, remedy)
}

// explainArgs shows a command's form when it has too many or too few arguments.
func explainArgs(check cobra.PositionalArgs) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		err := check(command, args)
		if err == nil || errors.Is(err, errUnquoted) {
			return err
		}
		return fmt.Errorf("wrong number of arguments (%d); the form is: orbit %s", len(args), command.Use)
	}
}

var errUnquoted = errors.New("put the text in quotes, as one argument")

func oneText(_ *cobra.Command, args []string) error {
	if len(args) > 1 {
		return errUnquoted
	}
	return nil
}

// explainFlag adds a remedy to the parser's complaint.
func explainFlag(command *cobra.Command, err error) error {
	if command.HasSubCommands() && command.Flags().NArg() > 0 {
		return noSuchCommand(command, command.Flags().Args()) // the flag may well be the intended command's
	}
	if bad, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		want := map[string]string{"int": "a whole number, in digits alone", "float64": "a number such as 2.50", "bool": "no value"}[bad.GetFlag().Value.Type()]
		if errors.Is(err, strconv.ErrRange) {
			want = "a smaller number"
		}
		if want != "" {
			return fmt.Errorf("--%s takes %s, not %q", bad.GetFlag().Name, want, bad.GetValue())
		}
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		return unknownFlag(command, unknown)
	}
	return err
}

func unknownFlag(command *cobra.Command, err *pflag.NotExistError) error {
	name, typed := err.GetSpecifiedName(), "--"+err.GetSpecifiedName()
	if letters := err.GetSpecifiedShortnames(); letters != "" {
		name, _, _ = strings.Cut(letters, "=")
		typed = "-" + name
	}
	remedy := ""
	run, _, _ := command.Root().Find([]string{"run"})
	switch near := nearFlags(command, name); {
	case strings.ContainsAny(name, " \n"):
		remedy = " Text that starts with a dash goes last, after --."
	case command.Name() == "resume" && run.Flags().Lookup(name) != nil:
		remedy = ` It is fixed when a run starts; to change it, "orbit stop" and start again.`
	case len(near) > 0:
		remedy = " Did you mean --" + strings.Join(near, " or --") + "?"
	}
	return fmt.Errorf("unknown flag %q.%s", text.Line(typed, 60), remedy)
}

// nearFlags borrows cobra's matching, which it offers only for commands.
func nearFlags(command *cobra.Command, name string) []string {
	flags := &cobra.Command{SuggestionsMinimumDistance: 2}
	command.Flags().VisitAll(func(flag *pflag.Flag) { flags.AddCommand(&cobra.Command{Use: flag.Name, RunE: showHelp}) })
	return flags.SuggestionsFor(name)
}
