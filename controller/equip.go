package controller

import (
	"context"
	"os"
	"slices"

	"github.com/orbit/orbit/controller/internal/statehome"
	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/internal/sandbox"
	"github.com/orbit/orbit/internal/workspace"
	"github.com/orbit/orbit/settings"
	"github.com/orbit/orbit/state"
	"github.com/orbit/orbit/tools"
	"github.com/orbit/orbit/tools/browser"
	"github.com/orbit/orbit/tools/web"
)

// equip opens the workspace and the tools, and notes in the window what they offer.
func (d *drive) equip(ctx context.Context, granted statehome.Grants) (err error) {
	policy := d.policy(d.config)
	offline := slices.Contains(d.brief.Deny, state.Web)
	policy.Disabled = d.noSandbox && !policy.ReadOnly
	policy.AllowGit, policy.GitCredentials = granted.AllowGit || granted.GitHubAllowed, granted.GitHubAllowed && !offline
	policy.Network = (d.config.Sandbox.Network || granted.GitHubAllowed) && !offline
	scope := guards.Scope{Only: d.brief.Only, Protect: d.brief.Protect, TestGlobs: d.config.TestGlobs}
	if d.window.Input.Adopt && d.window.Input.Stop {
		scope = guards.Scope{} // nothing will run, and a faulty pattern must not keep the run open
	}
	d.tree, err = workspace.Open(workspace.Config{
		Root: d.root, Store: d.home.Store, RunID: d.id, Sandbox: policy, CheckTimeout: d.config.CheckTimeout,
		Scope: scope, OnSecretFile: d.masker.LearnFile,
	})
	if err != nil {
		return refuse(CodeWorkspaceMissing, "%v", err)
	}
	d.closers = append(d.closers, d.tree.Close)

	config := tools.Config{
		Root: d.root, Workspace: d.tree, Hidden: policy.Hidden, OnSecretFile: d.masker.LearnFile, Sees: d.sees,
		Narrow: narrowed(d.config), FindSecretFiles: d.tree.FindSecretFiles,
	}
	if d.config.RegisterGuards {
		config.Commands = &guards.CommandRules{Workspace: d.root, AllowGit: granted.AllowGit, GitHubAllowed: granted.GitHubAllowed}
	}
	if d.tools, err = tools.New(config); err != nil {
		return err
	}
	d.closers = append(d.closers, d.tools.Close)
	input := &d.window.Input
	if input.Stop || input.Undone != nil {
		return nil
	}
	if !policy.Disabled {
		go sandbox.Probe() // the first step asks, and the answer is ready by then
	}
	if err := d.addReach(ctx); err != nil {
		return err
	}
	input.Capabilities, input.StallMs = d.tools.Capabilities(), d.config.ExecutorTimeout.Milliseconds()
	if policy.ReadOnly {
		input.Capabilities = slices.DeleteFunc(input.Capabilities, func(name string) bool { return name != state.Shell && name != state.Web })
	}
	for i, timeout := range d.config.CommanderTimeouts {
		input.CommanderTimeoutsMs[i] = timeout.Milliseconds()
	}
	return nil
}

// policy is the confinement of anything that runs in the workspace, before any grant.
func (c *Controller) policy(config *settings.Settings) sandbox.Policy {
	_, keyNames := config.Secrets()
	return sandbox.Policy{
		Workspace: c.root, ReadOnly: c.host().ReadOnly, Writable: config.Sandbox.Writable, CacheDir: c.cacheDir(),
		Hidden: append(config.PrivatePaths(), c.home.Dir), Env: guards.CleanEnviron(os.Environ(), config.Sandbox.Env, keyNames),
	}
}

func (d *drive) sees(role string) bool {
	routes := d.brief.Routes
	route := map[string]state.Route{tools.RoleCommander: routes.Commander, tools.RoleExecutor: routes.Executor, tools.RoleWatchdog: routes.Watchdog}[role]
	return d.connections[route] != nil && !d.connections[route].TextOnly
}

// narrowed holds the tool lists that the settings give. That of the Executor does
// not speak of jobs or the browser, which has a list of its own.
func narrowed(config *settings.Settings) map[string][]string {
	lists := map[string][]string{}
	if config.CommanderTools != nil {
		lists[tools.RoleCommander] = config.CommanderTools
	}
	if config.WatchdogTools != nil {
		lists[tools.RoleWatchdog] = config.WatchdogTools
	}
	if config.ExecutorTools != nil {
		lists[tools.RoleExecutor] = append(slices.Clone(config.ExecutorTools), "agent_browser")
		if slices.Contains(config.ExecutorTools, "bash") {
			lists[tools.RoleExecutor] = append(lists[tools.RoleExecutor], "job_output", "job_kill")
		}
	}
	return lists
}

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
