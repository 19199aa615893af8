package controller

import (
	"context"
	"encoding/json"
	"time"

	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/supervisor"
	"github.com/orbit/orbit/tools"
)

// A race is a stream that the Supervisor is timing.
type race struct {
	start    time.Time
	activity []string
}

func (r *race) note(record *kernel.Record) {
	if record.Channel == tools.ChannelName {
		r.activity = append(r.activity[max(0, len(r.activity)-19):], toolTitle(record))
	}
}

func (d *drive) wait(ctx context.Context, request kernel.Request) (any, error) {
	var args supervisor.WaitArgs
	if err := json.Unmarshal(request.Args, &args); err != nil {
		return nil, err
	}
	d.mu.Lock()
	timed := d.races[args.For]
	if timed == nil {
		timed = &race{start: time.Now()}
		d.races = put(d.races, args.For, timed)
	}
	d.mu.Unlock()
	select {
	case <-request.Input.(<-chan struct{}):
		return supervisor.Waited{}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(time.Duration(args.UntilMs)*time.Millisecond - time.Since(timed.start)):
		d.mu.Lock()
		defer d.mu.Unlock()
		return supervisor.Waited{Late: true, Activity: append([]string(nil), timed.activity...)}, nil
	}
}
