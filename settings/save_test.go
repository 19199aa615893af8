package settings

import (
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/orbit/orbit/internal/property"
)

func (h home) save(update Update) {
	h.Helper()
	path, err := Save("", update)
	must(h, err)
	equal(h, path, h.path(ownFile))
}

func TestSaveCreatesAFileThatWorks(t *testing.T) {
	h, route := newHome(t), Route{"lab", "big", "high"}
	h.save(Update{everyRole(route), &Provider{Name: "lab", BaseURL: "http://127.0.0.1:9/v1", Dialect: "ollama", ContextWindow: 4096}})
	equal(t, h.routes(Choice{}), everyRole(route))
	equal(t, h.endpoint(route), Endpoint{BaseURL: "http://127.0.0.1:9/v1", Dialect: "ollama", ContextWindow: 4096, Effort: "high"})
}

func TestSaveKeepsWhatTheUserWrote(t *testing.T) {
	const saved = "orbit:\n  commander:\n    provider: p\n    model: new\n"
	for name, c := range map[string]struct{ before, after string }{
		"only comments":           {"# mine\n", "# mine\n" + saved},
		"empty section":           {"orbit:\n", saved},
		"CRLF":                    {"# mine\r\norbit:\r\n", strings.ReplaceAll("# mine\n"+saved, "\n", "\r\n")},
		"commented empty section": {"orbit: # mine\n", strings.Replace(saved, "orbit:", "orbit: # mine", 1)},
		"comments and other keys": {
			"# top\ntheme: dark\norbit:\n  # planner\n  Commander:\n    provider: a # paid\n    model: old\n    reasoningEffort: high # slow\n  keepRuns: 3 # few\n# end\n",
			"# top\ntheme: dark\norbit:\n  # planner\n  Commander:\n    provider: p # paid\n    model: new\n    reasoningEffort: \"\" # slow\n  keepRuns: 3 # few\n# end\n",
		},
		"short route": {"orbit:\n  commander: a/b # note\n", "orbit:\n  commander: {provider: p, model: new} # note\n"},
		"anchor": {
			"orbit:\n  commander: &r {provider: a, model: b}\n  executor: *r\n  watchdog:\n    <<: *r\n",
			"orbit:\n  commander: {provider: p, model: new}\n  executor: &r {provider: a, model: b}\n  watchdog:\n    <<: *r\n",
		},
		"alias": {
			"orbit:\n  executor: &r {provider: a, model: b}\n  commander: *r\n",
			"orbit:\n  executor: &r {provider: a, model: b}\n  commander: {provider: p, model: new}\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			h.write(ownFile, c.before)
			h.save(Update{Routes: Routes{Commander: Route{"p", "new", ""}}})
			equal(t, h.read(ownFile), c.after)
		})
	}
}

func TestSaveWritesNothingThatWouldNotLoad(t *testing.T) {
	h, good := newHome(t), Update{Routes: everyRole(Route{"p", "m", ""})}
	for before, update := range map[string]Update{
		"orbit: {keepRuns: 1":   good,
		"orbit: {keepRuns: -1}": good,
		"orbit: [a]":            good,
		"orbit: text":           good,
		"text":                  good,
		"# bad URL":             {Provider: &Provider{Name: "p", BaseURL: "nowhere"}},
		"# half a route":        {Routes: Routes{Executor: Route{Model: "m"}}},
		"# r\xe9glages":         good,
	} {
		h.write(ownFile, before)
		if _, err := Save("", update); err == nil {
			t.Errorf("saved over %q", before)
		}
		equal(t, h.read(ownFile), before)
	}
}

func TestSaveFollowsALinkAndKeepsTheMode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege")
	}
	h := newHome(t)
	target := h.write("dotfiles/orbit.yaml", "")
	must(t, os.Chmod(target, 0o640))
	must(t, os.Symlink(target, h.path("link.yaml")))
	_, err := Save(h.path("link.yaml"), Update{Routes: everyRole(Route{"p", "m", ""})})
	must(t, err)
	says(t, h.read("dotfiles/orbit.yaml"), "model: m")
	info, err := os.Stat(target)
	must(t, err)
	equal(t, info.Mode().Perm(), 0o640)
}

func TestConcurrentSavesAllTakeEffect(t *testing.T) {
	h, route := newHome(t), Route{"p", "m", ""}
	var group sync.WaitGroup
	for _, routes := range []Routes{{Commander: route}, {Executor: route}, {Watchdog: route}} {
		group.Go(func() {
			if _, err := Save("", Update{Routes: routes}); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	equal(t, h.routes(Choice{}), everyRole(route))
}

func TestAnyRouteSurvivesSavingAndChangesNothingElse(t *testing.T) {
	full := fullFile(t)
	load := func(t failer, content string) *Settings {
		s := Defaults()
		must(t, s.merge("settings.yaml", content))
		return s
	}
	name := rapid.OneOf(rapid.SampledFrom([]string{"null", "~", "off", "1.10", "<<", "a\nhooks: x"}), rapid.StringMatching(`[!-~]([ -~]{0,8}[!-~])?`))
	property.Check(t, func(t *rapid.T) {
		route := Route{name.Draw(t, "provider"), name.Draw(t, "model"), rapid.OneOf(rapid.Just(""), name).Draw(t, "effort")}
		saved, err := Update{Routes: everyRole(route)}.apply("settings.yaml", full)
		must(t, err)
		want := load(t, full)
		want.routes = everyRole(route)
		equal(t, load(t, saved), want)
	})
}
