// Package demo sets the stage for "orbit demo": a small project with a bug, and
// a scripted model that mends it. Everything else in the run is real.
package demo

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/kernel/llm/llmtest"
	"github.com/orbit/orbit/settings"
)

//go:embed project
var project embed.FS

const (
	goal  = "latest.sh thinks that 9.1.0 is later than 10.0.0. Make the tests pass."
	check = "sh tests/run.sh"
)

// A Demo is ready to be run.
type Demo struct {
	Dir          string // the project, which outlives the demo
	SettingsFile string
	Request      controller.Request

	private string
	model   *llmtest.Server
}

// Start unpacks the project and starts the model, which waits for pace before
// each reply. It also drops the user's Orbit and DSH configuration from this
// process's environment, so that none of it can break the demo or be spent on it.
func Start(moa bool, pace time.Duration) (_ *Demo, err error) {
	d := &Demo{Request: controller.Request{Text: goal, Checks: []string{check}, Models: settings.Choice{Model: "demo/scripted"}}}
	defer func() {
		if err != nil {
			d.Close()
			err = fmt.Errorf("set up the demo: %w", err)
		}
	}()
	script := correction()
	if moa {
		script = contest()
		d.Request.Models.Candidates, d.Request.Models.Judge = []string{"demo/eloquent", "demo/terse", "demo/wordy"}, "demo/judge"
	}
	if d.model, err = llmtest.Start(perform(script, pace)); err != nil {
		return nil, err
	}
	if d.private, err = os.MkdirTemp("", "orbit-demo-settings-"); err != nil {
		return nil, err
	}
	if err := d.configure(); err != nil {
		return nil, err
	}
	if d.Dir, err = os.MkdirTemp("", "orbit-demo-"); err != nil {
		return nil, err
	}
	files, _ := fs.Sub(project, "project") // the name is valid
	return d, os.CopyFS(d.Dir, files)
}

func (d *Demo) configure() error {
	for _, variable := range os.Environ() {
		// The audit key stays, so that the user's "orbit audit" accepts this run.
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "ORBIT_") && name != "ORBIT_AUDIT_KEY" {
			if err := os.Unsetenv(name); err != nil {
				return err
			}
		}
	}
	private, err := filepath.Abs(d.private)
	if err != nil {
		return err
	}
	if err := os.Setenv("DSH_HOME", private); err != nil {
		return err
	}
	d.SettingsFile = filepath.Join(private, "orbit.yaml")
	return os.WriteFile(d.SettingsFile, fmt.Appendf(nil, "orbit: {providers: {demo: {baseURL: %q}}}\n", d.model.URL), 0o600)
}

// Close stops the model, and keeps the project.
func (d *Demo) Close() {
	if d.model != nil {
		d.model.Close()
	}
	_ = os.RemoveAll(d.private) // it is in the temp folder, and holds no secret
}
