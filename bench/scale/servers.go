//go:build linux

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/orbit/orbit/bench/internal/rig"
	"github.com/orbit/orbit/internal/checkpoint/treetest"
)

// A caller hands one input to orbit_controller, and returns the run's phase.
type caller func(input rig.Args) (phase any)

// through times a run and a status by way of a server that is already up.
func (b *bench) through(name string, connect func(*bench) (call caller, hangUp func() error), calls []rig.Call) {
	call, hangUp := connect(b)
	succeed := func(input rig.Args) float64 {
		return elapsed(func() {
			if phase := call(input); phase != "SUCCESS" {
				b.t.Fatalf("%s: %v ended in %v", name, input, phase)
			}
		})
	}
	b.note(name+" `run`", func() float64 {
		b.orbit.Model.Play(calls, nil)
		took := succeed(rig.Args{"action": "run", "goal": rig.Goal})
		_, err := b.orbit.Model.Played()
		treetest.Must(b.t, err)
		return took
	})
	b.note(name+" `status`", func() float64 { return succeed(rig.Args{"action": "status"}) })
	treetest.Must(b.t, hangUp())
}

func connectMCP(b *bench) (caller, func() error) {
	ctx := context.Background()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(ctx, &mcp.CommandTransport{Command: b.orbit.Command(b.dir, "mcp")}, nil)
	treetest.Must(b.t, err)
	return func(input rig.Args) any {
		reply, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "orbit_controller", Arguments: input})
		treetest.Must(b.t, err)
		result, _ := reply.StructuredContent.(rig.Args)
		return result["phase"]
	}, session.Close
}

func connectHTTP(b *bench) (caller, func() error) {
	server := b.orbit.Command(b.dir, "serve", "--addr", "127.0.0.1:0")
	output, err := server.StdoutPipe()
	treetest.Must(b.t, err)
	treetest.Must(b.t, server.Start())
	line, err := bufio.NewReader(output).ReadString('\n')
	treetest.Must(b.t, err)
	address, err := url.Parse(strings.TrimSpace(line))
	treetest.Must(b.t, err)
	call := func(input rig.Args) any {
		request, err := http.NewRequest(http.MethodPost, "http://"+address.Host+"/api/controller", strings.NewReader(rig.JSON(input)))
		treetest.Must(b.t, err)
		request.Header.Set("Authorization", "Bearer "+address.Query().Get("token"))
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		treetest.Must(b.t, err)
		var result rig.Args
		treetest.Must(b.t, errors.Join(json.NewDecoder(response.Body).Decode(&result), response.Body.Close()))
		return result["phase"]
	}
	return call, func() error {
		err := server.Process.Signal(os.Interrupt)
		_ = server.Wait() // it reports the signal
		return err
	}
}
