package controller

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/internal/sandbox"
	"github.com/orbit/orbit/internal/workspace"
	"github.com/orbit/orbit/settings"
	"github.com/orbit/orbit/state"
	"github.com/orbit/orbit/tools/browser"
)

// The statuses of a finding, from best to worst.
const (
	Pass = "pass"
	Warn = "warn"
	Fail = "fail"
)

// A Report is what [Controller.Doctor] found. Its status is the worst finding's.
type Report struct {
	Status      string    `json:"status"`
	GeneratedAt string    `json:"generatedAt"`
	Checks      []Finding `json:"checks"`
}

// A Finding that does not pass holds its remedy.
type Finding struct {
	Name   string `json:"name"`
	Status string `json:"status"`
	Detail string `json:"detail"`
}

// Add appends a finding.
func (r *Report) Add(name, status, format string, args ...any) {
	r.Checks = append(r.Checks, Finding{name, status, fmt.Sprintf(format, args...)})
	if order := []string{Pass, Warn, Fail}; slices.Index(order, status) > slices.Index(order, r.Status) {
		r.Status = status
	}
}

// Doctor checks whether a run could start here, and writes nothing. With probe
// it also has each route make a real tool call, and starts each adapter.
func (c *Controller) Doctor(ctx context.Context, probe bool) Report {
	r := Report{Status: Pass, GeneratedAt: state.Timestamp(time.Now())}
	c.examineWorkspace(&r)
	c.examineStorage(&r)
	c.examineMachine(&r)
	config, err := c.settings()
	switch {
	case err != nil:
		r.Add("orbit-settings", Fail, "%v", err)
		return r
	case len(config.Warnings) > 0:
		r.Add("orbit-settings", Warn, "%s", strings.Join(config.Warnings, "; "))
	case len(config.Files) == 0:
		r.Add("orbit-settings", Pass, "no settings file")
	default:
		r.Add("orbit-settings", Pass, "read %s", strings.Join(config.Files, ", then "))
	}
	c.examineRoutes(ctx, &r, config, probe)
	c.examineBrowser(&r, config)
	c.examineAdapters(ctx, &r, config, probe)
	return r
}

func (c *Controller) examineWorkspace(r *Report) {
	if err := workspace.CheckRoot(c.root, c.home.Store); err != nil {
		r.Add("workspace", Warn, "%v", err) // it is a likely place to try a new installation from
	} else if _, warnings, err := c.readInstructions(); err != nil {
		r.Add("workspace", Fail, "%v", err)
	} else if len(warnings) > 0 {
		r.Add("workspace", Warn, "%s", strings.Join(warnings, "; "))
	}
}

func (c *Controller) examineStorage(r *Report) {
	for _, place := range []struct{ name, dir, remedy string }{
		{"state-storage", c.cxPath(), "Orbit keeps its state in the project's folder"},
		{"checkpoint-storage", c.home.Store, "set XDG_STATE_HOME to a folder of your own"},
	} {
		dir := place.dir
		for _, err := os.Stat(dir); err != nil && dir != filepath.Dir(dir); _, err = os.Stat(dir) {
			dir = filepath.Dir(dir)
		}
		if writable(dir) {
			r.Add(place.name, Pass, "%s", place.dir)
		} else {
			r.Add(place.name, Fail, "%s is not writable; %s", dir, place.remedy)
		}
	}
	if _, err := c.home.AuditKey(false); err != nil {
		r.Add("audit-key", Fail, "%v", err)
	}
	current, err := c.current()
	if err == nil && current.journaled && !current.state.Phase.Closed() {
		// A resume reads the whole journal, where a status starts from its cache.
		if _, err = c.readTrace(c.cxPath(runDir(current.state.RunID, journalName))); err != nil {
			err = c.damaged(current.state.RunID, err)
		}
	}
	switch {
	case err != nil:
		r.Add("state-file", Fail, "%v", err)
	case current.state == nil:
		r.Add("state-file", Pass, "no run yet")
	default:
		r.Add("state-file", Pass, "run %s is in %s", current.state.RunID, current.state.Phase)
	}
}

func (c *Controller) examineMachine(r *Report) {
	switch level, detail := sandbox.Probe(); level {
	case sandbox.None:
		r.Add("sandbox", Fail, "%s", detail)
	case sandbox.Landlock:
		r.Add("sandbox", Warn, "%s", detail)
	default:
		r.Add("sandbox", Pass, "%s", detail)
	}
	if path, err := guards.FindProgram("bash", c.root); err != nil {
		r.Add("shell", Fail, "bash is not on PATH; commands and checks need it")
	} else {
		r.Add("shell", Pass, "%s", path)
	}
}

func (c *Controller) examineRoutes(ctx context.Context, r *Report, config *settings.Settings, probe bool) {
	const name = "role-model-configuration"
	brief, err := c.brief(Request{}, config)
	var connections map[state.Route]*Connection
	if err == nil {
		connections, err = c.connect(config, brief.AllRoutes()...)
	}
	if err != nil {
		r.Add(name, Fail, "%v", err)
		return
	}
	r.Add(name, Pass, "commander %s, executor %s, watchdog %s", brief.Routes.Commander, brief.Routes.Executor, brief.Routes.Watchdog)
	if policy := brief.MoAPolicy; policy != nil {
		r.Add("moa-integration", Pass, "%d candidates, judged by %s", policy.CandidateCount, policy.Judge)
	}
	masker := c.newMasker(config)
	for _, route := range brief.AllRoutes() {
		if connection := connections[route]; probe && connection != nil {
			status, detail := probeRoute(ctx, route, connection)
			r.Add("probe "+route.String(), status, "%s", masker.Mask(detail))
			delete(connections, route)
		}
	}
}

func (c *Controller) examineBrowser(r *Report, config *settings.Settings) {
	if path, err := browser.Find(config.Browser.Path, c.root); err != nil {
		r.Add("browser-capability", Warn, "%v", err)
	} else {
		r.Add("browser-capability", Pass, "%s", path)
	}
}

// examineAdapters starts them only to probe, since one may write.
func (c *Controller) examineAdapters(ctx context.Context, r *Report, config *settings.Settings, probe bool) {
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
	if !probe {
		return
	}
	masker := c.newMasker(config)
	for _, adapter := range engine.Adapters(ctx) {
		status, detail := Pass, masker.Mask(strings.Join(adapter.Problems(), "; "))
		if adapter.Err != nil {
			status = Fail
		} else if detail != "" {
			status = Warn
		}
		r.Add("probe "+adapter.Name, status, "%s", cmp.Or(detail, "offers "+offerOf(adapter, masker.Mask)))
	}
}
