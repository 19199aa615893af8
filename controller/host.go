package controller

import (
	"slices"

	"github.com/orbit/orbit/kernel/llm"
	"github.com/orbit/orbit/settings"
	"github.com/orbit/orbit/state"
	"github.com/orbit/orbit/tools/web"
)

// A Host is a program that Orbit runs inside, such as DSH. What it lends goes
// through the gateway like everything else, so its runs replay without it.
type Host struct {
	// SessionID owns the runs that it starts. No other session can answer their questions.
	SessionID string
	// Executor is the session's model, which outranks the settings. Default
	// serves any role that nothing else has chosen for.
	Executor, Default settings.Route
	// Connect, if set, checks a route against the host's catalogue and lends its
	// model. It returns nil, nil for a provider that it leaves to Orbit's settings.
	Connect func(state.Route) (*Connection, error)
	// Search serves web_search, unless the settings name a service.
	Search web.Searcher
	// ReadOnly keeps a run from changing the workspace.
	ReadOnly bool
	// WorkspaceOnly keeps the settings from making other folders writable.
	WorkspaceOnly bool
}

// A Connection is the model behind a route. Orbit does the retrying.
type Connection struct {
	Model         llm.Model
	Effort        string // as the model wants it spelt
	ContextWindow int    // in tokens
	TextOnly      bool
}

func (c *Controller) host() Host {
	if c.options.Host == nil {
		return Host{}
	}
	return *c.options.Host
}

// tighten takes from the settings whatever the host does not allow. A step may
// have been planned before the host turned read-only, so it loses its tools too.
func (h Host) tighten(config *settings.Settings) {
	if h.ReadOnly || h.WorkspaceOnly {
		config.Sandbox.Writable = nil
	}
	if !h.ReadOnly {
		return
	}
	harmless := []string{"read", "glob", "grep", "read_image", "bash", "web_fetch", "web_search"}
	config.ExecutorTools = slices.DeleteFunc(harmless, func(name string) bool {
		return config.ExecutorTools != nil && !slices.Contains(config.ExecutorTools, name)
	})
	config.BrowserTools = []string{}
}

// connect binds a drive to its host: it tightens the settings, and resolves
// routes without making any request.
func (c *Controller) connect(config *settings.Settings, routes ...state.Route) (map[state.Route]*Connection, error) {
	c.host().tighten(config)
	connections := map[state.Route]*Connection{}
	for _, route := range routes {
		if connections[route] != nil {
			continue
		}
		if lend := c.host().Connect; lend != nil {
			lent, err := lend(route)
			if err != nil {
				return nil, err
			}
			if connections[route] = lent; lent != nil {
				continue
			}
		}
		e, err := config.Endpoint(settings.Route(route))
		if err != nil {
			return nil, err
		}
		connections[route] = &Connection{Effort: e.Effort, ContextWindow: e.ContextWindow, TextOnly: e.TextOnly, Model: llm.New(llm.Endpoint{
			BaseURL: e.BaseURL, APIKey: e.APIKey, Dialect: e.Dialect, MaxTokens: e.MaxTokens, MaxTokensField: e.MaxTokensField,
			ThinkingFormat: e.ThinkingFormat, ExtraBody: e.ExtraBody, Headers: e.Headers, IdleTimeout: e.IdleTimeout,
		})}
	}
	return connections, nil
}
