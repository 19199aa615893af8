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
)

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
