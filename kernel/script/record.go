package script

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/orbit/orbit/internal/durable"
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/kernel/channels"
)

// Options say what a script may reach while it is recorded.
type Options struct {
	Runtime
	Config Config
	// Tier limits the script's calls. The zero value is the standard tier.
	Tier kernel.Tier
	// Key seals the trace, and is required.
	Key []byte
	// Mask rewrites results. The model's key is masked in any case.
	Mask func(string) string
	// Adapters are further channels, such as pae-tool. A tier that allows no
	// adapters refuses their calls.
	Adapters []kernel.Channel
	// AdaptersDigest and DomainsDigest identify them, and where they run, in the
	// trace's fingerprint.
	AdaptersDigest, DomainsDigest string
	// LaunchCommand starts the allowed commands. The default is Launch.
	LaunchCommand channels.Launcher
	// GuardPath may refuse a path of the file channel; see [channels.Files].
	GuardPath func(path string, writes bool) error
}

// Record runs the script at path, and saves its trace to out and a summary to
// out+".meta.json". If it returns an error, an earlier trace at out is still there.
func Record(ctx context.Context, path, out string, o Options) (Result, error) {
	if len(o.Key) == 0 {
		return Result{}, errors.New("recording needs a key to seal the trace with")
	}
	path, out = within(o.Dir, path), within(o.Dir, out)
	script, err := load(o.Dir, path)
	if err != nil {
		return Result{}, err
	}
	file, err := createPartial(out, path)
	if err != nil {
		return Result{}, err
	}
	result, fingerprint, err := o.record(ctx, file, script, path)
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), out)
	}
	switch {
	case err != nil && result.Calls > 0:
		return result, fmt.Errorf("%w; the calls made so far are in %s", err, file.Name())
	case err != nil:
		return result, errors.Join(err, os.Remove(file.Name()))
	}
	meta, err := json.MarshalIndent(map[string]any{
		"version": formatVersion, "script": path, "createdAt": time.Now().UTC().Format(time.RFC3339),
		"recordCount": result.Calls, "fingerprint": fingerprint, "config": o.Config.public(),
	}, "", "  ")
	if err != nil {
		return result, err
	}
	// This syncs the folder, and with it the trace's new name.
	return result, durable.WriteFile(out+".meta.json", append(meta, '\n'), 0o644)
}

// createPartial makes the file that becomes out once the script has ended.
func createPartial(out, script string) (*os.File, error) {
	if existing, err := os.Stat(out); err == nil {
		if source, _ := os.Stat(script); !existing.Mode().IsRegular() || os.SameFile(existing, source) {
			return nil, fmt.Errorf("the trace cannot replace %s: give it another name", out)
		}
	}
	if err := os.MkdirAll(filepath.Dir(out), 0o777); err != nil {
		return nil, err
	}
	return os.CreateTemp(filepath.Dir(out), filepath.Base(out)+".*.partial")
}

func (o *Options) record(ctx context.Context, file *os.File, script program, path string) (result Result, f kernel.Fingerprint, err error) {
	offered, release, err := o.channels()
	if err != nil {
		return result, f, err
	}
	defer release()
	var limited, exposed atomic.Bool
	watch := func(note kernel.Note) {
		if d := note.Record.Decision; d != nil && (d.RateLimited || d.Budget != kernel.BudgetNormal) {
			limited.Store(true)
		}
		if o.hides(string(note.Record.Args)) { // the last call's arguments hold the imported files
			exposed.Store(true)
		}
	}
	gateway, _, err := kernel.Open(file, o.Key, kernel.Config{Channels: offered, Mask: o.mask, Tier: o.Tier, Note: watch})
	if err != nil {
		return result, f, err
	}
	if err := register(gateway); err != nil {
		return result, f, err
	}
	f = gateway.Fingerprint()
	f.Adapters, f.DomainPlan = o.AdaptersDigest, o.DomainsDigest
	if err := gateway.Journal().Begin(header{Format: formatVersion, Fingerprint: f, Script: script}); err != nil {
		return result, f, err
	}
	result, end, err := o.run(ctx, gateway, start{Path: path, Source: script.Source})
	if err == nil {
		ended := result
		gateway.Provide(kernel.Channel{Name: pluginID, Methods: map[string]kernel.Method{
			endStream: {Run: func(context.Context, kernel.Request) (any, error) { return ended, nil }},
		}})
		result, err = gateway.Stream(endStream).Invoke[Result](context.WithoutCancel(ctx),
			kernel.Call{Channel: pluginID, Method: endStream, Args: end})
		result.Calls, result.Limited, result.Exposed = ended.Calls, limited.Load(), exposed.Load() || o.hides(script.Source)
	}
	if sealed := gateway.Journal().Seal(o.Key); err == nil {
		err = sealed
	}
	return result, f, err
}

func (o *Options) hides(s string) bool { return o.mask(s) != s }

func (o *Options) mask(s string) string {
	// A shorter key is a placeholder, and masking it would garble ordinary text.
	if key := o.Config.LLM.APIKey; len(key) >= 8 {
		s = strings.ReplaceAll(s, key, "[REDACTED]")
	}
	if o.Mask != nil {
		s = o.Mask(s)
	}
	return s
}
