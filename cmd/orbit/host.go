package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/orbit/orbit/cmd/orbit/internal/hostlink"
)

func hostCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "host", GroupID: groupServe, Args: cobra.NoArgs,
		Short: "Serve one call of the DSH plugin on standard input and output",
		RunE: func(command *cobra.Command, _ []string) error {
			a.began = true
			return hostlink.Serve(command.Context(), a.options(), os.Stdin, os.Stdout)
		},
	}
}
