// Package mcpserver offers orbit_controller and the agent-orbit prompt to an MCP client.
package mcpserver

import (
	"context"
	_ "embed"
	"errors"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/orbit/orbit/controller"
)

var (
	//go:embed tool.md
	toolDescription string
	//go:embed prompt.md
	promptText string
)

// New returns a server for one workspace. Its runs have detached drivers, so
// they outlive a call, the client and the server.
func New(c *controller.Controller) (*mcp.Server, error) {
	schema, err := inputSchema()
	if err != nil {
		return nil, err
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "orbit", Title: "Orbit", Version: controller.Version()}, nil)
	tool := &mcp.Tool{Name: "orbit_controller", Title: "Orbit", Description: strings.TrimSpace(toolDescription), InputSchema: schema}
	mcp.AddTool(server, tool, func(ctx context.Context, _ *mcp.CallToolRequest, in controller.Input) (*mcp.CallToolResult, any, error) {
		output := c.Do(ctx, in)
		// A pause or a failed run is news, not a fault of the call.
		result, isResult := output.(controller.Result)
		refused := isResult && result.ExitCode == controller.ExitRefused
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: output.Text()}}, IsError: refused}, output, nil
	})
	server.AddPrompt(&mcp.Prompt{
		Name: "agent-orbit", Description: "Have Orbit take a goal to a proven result",
		Arguments: []*mcp.PromptArgument{{Name: "goal", Description: "What should be done", Required: true}},
	}, agentOrbit)
	return server, nil
}

// inputSchema gives each property a single type, since the client hands the
// schema to a model, and some providers refuse unions.
func inputSchema() (*jsonschema.Schema, error) {
	schema, err := jsonschema.For[controller.Input](nil)
	if err != nil {
		return nil, err
	}
	for _, property := range schema.Properties {
		if n := len(property.Types); n > 0 {
			property.Type, property.Types = property.Types[n-1], nil
		}
	}
	schema.Properties["action"].Enum = []any{"run", "start", "resume", "status", "stop", "doctor"}
	return schema, nil
}

func agentOrbit(_ context.Context, request *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
	goal, _ := controller.CutSlashCommand(request.Params.Arguments["goal"])
	if goal == "" {
		return nil, errors.New(controller.CodeGoalRequired + ": say what should be done")
	}
	return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: promptText + goal}}}}, nil
}
