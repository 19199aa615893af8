// Package script records and replays agent scripts.
//
// A script is an ES module whose default export is async (ctx). It runs in a
// node process, and each ctx.call or ctx.llm.chat is one call through a
// [kernel.Gateway], made as the plugin "script". A trace holds the script's
// source and the files that it imports, so it replays with nothing but node.
package script

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/kernel/channels"
)

// DefaultTrace is a name for the trace when the user gives none.
const DefaultTrace = "orbit-trace.jsonl"

// formatVersion is the version of a script's own records, and of its .meta.json.
const formatVersion = 1

// A Runtime says how to run a script.
type Runtime struct {
	// Node is the path of the program. The default is node on PATH.
	Node string
	// Launch starts it, and is required: a trace may come from anyone, so it
	// should confine the process. Node needs no network and writes no file.
	Launch channels.Launcher
	// Dir is the working folder, against which relative paths are resolved.
	Dir string
	// Output gets what the script prints. The default discards it.
	Output io.Writer
	// Timeout bounds the whole script. The default is an hour.
	Timeout time.Duration
}

// A Result is how a script ended.
type Result struct {
	// Calls counts the calls that were recorded or served, refusals included.
	Calls int `json:"calls"`
	// Value is what the script returned, as JSON.
	Value json.RawMessage `json:"value,omitempty"`
	// Failure is what it threw instead. Such a script is recorded and replayed
	// like any other.
	Failure string `json:"failure,omitempty"`
	// Changed says that another script made the recorded calls but ended differently.
	Changed bool `json:"changed,omitempty"`
	// Limited says that the tier trimmed or refused a call of the recording.
	Limited bool `json:"-"`
	// Exposed says that the script's own text, or an argument, holds what the
	// mask would hide. Those are recorded as they are, since a replay needs them.
	Exposed bool `json:"-"`
}

// A program is a script's source.
type program struct {
	// Name is its path from the working folder, if it lies there, so that a
	// replay finds the same packages beside it.
	Name   string `json:"name"`
	Source string `json:"source"`
}

func load(dir, path string) (program, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return program{}, fmt.Errorf("read the script: %w", err)
	}
	name, err := filepath.Rel(dir, path)
	if err != nil || !filepath.IsLocal(name) {
		name = filepath.Base(path)
	}
	return program{Name: filepath.ToSlash(name), Source: text.Decode(data)}, nil
}

// A header is the inputs of a script trace's one window.
type header struct {
	Format      int                `json:"script_format"`
	Fingerprint kernel.Fingerprint `json:"fingerprint"`
	Script      program            `json:"script"`
}

// A trailer is the arguments of the call that ends a script's trace. Its
// result is the [Result], masked.
type trailer struct {
	// Digest is that of the value or failure before masking.
	Digest string `json:"digest"`
	// Order lists the replies as the script got them: the call's number, and how
	// many calls had been made by then.
	Order [][2]int `json:"order"`
	// Modules holds the imported files, by their path from the script's folder.
	Modules map[string]string `json:"modules,omitempty"`
}

const (
	pluginID  = "script"
	endStream = "end"
)

func readHeader(records []*kernel.Record) (h header, ok bool) {
	ok = len(records) > 0 && records[0].Type == kernel.Window && json.Unmarshal(records[0].Args, &h) == nil
	return h, ok && h.Format > 0
}

// IsTrace reports whether a journal is a script's. It needs only the first record.
func IsTrace(records []*kernel.Record) bool {
	_, ok := readHeader(records)
	return ok
}

// register admits the script. What it may touch is set by the channels that it
// is given, not by its pact.
func register(gateway *kernel.Gateway) error {
	return gateway.Register(kernel.Plugin{Pact: kernel.Pact{
		ID: pluginID, DisplayName: "Agent script", Edition: "1.0.0", MinHostEdition: "1.0.0",
		Capabilities: []kernel.Capability{kernel.CapabilityRead, kernel.CapabilityWrite},
		Schemas:      map[string]json.RawMessage{"*": json.RawMessage(`{"type":"array"}`)},
	}})
}
