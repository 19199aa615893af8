package controller

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/orbit/orbit/controller/internal/stall"
	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/kernel/llm"
	"github.com/orbit/orbit/roles"
	"github.com/orbit/orbit/state"
)

// admitCall holds a model call to the run's caps.
func (d *drive) admitCall(kernel.Request) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	spent := d.summary.Meter.total()
	spent.Calls = d.admitted // parallel candidates may not have written their intents yet
	err := spent.exceeds(d.limits)
	if err == nil {
		d.admitted++
	}
	return err
}

// complete races a model's reply against its stream's stall clock.
func (d *drive) complete(ctx context.Context, call kernel.Request) (any, error) {
	var args roles.ModelArgs
	if err := json.Unmarshal(call.Args, &args); err != nil {
		return nil, err
	}
	connection, request := d.connections[args.Route], call.Input.(llm.Request)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	clock := d.stallClock(call.Stream, args)
	stalled := kernel.Errorf(roles.CodeStalled, "%s went %v without progress", args.Route, clock.Limit)
	clock.Start(func() { cancel(stalled) })
	request.Effort = connection.Effort
	request.OnWait = func(wait llm.Wait) {
		clock.Excuse(wait.Delay)
		d.announce(Event{Kind: EventWarning, Stream: call.Stream, Role: args.Role, Title: d.masker.Mask(fmt.Sprintf("%v; trying again in %v", wait.Fault, wait.Delay))})
	}
	reply, err := llm.Retrying(connection.Model).Complete(ctx, request)
	clock.Stop()
	if fault, ok := errors.AsType[*llm.Fault](err); ok {
		return nil, providerFailure(args.Route, request, fault)
	} else if err != nil && ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, kernel.Errorf(roles.CodeProvider, "%s: %v", args.Route, err)
	}

	result := roles.ModelResult{Reply: reply, Estimated: reply.Usage == nil}
	result.Spent, result.Usage = spentOn(request, reply), nil
	if price, ok := d.brief.Price(args.Route); ok {
		result.Spent.CostUSD = new(price.Cost(result.Spent))
	}
	return result, nil
}

func (d *drive) stallClock(stream string, args roles.ModelArgs) *stall.Clock {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.stalls[stream] == nil {
		clock := &stall.Clock{Limit: time.Duration(args.StallMs) * time.Millisecond}
		if args.Role == roles.Executor {
			clock.LastProgress = d.tree.LastChange
		}
		d.stalls = put(d.stalls, stream, clock)
	}
	return d.stalls[stream]
}

// spentOn is the provider's count, or an estimate if it gave none.
func spentOn(request llm.Request, reply llm.Reply) state.Usage {
	if u := reply.Usage; u != nil {
		return state.Usage{
			InputTokens: u.InputTokens, CacheReadTokens: u.CacheReadTokens, CacheWriteTokens: u.CacheWriteTokens,
			OutputTokens: u.OutputTokens, TotalTokens: u.TotalTokens,
		}
	}
	usage := state.Usage{OutputTokens: llm.EstimateTokens(&reply.Message)}
	for _, message := range request.Messages {
		usage.InputTokens += llm.EstimateTokens(message)
	}
	usage.TotalTokens = usage.InputTokens + usage.OutputTokens
	return usage
}

func providerFailure(route state.Route, request llm.Request, fault *llm.Fault) *kernel.Error {
	code, remedy := roles.CodeProvider, ""
	switch {
	case fault.Kind == llm.FaultQuota:
		code, remedy = roles.CodeQuota, ". Top up the account, then resume"
	case fault.Kind == llm.FaultAuth:
		code, remedy = roles.CodeAuth, ". Check the provider's key with \"orbit doctor --probe\", then resume"
	case fault.Kind == llm.FaultModeration:
		code, remedy = roles.CodeModeration, ". The likely cause is "+lastAdded(request)
	case fault.Kind == llm.FaultContextOverflow:
		code = roles.CodeContextOverflow
	case fault.Kind == llm.FaultBadRequest:
		code = roles.CodeBadRequest
	case fault.RetryAfter > llm.MaxRetryAfter:
		code, remedy = roles.CodeRateLimit, ". Resume after that time"
	}
	failure := kernel.Errorf(code, "%s: %v%s", route, fault, remedy)
	failure.Data, _ = json.Marshal(fault) // strings and numbers always encode
	return failure
}

// lastAdded names what a conversation gained since the provider last accepted it.
func lastAdded(request llm.Request) string {
	for _, message := range slices.Backward(request.Messages) {
		if message.Role != llm.RoleAssistant {
			continue
		}
		var calls []string
		for _, call := range message.ToolCalls {
			calls = append(calls, call.Name+" "+call.Arguments)
		}
		if len(calls) > 0 {
			return "the result of " + text.Line(strings.Join(calls, ", "), 200)
		}
		break
	}
	return "the last message in \"orbit log\""
}
