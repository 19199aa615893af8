package adapt

import (
	"context"
	"encoding/json"

	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/kernel/domain"
)

// ChannelName is the name of the one channel that holds every adapter's tools.
const ChannelName = domain.AdapterChannel

// Channel offers each tool as a method that returns [Result.Value]. Its
// arguments are an object, alone or as the one item of a script's argument
// list. It starts adapters as [Engine.Adapters] does, and leaves out those that fail.
func (e *Engine) Channel(ctx context.Context) kernel.Channel {
	channel := kernel.Channel{Name: ChannelName, Methods: map[string]kernel.Method{}}
	for _, a := range e.Adapters(ctx) {
		for _, t := range a.Tools {
			channel.Methods[t.Name] = kernel.Method{
				Effect:  kernel.AtMostOnce,
				Writes:  t.Writes,
				Timeout: e.adapters[a.Name].spec.Timeout,
				Admit: func(request kernel.Request) error {
					_, _, _, err := e.admit(e.life, t.Name, soleArgument(request.Args))
					return err
				},
				Run: func(ctx context.Context, request kernel.Request) (any, error) {
					result, err := e.Call(ctx, t.Name, soleArgument(request.Args))
					return result.Value, err
				},
			}
		}
	}
	return channel
}

func soleArgument(args json.RawMessage) json.RawMessage {
	var list []json.RawMessage
	switch {
	case len(args) == 0 || args[0] != '[' || json.Unmarshal(args, &list) != nil || len(list) > 1:
		return args
	case len(list) == 0:
		return nil
	}
	return list[0]
}
