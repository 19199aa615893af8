package controller

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/orbit/orbit/kernel/llm"
	"github.com/orbit/orbit/state"
)

//go:embed prompts/probe.md
var probePrompt string

const probeTimeout = 3 * time.Minute

// probeRoute makes a two-turn tool call, since a provider's demands often show
// only on the second turn. That turn is long enough to expose a server that
// silently drops what does not fit a small context.
func probeRoute(ctx context.Context, route state.Route, connection *Connection) (status, detail string) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	start := time.Now()
	request := llm.Request{
		Model: route.Model, Effort: connection.Effort, Messages: []*llm.Message{{Role: llm.RoleUser, Content: probePrompt}},
		Tools: []llm.Tool{{Name: "ping", Description: "Returns a word.", Parameters: json.RawMessage(`{"type":"object","properties":{}}`)}},
	}
	reply, err := connection.Model.Complete(ctx, request)
	if err != nil {
		return Fail, err.Error()
	} else if len(reply.Message.ToolCalls) == 0 {
		return Fail, "the model answered without calling the tool; Orbit needs a model and a server that support tool calls"
	}
	request.Messages = append(request.Messages, &reply.Message)
	padding := strings.Repeat("pong ", min(6000, connection.ContextWindow/4)/len(reply.Message.ToolCalls)+1)
	for _, call := range reply.Message.ToolCalls {
		request.Messages = append(request.Messages, &llm.Message{Role: llm.RoleTool, ToolCallID: call.ID, Content: padding})
	}
	second, err := connection.Model.Complete(ctx, request)
	if err != nil {
		return Fail, "on the second turn: " + err.Error()
	} else if second.Warning != "" {
		return Warn, second.Warning
	}
	return Pass, fmt.Sprintf("made a tool call and took its result, in %v", time.Since(start).Round(time.Millisecond))
}
