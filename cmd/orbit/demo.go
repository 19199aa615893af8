package main

import (
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/orbit/orbit/cmd/orbit/internal/demo"
)

var _ = register(demoCommand)

func demoCommand(a *app) *cobra.Command {
	var moa bool
	command := &cobra.Command{
		Use: "demo", GroupID: groupSetUp, Args: cobra.NoArgs,
		Short: "Watch a whole run on a sample project, with no key or network",
		RunE: func(command *cobra.Command, _ []string) error {
			a.began = true
			var pace time.Duration
			if term.IsTerminal(int(os.Stderr.Fd())) {
				pace = 600 * time.Millisecond
			}
			stage, err := demo.Start(moa, pace)
			if err != nil {
				return err
			}
			defer stage.Close()
			a.dir, a.settingsFile = stage.Dir, stage.SettingsFile
			fmt.Fprintf(os.Stderr, "The model in this demo is scripted; all else is real. The project is kept in %s\n", stage.Dir)
			return (&driving{app: a, request: stage.Request}).drive(command.Context())
		},
	}
	command.Flags().BoolVar(&moa, "moa", false, "have three candidates compete")
	return command
}
