package controller

import (
	"context"

	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/roles"
	"github.com/orbit/orbit/settings"
	"github.com/orbit/orbit/supervisor"
	"github.com/orbit/orbit/tools"
)

func (d *drive) channels() []kernel.Channel {
	nothing := func(context.Context, kernel.Request) (any, error) { return nil, nil }
	return []kernel.Channel{d.tree.Channel(), d.tools.Channel(), {Name: supervisor.Channel, Methods: map[string]kernel.Method{
		supervisor.MethodSave: {Durable: true, Run: nothing}, // observe copies the record to state.json
		supervisor.MethodWait: {Run: d.wait},
	}}, {Name: roles.Channel, Methods: map[string]kernel.Method{
		roles.MethodOpen: {Verbatim: true, Run: kernel.Handle(d.openSession)},
		// A model can only repeat what it was shown, and that is masked already.
		roles.MethodModel:  {Effect: kernel.Counted, Verbatim: true, Admit: d.admitCall, Run: d.complete},
		roles.MethodNotes:  {Verbatim: true, Run: d.readNotes},
		roles.MethodSay:    {Run: nothing},
		roles.MethodReject: {Run: nothing},
	}}}
}

func (d *drive) openSession(_ context.Context, opening roles.Opening) (roles.Setup, error) {
	setup := roles.Setup{ContextWindow: settings.DefaultContextWindow}
	if window := d.connections[opening.Route].ContextWindow; window > 0 {
		setup.ContextWindow = window
	}
	d.mu.Lock()
	if reported := d.summary.Windows[opening.Route.String()]; reported > 0 {
		setup.ContextWindow = min(setup.ContextWindow, reported)
	}
	d.mu.Unlock()
	if opening.Role != roles.Candidate && opening.Role != roles.Judge {
		setup.Tools = d.tools.Offer(tools.Grant{Role: opening.Role, Capabilities: opening.Capabilities})
	}
	return setup, nil
}
