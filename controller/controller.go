// Package controller is Orbit's Go API: it starts, resumes, watches, stops,
// undoes and replays the runs of one workspace.
//
// It assembles the gateway, the channels and the Supervisor, and holds no rule
// of the run itself. Every front end is a thin layer over it.
package controller

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/orbit/orbit/controller/internal/statehome"
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/settings"
)

// Options say which workspace a [Controller] serves, and who listens.
type Options struct {
	Dir          string // the workspace; "" is the current folder
	SettingsFile string // "" is the usual place
	Host         *Host
	// OnEvent, if set, hears what this controller's drives do. Calls never
	// overlap, and the run waits for each.
	OnEvent func(Event)
}

// A Controller is safe for concurrent use, and keeps nothing between calls:
// settings and state are read afresh each time.
type Controller struct {
	options Options
	root    string // the workspace, with links resolved
	home    statehome.Home

	// wrapJournal lets tests fail or die at any write of the journal.
	wrapJournal func(kernel.File) kernel.File
}

// New checks that the workspace exists, and touches nothing.
func New(options Options) (*Controller, error) {
	root, err := filepath.Abs(options.Dir)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if info, statErr := os.Stat(root); err != nil || statErr != nil || !info.IsDir() {
		return nil, refuse(CodeWorkspaceMissing, "%q is not a folder; name the project's folder with -C", cmp.Or(options.Dir, "."))
	}
	home, err := statehome.For(root)
	if err != nil {
		return nil, err
	}
	return &Controller{options: options, root: root, home: home}, nil
}

// Dir is the workspace's absolute path.
func (c *Controller) Dir() string { return c.root }

func (c *Controller) settings() (*settings.Settings, error) {
	return settings.Load(c.options.SettingsFile)
}

// release is set by the linker in a release build.
var release string

// Version names this build of Orbit.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); release == "" && ok && info.Main.Version != "(devel)" {
		return cmp.Or(info.Main.Version, "dev")
	}
	return cmp.Or(release, "dev")
}

// local resolves a path that the user gave as git does after -C.
func (c *Controller) local(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.root, path)
}

// settingsOrDefaults is for what must work even while the settings are broken.
func (c *Controller) settingsOrDefaults() *settings.Settings {
	if config, err := c.settings(); err == nil {
		return config
	}
	return settings.Defaults()
}
