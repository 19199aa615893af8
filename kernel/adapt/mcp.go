package adapt

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/orbit/orbit/kernel/adapt/internal/child"
)

// handshakeVersion is the last version of MCP that opens with initialize. Some
// servers exit on any other first request, so it is tried before the latest.
const handshakeVersion = "2025-11-25"

type mcpPeer struct {
	session *mcp.ClientSession
	process *child.Process // nil over HTTP
	direct  *stdio         // nil where the SDK must make the calls
	life    context.Context
	end     context.CancelFunc
	broken  atomic.Bool
}

func startMCP(ctx context.Context, config *Config, spec Spec) (peer, catalog, error) {
	ctx, cancel := config.starting(ctx)
	defer cancel()
	p, err := dialMCP(ctx, config, spec, handshakeVersion)
	if answered(err) {
		p, err = dialMCP(ctx, config, spec, "")
	}
	if err != nil {
		return nil, catalog{}, err
	}
	var c catalog
	for t, err := range p.session.Tools(ctx, nil) {
		if err != nil {
			err = p.diagnose(ctx, err)
			p.close()
			return nil, catalog{}, fmt.Errorf("listing its tools: %w", err)
		}
		schema, _ := json.Marshal(t.InputSchema) // it was decoded from JSON
		readOnly := t.Annotations != nil && t.Annotations.ReadOnlyHint
		if c.offers = append(c.offers, offer{t.Name, cmp.Or(t.Description, t.Title), schema, readOnly}); len(c.offers) > maxTools {
			break
		}
	}
	return p, c, nil
}

func dialMCP(ctx context.Context, config *Config, spec Spec, version string) (_ *mcpPeer, err error) {
	p := new(mcpPeer)
	var transport mcp.Transport
	if spec.URL != "" {
		transport = &mcp.StreamableClientTransport{
			Endpoint: spec.URL, HTTPClient: httpClient(spec.URL, spec.Headers),
			DisableStandaloneSSE: true, MaxEventSize: maxMessage,
		}
	} else {
		if p.process, err = config.spawn(spec.Command, spec.Env); err != nil {
			return nil, err
		}
		pipes := newStdio(p.process)
		if transport = pipes; version == handshakeVersion {
			p.direct = pipes
		}
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "orbit", Version: "1"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	if p.session, err = client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: version}); err != nil {
		return nil, p.diagnose(ctx, err)
	}
	p.life, p.end = context.WithCancel(context.Background())
	go func() {
		_ = p.session.Wait()
		p.broken.Store(true)
	}()
	return p, nil
}

// answered reports whether an error is the server's own reply. The SDK makes up
// the codes from -32005 to -32003 for a transport that failed or is closing.
func answered(err error) bool {
	reply, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && (reply.Code < -32005 || reply.Code > -32003)
}

// diagnose gives up the peer, and adds what its process has to say to err.
func (p *mcpPeer) diagnose(ctx context.Context, err error) error {
	p.broken.Store(true)
	if err = blame(ctx, err); p.process != nil {
		return fmt.Errorf("%w; %s", err, p.process.Stop())
	}
	return err
}

func (p *mcpPeer) call(ctx context.Context, tool string, args json.RawMessage) (Result, error) {
	if p.process != nil {
		defer p.process.Watch(ctx, p.ping)()
	} else {
		// The session's Close waits for calls in progress, and no process can be killed to end them.
		var cancel context.CancelFunc
		ctx, cancel = context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(p.life, cancel)()
	}
	reply, err := p.request(ctx, tool, args)
	switch {
	case err == nil:
		return mcpResult(reply)
	case ctx.Err() != nil:
		return Result{}, err
	case errors.Is(err, mcp.ErrSessionMissing):
		p.broken.Store(true)
		return Result{}, fmt.Errorf("%w: %w", errStale, err)
	case answered(err):
		return Result{}, toolFailed(err.Error())
	}
	return Result{}, p.diagnose(ctx, err)
}

func (p *mcpPeer) request(ctx context.Context, tool string, args json.RawMessage) (json.RawMessage, error) {
	if p.direct != nil {
		return p.direct.callTool(ctx, tool, args)
	}
	reply, err := p.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		return nil, err
	}
	return json.Marshal(reply)
}

// ping takes any answer, even "no such method", as a sign of life.
func (p *mcpPeer) ping() {
	if err := p.session.Ping(p.life, nil); err != nil && !answered(err) {
		p.broken.Store(true)
	}
}

func (p *mcpPeer) alive() bool { return !p.broken.Load() && (p.process == nil || p.process.Alive()) }

func (p *mcpPeer) close() {
	p.end()
	if p.process != nil {
		p.process.Stop()
	}
	_ = p.session.Close()
}
