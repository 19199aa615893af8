package adapt

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/orbit/orbit/kernel/adapt/internal/child"
)

//go:embed host.cjs
var hostScript string

// replyMark starts each of the host's replies. JSON never holds it unescaped, so
// whatever a module writes to the same descriptor can be told apart.
const replyMark = 0x1e

// A hostRequest is one line to host.cjs, which documents the fields.
type hostRequest struct {
	ID     int             `json:"id"`
	Op     string          `json:"op"`
	Unit   string          `json:"unit,omitempty"`
	Kind   Kind            `json:"kind,omitempty"`
	Module string          `json:"module,omitempty"`
	Config any             `json:"config,omitempty"`
	Tool   string          `json:"tool,omitempty"`
	Args   json.RawMessage `json:"args,omitempty"`
}

type hostReply struct {
	ID       int             `json:"id"`
	Value    json.RawMessage `json:"value"`
	Text     *string         `json:"text"`
	Error    string          `json:"error"`
	TooLarge bool            `json:"tooLarge"`
}

// A nodeHost is one Node process, which holds the modules of one domain.
type nodeHost struct {
	process *child.Process
	gone    chan struct{} // closed once ending is set
	ending  error
	awaited[hostReply]
}

func startNode(config *Config, spec Spec) (*nodeHost, error) {
	node := spec.Command
	if len(node) == 0 {
		node = []string{"node"}
	}
	process, err := config.spawn(slices.Concat(node, []string{"-e", hostScript}), spec.Env)
	if err != nil {
		return nil, err
	}
	h := &nodeHost{process: process, gone: make(chan struct{})}
	go h.deliver()
	return h, nil
}

// deliver hands each reply to its caller until the process ends.
func (h *nodeHost) deliver() {
	for {
		line, err := h.process.ReadLine()
		if err != nil {
			h.ending = errors.New(h.process.Stop())
			close(h.gone)
			return
		}
		var reply hostReply
		if mark := bytes.LastIndexByte(line, replyMark); mark >= 0 && json.Unmarshal(line[mark+1:], &reply) == nil {
			if caller := h.claim(reply.ID); caller != nil {
				caller <- reply
			}
		}
	}
}

func (h *nodeHost) send(request hostRequest) error {
	line, err := json.Marshal(request)
	if err == nil {
		// A write fails only as the process ends, which deliver reports better.
		_, _ = h.process.Write(append(line, '\n'))
	}
	return err
}

func (h *nodeHost) ask(ctx context.Context, request hostRequest) (hostReply, error) {
	var answer <-chan hostReply
	request.ID, answer = h.open()
	defer h.claim(request.ID)
	if err := h.send(request); err != nil {
		return hostReply{}, err
	}
	select {
	case reply := <-answer:
		return reply, nil
	case <-h.gone:
		if len(answer) > 0 {
			return <-answer, nil
		}
		return hostReply{}, blame(ctx, h.ending)
	case <-ctx.Done():
		_ = h.send(hostRequest{ID: request.ID, Op: "cancel"})
		return hostReply{}, context.Cause(ctx)
	}
}

func (h *nodeHost) ping() { _, _ = h.ask(context.Background(), hostRequest{Op: "ping"}) }

func (h *nodeHost) alive() bool { return h.process.Alive() }

func (h *nodeHost) load(ctx context.Context, spec Spec) (peer, catalog, error) {
	defer h.process.Watch(ctx, h.ping)()
	reply, err := h.ask(ctx, hostRequest{Op: "load", Unit: spec.Name, Kind: spec.Kind, Module: spec.Module, Config: spec.Config})
	var c catalog
	switch {
	case err != nil:
	case reply.Error != "":
		err = errors.New(shorten(reply.Error))
	default:
		err = json.Unmarshal(reply.Value, &c.offers)
	}
	if err != nil {
		return nil, catalog{}, fmt.Errorf("loading %s: %w", spec.Module, err)
	}
	return nodePeer{h, spec.Name}, c, nil
}

// A nodePeer is one module in a host.
type nodePeer struct {
	*nodeHost
	unit string
}

func (p nodePeer) call(ctx context.Context, tool string, args json.RawMessage) (Result, error) {
	defer p.process.Watch(ctx, p.ping)()
	reply, err := p.ask(ctx, hostRequest{Op: "call", Unit: p.unit, Tool: tool, Args: args})
	switch {
	case err != nil:
		return Result{}, err
	case reply.TooLarge:
		return Result{}, tooLarge()
	case reply.Error != "":
		return Result{}, toolFailed(reply.Error)
	case reply.Text != nil:
		return Result{Text: *reply.Text, Value: reply.Value}, nil
	}
	return valueResult(reply.Value), nil
}

// close leaves the process to its domain, as other modules may be in it.
func (nodePeer) close() {}
