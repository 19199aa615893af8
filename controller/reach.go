package controller

import (
	"context"
	"slices"

	"github.com/orbit/orbit/settings"
	"github.com/orbit/orbit/tools/browser"
	"github.com/orbit/orbit/tools/web"
)

// addReach adds the tools that reach beyond the workspace.
func (d *drive) addReach(context.Context) error {
	search := d.host().Search
	switch service := d.config.Web.Search; service.Kind {
	case "searxng":
		search = web.SearXNG(service.URL)
	case "brave":
		search = web.Brave(service.URL, d.config.Credential(service.APIKeyEnv))
	}
	d.tools.Add(web.New(web.Config{AllowHosts: d.config.Web.AllowHosts, Search: search})...)
	if browsing, err := browser.New(browser.Config{Root: d.root, Program: d.config.Browser.Path, Workspace: d.tree}); err == nil && wantsBrowser(d.config) {
		d.tools.Add(browsing...)
	}
	return nil
}

func wantsBrowser(config *settings.Settings) bool {
	return config.BrowserTools == nil || slices.Contains(config.BrowserTools, "agent_browser")
}

func (c *Controller) examineReach(r *Report, config *settings.Settings) {
	if path, err := browser.Find(config.Browser.Path, c.root); err != nil {
		r.Add("browser-capability", Warn, "%v", err)
	} else {
		r.Add("browser-capability", Pass, "%s", path)
	}
}
