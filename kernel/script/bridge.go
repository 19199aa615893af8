package script

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/kernel/channels"
)

//go:embed host.mjs
var hostSource string

const (
	maxMessage = 64 << 20
	maxCalls   = 100_000
	maxLanes   = 16 // as in host.mjs
)

// start is the first message to host.mjs.
type start struct {
	Path   string `json:"path"`
	Source string `json:"source"`
	// Replay makes it hand replies over in Order.
	Replay bool     `json:"replay"`
	Order  [][2]int `json:"order,omitempty"`
	// Sealed makes it import files from Modules instead of the disk.
	Sealed  bool              `json:"sealed"`
	Modules map[string]string `json:"modules,omitempty"`
}

// A message from host.mjs is a call, or the end.
type message struct {
	ID      int             `json:"id"`
	Lane    int             `json:"lane"`
	Channel string          `json:"channel"`
	Method  string          `json:"method"`
	Args    json.RawMessage `json:"args"`
	End     *ending         `json:"end"`
}

type ending struct {
	trailer
	Result
	Loaded bool `json:"loaded"`
}

type reply struct {
	ID     int             `json:"id"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  *kernel.Error   `json:"error,omitempty"`
}

// A bridge carries one node process's calls to a gateway.
type bridge struct {
	gateway *kernel.Gateway
	fail    context.CancelCauseFunc
	calls   atomic.Int64

	mu      sync.Mutex
	replies *json.Encoder
}

// run runs a script to its end. The process reads messages from descriptor 3
// and writes to 4, which leaves it its own output.
func (r *Runtime) run(ctx context.Context, gateway *kernel.Gateway, begin start) (Result, trailer, error) {
	process, err := r.process()
	if err == nil {
		begin.Path, err = filepath.Abs(begin.Path)
	}
	if err != nil {
		return Result{}, trailer{}, err
	}
	childIn, toChild, err := os.Pipe()
	if err != nil {
		return Result{}, trailer{}, err
	}
	defer toChild.Close()
	fromChild, childOut, err := os.Pipe()
	if err != nil {
		return Result{}, trailer{}, errors.Join(err, childIn.Close())
	}
	defer fromChild.Close()
	process.ExtraFiles = []*os.File{childIn, childOut}

	limit := cmp.Or(r.Timeout, time.Hour)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("the script was stopped after %v", limit))
	defer cancel()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	exited := make(chan error, 1)
	go func() {
		defer childIn.Close()
		defer childOut.Close()
		code, err := r.Launch(ctx, process)
		exited <- cmp.Or(err, fmt.Errorf("node exited with code %d before the script ended", code))
	}()

	b := &bridge{gateway: gateway, fail: fail, replies: json.NewEncoder(toChild)}
	b.send(begin)
	end := b.serve(ctx, fromChild)
	exit := <-exited
	result := Result{Calls: int(b.calls.Load())}
	switch {
	case ctx.Err() != nil:
		return result, trailer{}, context.Cause(ctx)
	case end == nil:
		return result, trailer{}, exit
	case !end.Loaded:
		return result, trailer{}, fmt.Errorf("load %s: %s", filepath.Base(begin.Path), end.Failure)
	}
	result.Value, result.Failure = end.Value, end.Failure
	end.Digest = kernel.Digest([]any{end.Value, end.Failure})
	return result, end.trailer, nil
}

func (r *Runtime) process() (channels.Process, error) {
	if r.Launch == nil {
		return channels.Process{}, errors.New("running a script needs a launcher")
	}
	node, err := exec.LookPath(cmp.Or(r.Node, "node"))
	if err != nil {
		return channels.Process{}, fmt.Errorf("agent scripts need Node.js 26 or later on PATH: %w", err)
	}
	output := r.Output
	if output == nil {
		output = io.Discard
	}
	return channels.Process{Dir: r.Dir, Stdout: output,
		Argv: []string{node, "--experimental-vm-modules", "--experimental-import-meta-resolve", "--no-warnings", "--input-type=module", "--eval", hostSource}}, nil
}

func (b *bridge) send(value any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	_ = b.replies.Encode(value) // a script may end without waiting for a reply
}

// serve makes calls until the script ends, and returns once they all have. The
// calls of one lane run in order, on one stream; lanes run side by side.
func (b *bridge) serve(ctx context.Context, in io.Reader) *ending {
	var running sync.WaitGroup
	defer running.Wait()
	// Once the script has ended its writes still count, but nobody wants a model's reply.
	wanted, ended := context.WithCancel(ctx)
	defer ended()

	var lanes [maxLanes]chan struct{} // closed when the lane's latest call is done
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxMessage)
	for count := 0; lines.Scan(); count++ {
		var m message
		switch err := json.Unmarshal(lines.Bytes(), &m); {
		case err != nil || m.Lane < 0 || m.Lane >= maxLanes:
			b.fail(cmp.Or(err, errors.New("the script sent a message that is not a call")))
			return nil
		case m.End != nil:
			return m.End
		case count == maxCalls:
			b.fail(fmt.Errorf("the script was stopped after %d calls", maxCalls))
			return nil
		}
		previous, done := lanes[m.Lane], make(chan struct{})
		lanes[m.Lane] = done
		running.Go(func() {
			defer close(done)
			if previous != nil {
				<-previous
			}
			switch {
			case ctx.Err() != nil:
			case m.Channel == channels.ModelName:
				b.call(wanted, m)
			default:
				b.call(ctx, m)
			}
		})
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		b.fail(fmt.Errorf("a call or result of the script is larger than %d MiB", maxMessage>>20))
	}
	return nil
}

func (b *bridge) call(ctx context.Context, m message) {
	name := pluginID
	if m.Lane > 0 {
		name = fmt.Sprintf("%s/%d", pluginID, m.Lane)
	}
	stream := b.gateway.Stream(name)
	record, err := stream.Call(ctx, kernel.Call{Channel: m.Channel, Method: m.Method, Args: m.Args, Plugin: pluginID})
	if errors.Is(err, kernel.ErrEnd) {
		err = &kernel.Drift{Kind: kernel.DriftCall, Stream: name, Index: stream.Next(),
			Detail: fmt.Sprintf("called %s.%s, which was not recorded", m.Channel, m.Method)}
	}
	if err != nil {
		b.fail(err)
		return
	}
	b.calls.Add(1)
	b.send(reply{ID: m.ID, Result: record.Result, Error: record.Error})
}
