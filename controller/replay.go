package controller

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/kernel/script"
	"github.com/orbit/orbit/state"
	"github.com/orbit/orbit/supervisor"
)

// A Replay is the verdict on rerunning a trace.
type Replay struct {
	OK      bool          `json:"ok"`
	Calls   int           `json:"calls"`
	Phase   state.Phase   `json:"phase,omitempty"`
	Drift   *kernel.Drift `json:"drift,omitempty"`
	Message string        `json:"message,omitempty"`
	// Value is what an agent script returned.
	Value json.RawMessage `json:"value,omitempty"`
}

const codeDrift = "ORBIT_REPLAY_DRIFT"

// Replay reruns the control flow of a run from its journal alone. It executes
// nothing, and needs no settings, key or workspace. A trace is a file or a run;
// "" is the latest run. An error means that there is no such trace.
func (c *Controller) Replay(ctx context.Context, trace string) (Replay, error) {
	return c.ReplayVia(ctx, trace, Script{})
}

// ReplayVia is Replay with options for the trace of an agent script, which is
// run again, confined. If via has a Path, that script takes the recorded one's place.
func (c *Controller) ReplayVia(ctx context.Context, trace string, via Script) (Replay, error) {
	records, err := c.readTrace(trace)
	if damage, ok := errors.AsType[*kernel.DamageError](err); ok {
		return Replay{Message: CodeJournal + ": " + damage.Error()}, nil
	} else if err != nil {
		return Replay{}, err
	}
	if script.IsTrace(records) {
		return c.replayScript(ctx, records, via)
	} else if via.Path != "" {
		return Replay{}, refuse(CodeUsage, "--via is for the trace of an agent script, and this is a run's")
	}
	return replayRun(ctx, records), nil
}

// replayRun repeats each drive just as it was made: from the last saved state,
// with the earlier drives' records as its past.
func replayRun(ctx context.Context, records []*kernel.Record) Replay {
	var (
		replay  Replay
		saved   json.RawMessage
		gateway = kernel.New(kernel.Config{})
	)
	for _, span := range kernel.Windows(records) {
		err := replayDrive(ctx, gateway, span, saved)
		if errors.As(err, &replay.Drift) {
			replay.Message = codeDrift + ": " + err.Error()
			return replay
		} else if err != nil {
			replay.Message = fmt.Sprintf("%s: line %d: %v", CodeJournal, span[0].Seq, err)
			return replay
		}
		for _, record := range span {
			if record.Ends() {
				replay.Calls++
			}
			if isSave(record) {
				saved = record.Args
			}
		}
	}
	replay.OK, replay.Phase = true, decoded[struct{ Phase state.Phase }](saved).Phase
	return replay
}

func replayDrive(ctx context.Context, gateway *kernel.Gateway, span []*kernel.Record, saved json.RawMessage) (err error) {
	// Anybody can write a well-formed journal that no run could have made.
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("the drive is not one that Orbit could have made: %v", value)
		}
	}()
	w, err := readWindow(span[0])
	if err != nil {
		return err
	}
	// The rest of the fingerprint describes channels, and a replay has none.
	ours := w.Fingerprint
	ours.Kernel, ours.Prompts = kernel.Edition, promptsDigest()
	if err := w.Fingerprint.Check(ours); err != nil {
		return fmt.Errorf("%w; it was recorded by Orbit %s", err, w.Orbit)
	}
	s := w.Start
	if s == nil {
		if s, err = state.Parse(saved); err != nil {
			return err
		}
	}
	gateway.Expect(span)
	err = supervisor.Drive(ctx, gateway, s, w.Input)
	if last := span[len(span)-1]; errors.Is(err, kernel.ErrEnd) && last.Type == kernel.Seal {
		return cmp.Or[error](gateway.Unserved(), &kernel.Drift{Kind: kernel.DriftCall, Index: last.Seq, Detail: "the run makes a call that its sealed drive does not hold"})
	} else if err != nil && !errors.Is(err, kernel.ErrEnd) {
		return err
	}
	return gateway.Unserved()
}
