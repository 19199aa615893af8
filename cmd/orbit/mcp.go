package main

import (
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/orbit/orbit/cmd/orbit/internal/mcpserver"
	"github.com/orbit/orbit/controller"
)

func mcpCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "mcp", GroupID: groupServe, Args: cobra.NoArgs,
		Short:   "Serve orbit_controller to an MCP client, on standard input and output",
		Example: "  orbit mcp -C ~/src/project",
		RunE: a.with(func(command *cobra.Command, c *controller.Controller, _ []string) error {
			server, err := mcpserver.New(c)
			if err != nil {
				return err
			}
			return server.Run(command.Context(), &mcp.StdioTransport{})
		}),
	}
}
