package settings

import (
	"cmp"
	"net/netip"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// readOrbit reads the `orbit` namespace.
func (s *Settings) readOrbit(v value) {
	var roles, fallback Routes
	v.fields(s.orbitFields(&roles, &fallback))
	s.routes = s.routes.with(fallback).with(roles)
}

func (s *Settings) orbitFields(roles, fallback *Routes) fields {
	names := listOf(asToolName)
	return fields{
		"providers": s.readProviders,
		"commander": set(&roles.Commander, asRoute),
		"executor":  set(&roles.Executor, asRoute),
		"watchdog":  set(&roles.Watchdog, asRoute),
		"routes": section(fields{
			"commander": set(&fallback.Commander, asRoute),
			"executor":  set(&fallback.Executor, asRoute),
			"watchdog":  set(&fallback.Watchdog, asRoute),
		}),
		"executorTimeoutMs":   set(&s.ExecutorTimeout, asTimeout),
		"commanderTimeoutsMs": set(&s.CommanderTimeouts, asCommanderTimeouts),
		"checkTimeoutMs":      set(&s.CheckTimeout, asTimeout),
		"testGlobs":           set(&s.TestGlobs, listOf(asGlob)),
		"sandbox": section(fields{
			"writable": set(&s.Sandbox.Writable, listOf(asWritableFolder)),
			"env":      set(&s.Sandbox.Env, listOf(asVariable)),
			"network":  set(&s.Sandbox.Network, asBool),
		}),
		"keepRuns": set(&s.KeepRuns, between(CodeInvalid, 1, 1_000_000)),
		"moa":      s.moa.read,
		"prices":   s.readPrices,
		"web": section(fields{
			"allowHosts": set(&s.Web.AllowHosts, listOf(asHost)),
			"search":     s.Web.Search.read,
		}),
		"browser":    section(fields{"path": set(&s.Browser.Path, asProgram)}),
		"governance": set(&s.Governance, oneOf("sandbox", "standard", "strict")),
		"adapters":   s.readAdapters,
		"hooks": section(fields{
			"onPause":  set(&s.Hooks.OnPause, asText),
			"onFinish": set(&s.Hooks.OnFinish, asText),
		}),
		"executorTools":          set(&s.ExecutorTools, names),
		"commanderReadOnlyTools": set(&s.CommanderTools, names),
		"watchdogTools":          set(&s.WatchdogTools, names),
		"browserTools":           set(&s.BrowserTools, names),
		"registerTool":           set(&s.RegisterTool, asBool),
		"registerGuards":         set(&s.RegisterGuards, asBool),
		"slashCommand":           set(&s.SlashCommand, asBool),
		"projectDir":             set(&s.ProjectDir, asPath),
	}
}

func asToolName(v value) string {
	name := asText(v)
	if !isWord(name, "_-.") {
		v.want("one tool's name in a list, as in [read, grep]")
	}
	return name
}

func asCommanderTimeouts(v value) [3]time.Duration {
	limits := listOf(asTimeout)(v)
	if len(limits) != 3 || limits[0] >= limits[1] || limits[1] >= limits[2] {
		v.fail("must be three rising times (first review, second review, hard limit), such as [360000, 600000, 840000].")
		return [3]time.Duration{}
	}
	return [3]time.Duration(limits)
}

func asGlob(v value) string {
	glob := strings.TrimPrefix(asText(v), "./")
	outside := filepath.IsAbs(glob) || strings.Contains("/"+glob+"/", "/../")
	if glob == "" || outside || strings.Contains(glob, `\`) || strings.Contains(glob, ", ") || !doublestar.ValidatePattern(glob) {
		v.want(`one glob inside the workspace, with forward slashes and closed brackets, such as "**/*_test.go"`)
	}
	return glob
}

// asWritableFolder takes no relative path, which a reader would expect to start
// at the workspace.
func asWritableFolder(v value) string {
	folder := expandHome(asText(v))
	if !filepath.IsAbs(folder) {
		v.want("an absolute path or one that starts with ~/")
	}
	return filepath.Clean(folder)
}

func asHost(v value) string {
	host := strings.ToLower(asText(v))
	if _, err := netip.ParseAddr(host); err == nil {
		return host
	}
	if _, err := netip.ParsePrefix(host); err == nil {
		return host
	}
	if u, err := url.Parse("//" + host); err != nil || host == "" || u.Host != host || strings.ContainsAny(host, "*,") {
		v.want("a host name, address or range, such as docs.internal, 127.0.0.1 or 10.1.0.0/16, without a scheme, path or wildcard")
	}
	return host
}

func (search *Search) read(v value) {
	v.fields(fields{
		"kind":      set(&search.Kind, oneOf("searxng", "brave")),
		"url":       set(&search.URL, asURL),
		"apiKeyEnv": set(&search.APIKeyEnv, asKeyVariable),
	})
	switch {
	case search.Kind == "" && *search != Search{}:
		v.fail("needs `kind: searxng` or `kind: brave`.")
	case search.Kind == "searxng" && search.URL == "":
		v.fail("needs `url`, the address of the SearXNG server.")
	case search.Kind == "brave":
		search.APIKeyEnv = cmp.Or(search.APIKeyEnv, "BRAVE_API_KEY")
	}
}

func (s *Settings) readPrices(v value) {
	for key, row := range v.entries() {
		s.Prices[strings.ToLower(key)] = asPrice(row, value.fields)
	}
}

func asPrice(v value, read func(value, fields)) Price {
	price := Price{Input: -1, Output: -1}
	read(v, fields{
		"input":    set(&price.Input, asDollars),
		"output":   set(&price.Output, asDollars),
		"cacheHit": func(v value) { price.CacheHit = new(asDollars(v)) },
	})
	if price.Input < 0 || price.Output < 0 {
		v.fail("needs both `input` and `output`, in US dollars for a million tokens.")
	}
	return price
}

func asDollars(v value) float64 {
	if dollars := v.number(); dollars >= 0 {
		return dollars
	}
	v.want("zero or more US dollars, written as 0.28")
	return 0
}
