package controller

import (
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/kernel/adapt"
	"github.com/orbit/orbit/settings"
	"github.com/orbit/orbit/state"
	"github.com/orbit/orbit/tools"
	"github.com/orbit/orbit/tools/browser"
	"github.com/orbit/orbit/tools/web"
)

// addReach adds the tools that reach beyond the workspace.
func (d *drive) addReach(ctx context.Context) error {
	search := d.host().Search
	switch service := d.config.Web.Search; service.Kind {
	case "searxng":
		search = web.SearXNG(service.URL)
	case "brave":
		search = web.Brave(service.URL, d.config.Credential(service.APIKeyEnv))
	}
	d.tools.Add(web.New(web.Config{AllowHosts: d.config.Web.AllowHosts, Search: search})...)
	if d.config.BrowserTools == nil || slices.Contains(d.config.BrowserTools, "agent_browser") {
		// Without a browser there are no such tools, and the Supervisor says so if a step wants them.
		browsing, _ := browser.New(browser.Config{Root: d.root, Program: d.config.Browser.Path, Workspace: d.tree})
		d.tools.Add(browsing...)
	}
	if len(d.config.Adapters) == 0 || d.host().ReadOnly {
		return nil
	}
	return d.addAdapters(ctx)
}

// addAdapters starts the adapters, to learn their tools. One that cannot start
// costs the run only its own capability.
func (d *drive) addAdapters(ctx context.Context) error {
	engine, err := d.adapters(d.config, &d.brief)
	if err != nil {
		return err
	}
	d.closers = append(d.closers, engine.Close)
	for _, adapter := range engine.Adapters(ctx) {
		for _, problem := range adapter.Problems() {
			d.window.Warnings = append(d.window.Warnings, d.masker.Mask(problem))
		}
		d.window.Input.Adapters = put(d.window.Input.Adapters, adapter.Name, offerOf(adapter, d.masker.Mask))
		for _, tool := range adapter.Tools {
			d.tools.Add(tools.Tool{
				Name: tool.Name, Description: tool.Description, Parameters: tool.Schema, Capability: adapter.Name, Writes: tool.Writes,
				Run: func(ctx context.Context, args json.RawMessage) (tools.Result, error) {
					done := d.tree.CommandStarted() // what an adapter changes is the run's, like a command's
					defer done()
					result, err := engine.Call(ctx, tool.Name, args)
					answer := tools.Result{Text: result.Text}
					if len(result.Images) > 0 && d.sees(tools.RoleExecutor) {
						answer.Image = result.Images[0]
					}
					return answer, err
				},
			})
		}
	}
	fingerprint := &d.window.Fingerprint
	fingerprint.Adapters, fingerprint.DomainPlan = engine.Hash(ctx), kernel.Digest(engine.Plan())
	return nil
}

// offerOf tells the Commander, in a short line, what an adapter is good for.
func offerOf(adapter adapt.Adapter, mask func(string) string) string {
	const longest, mostDescribed = 300, 4
	var offers []string
	for _, tool := range adapter.Tools {
		offer := strings.TrimPrefix(tool.Name, adapter.Name+"__")
		if len(adapter.Tools) <= mostDescribed && tool.Description != "" {
			offer += " (" + text.Line(mask(tool.Description), longest/len(adapter.Tools)-20) + ")"
		}
		offers = append(offers, offer)
	}
	return text.Line(strings.Join(offers, ", "), longest)
}

// adapters returns an engine that has started nothing yet. Adapters are not
// confined, so none may come from the workspace.
func (c *Controller) adapters(config *settings.Settings, brief *state.Brief) (*adapt.Engine, error) {
	tier, err := kernel.TierNamed(config.Governance)
	if err != nil {
		return nil, refuse(settings.CodeInvalid, "%v", err)
	}
	var specs []adapt.Spec
	for _, name := range slices.Sorted(maps.Keys(config.Adapters)) {
		a := config.Adapters[name]
		if slices.Contains(brief.Deny, name) {
			continue
		}
		if file := c.codeInWorkspace(a); file != "" {
			return nil, refuse(settings.CodeInvalid, "the adapter %s would run %s unconfined, and a run can change that file; move it out of the workspace", name, file)
		}
		spec := adapt.Spec{
			Name: name, Kind: adapt.Kind(a.Kind), Command: a.Command, URL: a.URL, Spec: a.Spec, BaseURL: a.BaseURL, Module: a.Module,
			Env: a.Env, Headers: a.Headers, MinFidelity: adapt.Fidelity(a.MinFidelity), Timeout: time.Duration(a.TimeoutMs) * time.Millisecond,
		}
		if a.Config != nil {
			spec.Config = a.Config
		}
		specs = append(specs, spec)
	}
	impact, err := impactGraph(config, brief)
	if err != nil {
		return nil, err
	}
	engine, err := adapt.New(adapt.Config{
		Specs: specs, Tier: tier, Graph: impact, Dir: c.outside(),
		FindProgram: func(name string) (string, error) { return guards.FindProgram(name, c.root) },
	})
	if err != nil {
		return nil, refuse(settings.CodeInvalid, "%v", err)
	}
	return engine, nil
}

// codeInWorkspace names a module, document or script of an adapter that lies in
// the workspace. Other arguments, such as a folder to serve, may.
func (c *Controller) codeInWorkspace(a settings.Adapter) string {
	scripts := []string{".js", ".mjs", ".cjs", ".ts", ".py", ".rb", ".pl", ".php", ".sh", ".jar"}
	files := []string{a.Module, a.Spec}
	for _, arg := range a.Command {
		if slices.Contains(scripts, strings.ToLower(filepath.Ext(arg))) {
			files = append(files, arg)
		}
	}
	for _, file := range files {
		if filepath.IsAbs(file) && c.contains(file) {
			return file
		}
	}
	return ""
}

// examineReach starts no adapter, since one may write.
func (c *Controller) examineReach(r *Report, config *settings.Settings) {
	if path, err := browser.Find(config.Browser.Path, c.root); err != nil {
		r.Add("browser-capability", Warn, "%v", err)
	} else {
		r.Add("browser-capability", Pass, "%s", path)
	}
	if len(config.Adapters) == 0 {
		return
	}
	engine, err := c.adapters(config, new(state.Brief))
	if err != nil {
		r.Add("adapters", Fail, "%v", err)
		return
	}
	defer engine.Close()
	for _, name := range slices.Sorted(maps.Keys(config.Adapters)) {
		adapter, program := config.Adapters[name], ""
		if len(adapter.Command) > 0 {
			program = adapter.Command[0]
		} else if adapter.Module != "" {
			program = "node"
		}
		if _, err := guards.FindProgram(program, c.root); program != "" && err != nil {
			r.Add("adapter "+name, Fail, "%v", err)
		} else {
			r.Add("adapter "+name, Pass, "%s, in the domain %s", adapter.Kind, engine.Plan().Of(name))
		}
	}
}
