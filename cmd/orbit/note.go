package main

import (
	"github.com/spf13/cobra"

	"github.com/orbit/orbit/controller"
)

func noteCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "note TEXT", GroupID: groupRun, Args: oneText, ValidArgsFunction: cobra.NoFileCompletions,
		Short:   "Tell the Executor something at its next turn",
		Long:    "Tell the Executor something at its next turn, without stopping the run. A TEXT of - is read from standard input.",
		Example: `  orbit note "the fixtures are in testdata/, not test/"`,
		RunE: a.with(func(command *cobra.Command, c *controller.Controller, args []string) error {
			note, err := readText(command.Context(), arg(args))
			if err != nil {
				return err
			}
			switch result := c.Note(note); {
			case !result.OK:
				a.result(result)
			case result.DriverAlive:
				a.print(true, result, result.Message)
			default:
				a.print(true, result, result.Message+"\n"+result.Next)
			}
			return nil
		}),
	}
}
