package controller

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"github.com/orbit/orbit/supervisor"
)

const stopPatience = 30 * time.Second

// Stop closes the run, ending its driver and processes if it has any. It leaves
// a finished run as it is. A runID, if given, must be the run's.
func (c *Controller) Stop(ctx context.Context, runID string) Result {
	warnings, err := c.stop(ctx, runID)
	if err != nil {
		return Refused("stop", err)
	}
	result := c.Status()
	if result.Action = "stop"; warnings != nil {
		result.Warnings = warnings
	}
	return result
}

// stop returns the warnings of the drive that it makes, if it has to make one.
func (c *Controller) stop(ctx context.Context, runID string) (warnings []string, _ error) {
	patience := time.After(stopPatience)
	for posted := ""; ; {
		alive := c.driverAlive()
		current, err := c.current()
		switch s := current.state; {
		case err != nil:
			return nil, err
		case s == nil && !alive:
			return nil, errNoRun()
		case s != nil && runID != "" && runID != s.RunID && posted == "":
			return nil, refuse(CodeRunNotFound, "this folder's run is %s, not %s", s.RunID, runID)
		case s != nil && posted != "" && posted != s.RunID:
			return nil, nil // it has ended, and the run that followed is not ours to stop
		case !alive && s.Phase.Closed():
			// The run may have ended by itself first, and more loops can reopen it.
			if posted != "" {
				_ = os.Remove(c.stopPath(posted))
			}
			return nil, nil
		case !alive:
			if warnings, err := c.stopIdle(ctx); !isCode(err, CodeDriverConflict) {
				return warnings, err
			}
		case s != nil && !s.Phase.Closed() && !c.stopPosted(s.RunID): // an adoption empties the inbox
			if err := c.post(s.RunID, stopFile, ""); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, refuse(CodeStorage, "%v", err)
			}
			posted = s.RunID
		}
		select {
		case <-time.After(pollEvery):
			continue
		case <-patience:
		case <-ctx.Done():
		}
		return nil, refuse(CodeDriverConflict, "the driver has not let go, and may be suspended; it will stop when it next runs")
	}
}

// stopIdle closes a run that has no driver.
func (c *Controller) stopIdle(ctx context.Context) (warnings []string, _ error) {
	h, err := c.hold()
	if err != nil {
		return nil, err
	}
	defer h.release()
	if h.current.state == nil || h.current.state.Phase.Closed() {
		return nil, nil
	}
	config := c.settingsOrDefaults()
	result, err := h.amend(ctx, config, supervisor.Input{Stop: true})
	if result.Action = "stop"; err == nil {
		h.release()
		c.runHook(ctx, config, &result)
	}
	return result.Warnings, err
}
