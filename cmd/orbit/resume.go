package main

import "github.com/spf13/cobra"

func resumeCommand(a *app) *cobra.Command {
	d := &driving{app: a}
	d.request.Resume = true
	command := &cobra.Command{
		Use: "resume [REPLY]", GroupID: groupRun,
		Short: "Go on after a crash, a failure or a pause",
		Long:  "Go on after a crash, a failure or a pause. REPLY answers a question, or says what to change in a plan; - reads it from standard input.",
		Example: `  orbit resume
  orbit resume "use port 8080"
  orbit resume --loops 8 --max-calls 2000`,
		Args: oneText, ValidArgsFunction: cobra.NoFileCompletions, RunE: d.run,
	}
	command.Flags().SortFlags = false
	d.addFlags(command)
	return command
}
