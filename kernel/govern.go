package kernel

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/orbit/orbit/internal/text"
)

// abandonAfter is how long a plugin's method may ignore the end of its context.
const abandonAfter = time.Second

// A route is one live call's way through governance.
type route struct {
	tier             *Tier
	method           Method
	found            bool
	others           []string // the channel's methods, if this one is not found
	caller, provider *plugin  // either may be nil

	callerState, providerState BreakerState
	keep                       float64 // the share of a text result to keep
}

func (g *Gateway) route(call Call) route {
	g.mu.RLock()
	defer g.mu.RUnlock()
	r := route{tier: &g.tier, caller: g.plugins[call.Plugin]}
	if provider := g.providers[call.Channel]; provider != nil {
		if r.method, r.found = provider.channels[call.Channel].Methods[call.Method]; r.found {
			r.provider = provider
			return r
		}
	}
	if r.method, r.found = g.channels[call.Channel].Methods[call.Method]; !r.found {
		r.others = slices.Collect(maps.Keys(g.channels[call.Channel].Methods))
		if provider := g.providers[call.Channel]; provider != nil {
			r.others = slices.AppendSeq(r.others, maps.Keys(provider.channels[call.Channel].Methods))
		}
	}
	return r
}

func (r *route) notFound(call *Record) error {
	if len(r.others) == 0 {
		return Errorf(CodeNoMethod, "no channel offers %s.%s", call.Channel, call.Method)
	}
	slices.Sort(r.others)
	return Errorf(CodeNoMethod, "%s has no method %q; it has %s", call.Channel, call.Method, text.Line(strings.Join(slices.Compact(r.others), ", "), 1000))
}

// admit returns the reason to refuse a call, or nil, and fills in its decision.
// A call that it admits must be settled.
func (r *route) admit(record *Record, request Request, now time.Time) error {
	if !r.found {
		return r.notFound(record)
	}
	if record.Plugin == "" && r.provider == nil {
		return r.method.admit(request)
	}
	decision := &Decision{Writes: r.method.Writes}
	record.Decision = decision
	if r.provider != nil {
		decision.Provider = r.provider.Pact.ID
	}
	if record.Plugin != "" {
		if denial := r.caller.forbids(record, r.tier.Schemas); denial != nil {
			decision.Denied = true
			return denial
		}
	}
	if r.metered() {
		spent := r.caller.account.spend(0)
		if decision.Budget, r.keep = r.tier.Tokens.judge(spent); decision.Budget == BudgetStop {
			return Errorf(CodeOverBudget, "%s has spent %d tokens, and the %s tier allows %d", record.Plugin, spent, r.tier.Name, r.tier.Tokens.Stop)
		}
	}
	if err := r.method.admit(request); err != nil {
		return err
	}
	err := r.enter(decision, now)
	if err != nil {
		r.leave(context.Canceled)
	}
	return err
}

// enter passes the breakers and the rate limit.
func (r *route) enter(decision *Decision, now time.Time) error {
	tripped := func(p *plugin) error {
		decision.Trip = Tripped
		return Errorf(CodeTripped, "%s has failed too often; one call is let through every %v", p.Pact.ID, r.tier.Cooldown)
	}
	if r.caller != nil {
		if r.callerState = r.caller.account.breaker.Enter(); r.callerState == Tripped {
			return tripped(r.caller)
		}
	}
	if r.provider != nil {
		if r.providerState = r.provider.breaker.Enter(); r.providerState == Tripped {
			return tripped(r.provider)
		}
	}
	decision.Trip = cmp.Or(r.callerState, r.providerState)
	if r.caller != nil {
		if wait := r.caller.account.take(r.tier, now); wait > 0 {
			decision.RateLimited = true
			return Errorf(CodeRateLimited, "the %s tier allows %s %d calls in %v: try again in %v",
				r.tier.Name, r.caller.Pact.ID, r.tier.RateCalls, r.tier.RateWindow, wait.Round(time.Millisecond))
		}
	}
	return nil
}

func (r *route) leave(err error) {
	if r.caller != nil {
		r.caller.account.breaker.Leave(r.callerState, err)
	}
	if r.provider != nil {
		r.provider.breaker.Leave(r.providerState, err)
	}
}

func (r *route) metered() bool { return r.caller != nil && !r.method.Unmetered }

func (r *route) timeout() time.Duration {
	if r.caller == nil {
		return 0
	}
	return cmp.Or(r.method.Timeout, r.tier.Timeout)
}

func (r *route) run(ctx context.Context, request Request) (json.RawMessage, error) {
	if r.provider == nil {
		return r.method.run(ctx, request)
	}
	return runApart(ctx, r.method, request)
}

// runApart keeps a plugin's code off the caller's goroutine, so that it cannot
// hold the host by ignoring its context.
func runApart(ctx context.Context, method Method, request Request) (result json.RawMessage, err error) {
	done := make(chan struct{})
	var ran struct {
		result json.RawMessage
		err    error
	}
	go func() {
		defer close(done)
		ran.err = errExited
		ran.result, ran.err = method.run(ctx, request)
	}()
	select {
	case <-done:
	case <-ctx.Done():
		select {
		case <-done:
		case <-time.After(abandonAfter):
			return nil, ctx.Err()
		}
	}
	return ran.result, ran.err
}

var errExited = &Error{Code: CodePanic, Message: "the method ended its goroutine"}

// settle tells the breakers how a call ended, and trims and charges its text.
// The text is masked by now, so no cut can split a secret.
func (r *route) settle(record *Record) {
	r.leave(record.err())
	if !r.metered() || len(record.Result) == 0 || record.Result[0] != '"' {
		return
	}
	result := unquote(record.Result)
	if record.Decision.Budget == BudgetShrink {
		result = TrimHead(result, r.keep)
		record.Result, _ = marshal(result) // a string always encodes
	}
	record.Decision.Tokens = EstimateTokens(result)
	r.caller.account.spend(record.Decision.Tokens)
}
