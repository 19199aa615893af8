package hostlink

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/kernel/llm"
	"github.com/orbit/orbit/settings"
	"github.com/orbit/orbit/state"
	"github.com/orbit/orbit/tools/web"
)

func (s *server) host(ctx context.Context) *controller.Host {
	mode := s.Session.Permission
	host := &controller.Host{
		SessionID: s.Session.ID, Executor: settings.Route(s.Session.Model), Default: settings.Route(s.Session.Default),
		ReadOnly: mode != workspaceWrite && mode != fullAccess, WorkspaceOnly: mode != fullAccess,
		Connect: func(route state.Route) (*controller.Connection, error) { return s.connect(ctx, route) },
	}
	if s.Session.Search {
		host.Search = func(ctx context.Context, query string) (hits []web.Hit, err error) {
			err = s.ask("search", map[string]string{"query": query}).await(ctx, &hits)
			return hits, err
		}
	}
	return host
}

// A catalogueEntry is what the host knows about a route.
type catalogueEntry struct {
	Models        []string `json:"models"` // all of the provider's, if it lists them
	Efforts       []string `json:"efforts"`
	ContextWindow int      `json:"context_window"`
	Images        bool     `json:"images"`
}

func (s *server) connect(ctx context.Context, route state.Route) (*controller.Connection, error) {
	var entry *catalogueEntry
	switch err := s.ask("describe", route).await(ctx, &entry); {
	case err != nil:
		return nil, refuse(settings.CodeRouteUnavailable, "DSH cannot serve %s: %v", route, err)
	case entry == nil:
		return nil, nil //nolint:nilnil // Host.Connect's way of leaving a provider to the settings
	case len(entry.Models) > 0 && !slices.Contains(entry.Models, route.Model):
		return nil, refuse(settings.CodeRouteUnavailable, "%s is not in DSH's catalogue; choose from: %s", route, strings.Join(entry.Models, ", "))
	case route.ReasoningEffort != "" && !slices.Contains(entry.Efforts, route.ReasoningEffort):
		return nil, refuse(settings.CodeRouteUnavailable, "%s has no reasoning effort %q; choose from: %s",
			route, route.ReasoningEffort, strings.Join(append(entry.Efforts, "blank for its default"), ", "))
	}
	return &controller.Connection{
		Model: lentModel{s, route.Provider}, Effort: route.ReasoningEffort,
		ContextWindow: cmp.Or(entry.ContextWindow, settings.DefaultContextWindow), TextOnly: !entry.Images,
	}, nil
}

// A lentModel is called by the host, with the host's credentials.
type lentModel struct {
	*server
	provider string
}

type completion struct {
	Message llm.Message  `json:"message"`
	Usage   *llm.Usage   `json:"usage"`
	CutOff  bool         `json:"cut_off"`
	Failure *hostFailure `json:"failure"`
}

func (m lentModel) Complete(ctx context.Context, request llm.Request) (llm.Reply, error) {
	m.mirroring.Lock()
	asked := m.ask("complete", m.mirror.advance(m.provider, request))
	m.mirroring.Unlock()
	var got completion
	switch err := asked.await(ctx, &got); {
	case ctx.Err() != nil:
		return llm.Reply{}, ctx.Err()
	case err != nil:
		return llm.Reply{}, &llm.Fault{Kind: llm.FaultBadRequest, Message: err.Error()}
	case got.Failure != nil:
		return llm.Reply{}, got.Failure.fault()
	}
	for i, call := range got.Message.ToolCalls {
		got.Message.ToolCalls[i] = llm.NewToolCall(call.ID, call.Name, call.Arguments)
	}
	reply := llm.NewReply(got.Message, got.CutOff)
	if u := got.Usage; u != nil {
		// No request is free, so zeros are no count.
		if u.TotalTokens = u.InputTokens + u.CacheReadTokens + u.CacheWriteTokens + u.OutputTokens; u.TotalTokens > 0 {
			reply.Usage = u
		}
	}
	return reply, nil
}

type hostFailure struct {
	Code         string  `json:"code"`
	Message      string  `json:"message"`
	Status       int     `json:"status"`
	RetryAfterMs float64 `json:"retry_after_ms"`
}

var faultKinds = map[string]llm.FaultKind{
	"RATE_LIMIT": llm.FaultRateLimit, "SERVER": llm.FaultServer, "EMPTY_RESPONSE": llm.FaultEmpty,
	"TIMEOUT": llm.FaultTimeout, "LLM_STREAM_IDLE_TIMEOUT": llm.FaultTimeout, "MALFORMED_RESPONSE": llm.FaultInvalid,
	"TRANSPORT": llm.FaultNetwork, "STREAM_CLOSED": llm.FaultNetwork,
	"AUTH": llm.FaultAuth, "MISSING_CREDENTIAL": llm.FaultAuth, "INVALID_CREDENTIAL": llm.FaultAuth, "QUOTA": llm.FaultQuota,
	"CONTEXT_WINDOW_EXCEEDED": llm.FaultContextOverflow, "NO_ADAPTER": llm.FaultNotFound, "UNKNOWN_MODEL": llm.FaultNotFound,
	"INVALID_REQUEST": llm.FaultBadRequest, "UNSUPPORTED_CONTENT": llm.FaultBadRequest,
	"UNSUPPORTED_OPTION": llm.FaultBadRequest, "UNSUPPORTED_REASONING_EFFORT": llm.FaultBadRequest,
}

// fault trusts DSH's code, unless the provider's own words say more.
func (f *hostFailure) fault() *llm.Fault {
	body, _ := json.Marshal(map[string]string{"code": f.Code, "message": f.Message}) // strings always encode
	fault := llm.Classify(f.Status, body)
	telling := slices.Contains([]llm.FaultKind{llm.FaultQuota, llm.FaultModeration, llm.FaultContextOverflow}, fault.Kind)
	if kind, known := faultKinds[f.Code]; known && !telling {
		fault.Kind = kind
	}
	fault.RetryAfter = cmp.Or(time.Duration(f.RetryAfterMs*float64(time.Millisecond)), fault.RetryAfter)
	return fault
}
