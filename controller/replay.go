package controller

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/orbit/orbit/kernel"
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
}

// Replay reruns the control flow of a run from its journal alone. It executes
// nothing, and needs no settings, key or workspace. A trace is a file or a run;
// "" is the latest run. An error means that there is no such trace.
func (c *Controller) Replay(ctx context.Context, trace string) (Replay, error) {
	records, err := c.readTrace(trace)
	if damage, ok := errors.AsType[*kernel.DamageError](err); ok {
		return Replay{Message: CodeJournal + ": " + damage.Error()}, nil
	} else if err != nil {
		return Replay{}, err
	}
	return replayRun(ctx, records), nil
}

func (c *Controller) readTrace(trace string) ([]*kernel.Record, error) {
	file, err := c.openTrace(trace)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	records, err := kernel.NewReader(file, kernel.Position{}).Rest()
	if err == nil && len(records) == 0 {
		err = &kernel.DamageError{Line: 1, Reason: "is missing or unfinished"}
	}
	return records, err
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
			replay.Message = "ORBIT_REPLAY_DRIFT: " + err.Error()
			return replay
		} else if err != nil {
			replay.Message = fmt.Sprintf("%s: line %d: %v", CodeJournal, span[0].Seq, err)
			return replay
		}
		for _, record := range span {
			if record.Type == kernel.Outcome || record.Type == kernel.Refusal {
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
