package adapt

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/orbit/orbit/kernel/adapt/internal/child"
)

// stdio connects the MCP client to a child. The SDK's own transport hangs up on
// the many servers that also log to standard output, and its decoder allocates
// 64 KiB a message.
type stdio struct {
	process *child.Process
	gone    chan struct{} // closed when the child's output ends
	calls   awaited[*jsonrpc.Response]
}

func newStdio(process *child.Process) *stdio {
	s := &stdio{process: process, gone: make(chan struct{})}
	s.calls.lastID = 1 << 30 // far from the SDK's, which start at 1
	return s
}

// callTool goes past the SDK, which is slow to decode a result, rounds its large
// numbers, and rejects it whole for one block of an unknown type.
func (s *stdio) callTool(ctx context.Context, tool string, args json.RawMessage) (json.RawMessage, error) {
	id, answer := s.calls.open()
	defer s.calls.claim(id)
	params, err := json.Marshal(struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	}{tool, args})
	if err == nil {
		_, err = s.process.Write(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":%s}`+"\n", id, params))
	}
	if err != nil {
		return nil, err
	}
	select {
	case reply := <-answer:
		return reply.Result, reply.Error
	case <-s.gone:
		if len(answer) == 0 {
			return nil, errors.New("the connection closed")
		}
		reply := <-answer
		return reply.Result, reply.Error
	case <-ctx.Done():
		_, _ = s.process.Write(fmt.Appendf(nil, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%d}}`+"\n", id))
		return nil, context.Cause(ctx)
	}
}

func (s *stdio) Connect(context.Context) (mcp.Connection, error) { return s, nil }

func (*stdio) SessionID() string { return "" }

// Read passes over lines that are not JSON-RPC messages, and hands the replies
// to callTool to their callers. The SDK calls it until it fails.
func (s *stdio) Read(context.Context) (jsonrpc.Message, error) {
	for {
		line, err := s.process.ReadLine()
		if err != nil {
			close(s.gone)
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
		case id.IsValid():
			response := &jsonrpc.Response{ID: id, Result: wire.Result}
			if wire.Error != nil {
				response.Error = wire.Error
			}
			number, _ := id.Raw().(int64)
			caller := s.calls.claim(int(number))
			if caller == nil {
				return response, nil
			}
			caller <- response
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
