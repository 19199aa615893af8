package controller

import (
	"encoding/json"
	"errors"

	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/settings"
	"github.com/orbit/orbit/state"
	"github.com/orbit/orbit/supervisor"
)

// A window is the record that starts each drive. With the calls that follow, it
// is all that a replay needs.
type window struct {
	Orbit       string             `json:"orbit"` // its version
	Fingerprint kernel.Fingerprint `json:"fingerprint"`
	Input       supervisor.Input   `json:"input"`
	NoSandbox   bool               `json:"no_sandbox,omitempty"`
	Settings    bounds             `json:"settings,omitzero"`
	Warnings    []string           `json:"warnings,omitempty"`
	// The first window holds the state that the run began or was adopted in, and
	// what it had spent by then.
	Start *state.State `json:"start,omitempty"`
	Spent meter        `json:"spent,omitempty"`
}

// bounds are the settings that limit what a drive may do. They are recorded for
// whoever audits it; a replay does not need them.
type bounds struct {
	CheckTimeoutMs int64    `json:"check_timeout_ms"`
	TestGlobs      []string `json:"test_globs,omitempty"`
	Writable       []string `json:"writable,omitempty"`
	Env            []string `json:"env,omitempty"` // names only
	Network        bool     `json:"network,omitempty"`
	NoGuards       bool     `json:"no_guards,omitempty"`
}

func boundsOf(config *settings.Settings) bounds {
	box := config.Sandbox
	return bounds{config.CheckTimeout.Milliseconds(), config.TestGlobs, box.Writable, box.Env, box.Network, !config.RegisterGuards}
}

// edition is the part of the fingerprint that a replay must share with its recording.
func (w *window) edition() string { return w.Fingerprint.Kernel + "/" + w.Fingerprint.Prompts }

func readWindow(record *kernel.Record) (window, error) {
	var w window
	if record.Type != kernel.Window || json.Unmarshal(record.Args, &w) != nil || w.Orbit == "" {
		return w, errors.New("it does not start as the journal of a run does")
	}
	return w, nil
}
