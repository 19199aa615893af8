package controller

import (
	"context"

	"github.com/orbit/orbit/settings"
	"github.com/orbit/orbit/supervisor"
)

// Run drives a run in this process until it ends, pauses or fails. Cancelling
// ctx interrupts it, and it can be resumed.
func (c *Controller) Run(ctx context.Context, request Request) Result {
	return c.run(ctx, request, nil)
}

// run calls started, if set, once the drive's first state is saved.
func (c *Controller) run(ctx context.Context, request Request, started func(Result)) Result {
	action := request.action()
	if err := request.tidy(); err != nil {
		return Refused(action, err)
	}
	config, err := c.settings()
	if err != nil {
		return Refused(action, err)
	}
	result, drove, err := c.runFenced(ctx, request, config, started)
	if err != nil {
		return Refused(action, err)
	}
	if result.Action = action; drove {
		c.runHook(ctx, config, &result)
	}
	return result
}

func (c *Controller) runFenced(ctx context.Context, request Request, config *settings.Settings, started func(Result)) (_ Result, drove bool, _ error) {
	// A refusal must not leave a .cx behind where there was none.
	if !c.hasCx() {
		if _, err := c.admit(request, config, nil); err != nil {
			return Result{}, false, err
		}
	}
	h, err := c.hold()
	if err != nil {
		return Result{}, false, err
	}
	defer h.release()
	o, err := c.admit(request, config, h.current.state)
	if err != nil {
		return Result{}, false, err
	}
	// A driver that died between its last state and its seal left the end of its work undone.
	switch unsealed := h.current.journaled && !h.current.summary.Sealed; {
	case unsealed && o.isNew:
		_, _ = h.amend(ctx, config, supervisor.Input{Stop: true}) // its audit is no reason to refuse the next run
		o.state.Revision++
	case unsealed && o.idle && o.state.Phase.Closed():
		result, err := h.amend(ctx, config, supervisor.Input{Stop: true})
		return result, err == nil, err
	case unsealed && o.idle && o.state.Pause.NeedsReply(): // with no reply, the drive only saves and seals
	case o.idle:
		result := h.current.result()
		result.OK = true
		return result, false, nil
	}
	result, err := h.drive(ctx, config, o, func(first Result) {
		if first.Action = request.action(); started != nil {
			started(first)
		}
	})
	return result, err == nil, err
}
