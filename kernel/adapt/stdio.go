package adapt

import (
	"context"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/orbit/orbit/kernel/adapt/internal/child"
)

// stdio connects the MCP client to a child. The SDK's own transport hangs up on
// the many servers that also log to standard output, and its decoder allocates
// 64 KiB a message.
type stdio struct{ process *child.Process }

func (s *stdio) Connect(context.Context) (mcp.Connection, error) { return s, nil }

func (*stdio) SessionID() string { return "" }

// Read passes over lines that are not JSON-RPC messages.
func (s *stdio) Read(context.Context) (jsonrpc.Message, error) {
	for {
		line, err := s.process.ReadLine()
		if err != nil {
			return nil, err
		}
		var wire struct {
			JSONRPC, Method string
			ID              any
			Params, Result  json.RawMessage
			Error           *jsonrpc.Error
		}
		if json.Unmarshal(line, &wire) != nil || wire.JSONRPC == "" {
			continue
		}
		switch id, err := jsonrpc.MakeID(wire.ID); {
		case err != nil:
		case wire.Method != "":
			return &jsonrpc.Request{ID: id, Method: wire.Method, Params: wire.Params}, nil
		case id.IsValid() && wire.Error != nil:
			return &jsonrpc.Response{ID: id, Error: wire.Error}, nil
		case id.IsValid():
			return &jsonrpc.Response{ID: id, Result: wire.Result}, nil
		}
	}
}

func (s *stdio) Write(_ context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err == nil {
		_, err = s.process.Write(append(line, '\n'))
	}
	return err
}

func (s *stdio) Close() error {
	s.process.Stop()
	return nil
}
