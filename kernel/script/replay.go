package script

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/kernel"
)

// Replay runs a trace's script again, or the script at via if that is not
// empty, serving every call from the records and running none. The error is a
// [*kernel.Drift] if the script leaves the recording, and a
// [*kernel.DamageError] if the recording has no end.
//
// The recorded script must also end as it did. Another script need only make
// the same calls, and [Result.Changed] tells whether it ended differently.
func Replay(ctx context.Context, records []*kernel.Record, via string, runtime Runtime) (Result, error) {
	h, ok := readHeader(records)
	if !ok {
		return Result{}, errors.New("this is not the trace of a script")
	}
	if h.Format > formatVersion {
		return Result{}, fmt.Errorf("the trace is in script format %d, and this program reads up to %d: upgrade it", h.Format, formatVersion)
	}
	last := slices.IndexFunc(records, func(r *kernel.Record) bool { return r.Stream == endStream })
	var recorded trailer
	if last < 0 || json.Unmarshal(records[last].Args, &recorded) != nil {
		return Result{}, &kernel.DamageError{Line: len(records), Reason: "is the last, and the script has not ended: the trace was cut short, so record it again"}
	}

	gateway := kernel.New(kernel.Config{})
	if err := register(gateway); err != nil {
		return Result{}, err
	}
	// The tier and the adapters are as recorded, since no call reaches them.
	current, here := h.Fingerprint, gateway.Fingerprint()
	current.Kernel, current.Pacts = here.Kernel, here.Pacts
	if err := h.Fingerprint.Check(current); err != nil {
		return Result{}, err
	}
	gateway.Expect(records[:last])

	begin := start{Path: filepath.Join(runtime.Dir, h.Script.Name), Source: h.Script.Source,
		Replay: true, Order: recorded.Order, Sealed: true, Modules: recorded.Modules}
	if via != "" {
		begin.Path, begin.Sealed, begin.Modules = within(runtime.Dir, via), false, nil
		script, err := load(runtime.Dir, begin.Path)
		if err != nil {
			return Result{}, err
		}
		begin.Source = script.Source
	}
	result, end, err := runtime.run(ctx, gateway, begin)
	if err != nil {
		return result, err
	}
	if drift, ok := errors.AsType[*kernel.Drift](gateway.Unserved()); ok {
		drift.Detail += "; the script " + result.summary()
		return result, drift
	}
	original, err := records[last].Decode[Result]()
	switch {
	case err != nil || end.Digest == recorded.Digest:
		return original, err // which is masked
	case via != "":
		result.Changed = true
		return result, nil
	}
	return result, &kernel.Drift{Kind: kernel.DriftCall, Stream: endStream, Detail: fmt.Sprintf(
		"the script %s when recorded, and now it %s: does it use the clock or random numbers?", original.summary(), result.summary())}
}

func (r Result) summary() string {
	if r.Failure != "" {
		return "threw " + text.Line(r.Failure, 200)
	}
	return "returned " + text.Line(string(r.Value), 200)
}
