package controller

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/internal/sandbox"
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/kernel/channels"
	"github.com/orbit/orbit/kernel/script"
	"github.com/orbit/orbit/settings"
	"github.com/orbit/orbit/state"
)

// CodeScript starts the message of an agent script that could not run, or threw.
const CodeScript = "ORBIT_SCRIPT_FAILED"

const (
	warnLimited = "the %s tier trimmed or refused some calls; \"governance: sandbox\" in Orbit's settings allows 1000 calls a minute and any number of tokens"
	warnExposed = "the script's text or a call's arguments hold what looks like a secret, and the trace has it unmasked; do not share the trace"
)

// A Script is an agent script to record. Relative paths start at the workspace.
type Script struct {
	Path      string
	Trace     string    // "" is script.DefaultTrace
	Config    string    // "" is orbit.config.json, if there is one
	Output    io.Writer // gets what the script prints
	NoSandbox bool
}

// A Recording is how a recorded script ended.
type Recording struct {
	OK       bool            `json:"ok"`
	Trace    string          `json:"trace"`
	Calls    int             `json:"calls"`
	Value    json.RawMessage `json:"value,omitempty"`
	Message  string          `json:"message,omitempty"`
	Warnings []string        `json:"warnings,omitempty"`
}

// Record runs an agent script in a confined node, whose only door is the
// gateway, and saves its trace.
func (c *Controller) Record(ctx context.Context, s Script) (Recording, error) {
	config, err := c.settings()
	if err != nil {
		return Recording{}, err
	}
	options := script.Options{GuardPath: c.guardScriptPath(config)}
	if options.Config, err = script.LoadConfig(c.local(s.Config), c.root, os.Getenv); err != nil {
		return Recording{}, refuse(settings.CodeInvalid, "%v", err)
	}
	if options.Runtime, err = c.scriptRuntime(config, s); err != nil {
		return Recording{}, err
	}
	if options.Key, err = c.home.AuditKey(true); err != nil {
		return Recording{}, refuse(CodeStorage, "the audit key: %v", err)
	}
	engine, err := c.adapters(config, new(state.Brief))
	if err != nil {
		return Recording{}, err
	}
	defer engine.Close()
	warnings := options.Config.Warnings
	if len(config.Adapters) > 0 {
		for _, adapter := range engine.Adapters(ctx) {
			warnings = append(warnings, adapter.Problems()...)
		}
		options.Adapters = []kernel.Channel{engine.Channel(ctx)}
		options.AdaptersDigest, options.DomainsDigest = engine.Hash(ctx), kernel.Digest(engine.Plan())
	}
	options.Tier, _ = kernel.TierNamed(config.Governance) // the engine has accepted it
	commands := c.policy(config)
	commands.Network, commands.Disabled = config.Sandbox.Network, s.NoSandbox
	options.Mask, options.LaunchCommand = c.newMasker(config).Mask, confined(commands)

	trace := c.local(cmp.Or(s.Trace, script.DefaultTrace))
	result, err := script.Record(ctx, c.local(s.Path), trace, options)
	if err != nil {
		return Recording{}, cmp.Or(ctx.Err(), refuse(CodeScript, "%v", err))
	}
	recording := Recording{OK: result.Failure == "", Trace: trace, Calls: result.Calls, Value: result.Value}
	if result.Limited {
		warnings = append(warnings, fmt.Sprintf(warnLimited, options.Tier.Name))
	}
	if result.Exposed {
		warnings = append(warnings, warnExposed)
	}
	for _, warning := range warnings {
		recording.Warnings = append(recording.Warnings, options.Mask(warning))
	}
	if !recording.OK {
		recording.Message = CodeScript + ": " + result.Failure
	}
	return recording, nil
}

// replayScript reruns the recorded script, or the one at s.Path.
func (c *Controller) replayScript(ctx context.Context, records []*kernel.Record, s Script) (Replay, error) {
	runtime, err := c.scriptRuntime(c.settingsOrDefaults(), s)
	if err != nil {
		return Replay{}, err
	}
	result, err := script.Replay(ctx, records, c.local(s.Path), runtime)
	replay := Replay{OK: err == nil, Calls: result.Calls, Value: result.Value}
	switch damage, damaged := errors.AsType[*kernel.DamageError](err); {
	case damaged:
		replay.Message = CodeJournal + ": " + damage.Error()
	case errors.As(err, &replay.Drift):
		replay.Message = codeDrift + ": " + err.Error()
	case err != nil:
		return Replay{}, cmp.Or(ctx.Err(), refuse(CodeScript, "%v", err))
	case result.Changed:
		replay.Message = "The script made every recorded call, but ended differently."
	}
	return replay, nil
}

func (c *Controller) scriptRuntime(config *settings.Settings, s Script) (script.Runtime, error) {
	node, err := guards.FindProgram("node", c.root)
	if err != nil {
		return script.Runtime{}, refuse(CodeScript, "agent scripts need Node.js 26 or later: %v", err)
	}
	policy := c.policy(config)
	policy.ReadOnly, policy.Writable, policy.CacheDir, policy.Disabled, policy.Readable = true, nil, "", s.NoSandbox, []string{node}
	entries, _ := os.ReadDir(c.root) // a folder that cannot be listed fails the launch
	for _, entry := range entries {
		// Read directly, a secret would pass no mask.
		if !entry.IsDir() && guards.SecretFile(entry.Name()) {
			policy.Hidden = append(policy.Hidden, filepath.Join(c.root, entry.Name()))
		}
	}
	return script.Runtime{Node: node, Launch: confined(policy), Dir: c.root, Output: s.Output}, nil
}

// confined launches each process in a sandbox of its own.
func confined(policy sandbox.Policy) channels.Launcher {
	return func(ctx context.Context, p channels.Process) (int, error) {
		own := policy
		own.Env = nil
		box, err := sandbox.Open(own)
		if err != nil {
			return 0, err
		}
		defer box.Close()
		process, err := box.Start(sandbox.Command{Argv: p.Argv, Dir: p.Dir, Env: p.Env, OnlyEnv: true, Stdout: p.Stdout, Stderr: p.Stderr, ExtraFiles: p.ExtraFiles})
		if err != nil {
			return 0, err
		}
		return process.Wait(ctx)
	}
}

// guardScriptPath keeps a script's file channel out of what a run's tools cannot touch.
func (c *Controller) guardScriptPath(config *settings.Settings) func(string, bool) error {
	home, _ := os.UserHomeDir()
	hidden := slices.Concat(c.policy(config).Hidden, sandbox.CredentialPaths(home))
	return func(path string, writes bool) error {
		if slices.ContainsFunc(hidden, func(dir string) bool { rel, err := filepath.Rel(dir, path); return err == nil && filepath.IsLocal(rel) }) {
			return errors.New("it may hold credentials")
		}
		if rel, err := filepath.Rel(c.root, path); writes && err == nil {
			if denial := guards.CheckWritePath(filepath.ToSlash(rel)); denial != nil {
				return denial
			}
		}
		return nil
	}
}
