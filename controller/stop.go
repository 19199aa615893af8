package controller

import (
	"context"
	"os"
	"time"

	"github.com/orbit/orbit/settings"
	"github.com/orbit/orbit/supervisor"
)

const stopPatience = 30 * time.Second

// Stop closes the run, ending its driver and processes if it has any. It leaves
// a finished run as it is. A runID, if given, must be the run's.
func (c *Controller) Stop(ctx context.Context, runID string) Result {
	err := c.stop(ctx, runID)
	if err != nil {
		return Refused("stop", err)
	}
	result := c.Status()
	result.Action = "stop"
	return result
}

func (c *Controller) stop(ctx context.Context, runID string) error {
	ctx, cancel := context.WithTimeout(ctx, stopPatience)
	defer cancel()
	for posted := ""; ; {
		alive := c.driverAlive()
		current, err := c.current()
		switch s := current.state; {
		case err != nil:
			return err
		case s == nil && !alive:
			return errNoRun()
		case s != nil && runID != "" && runID != s.RunID:
			return refuse(CodeRunNotFound, "this folder's run is %s, not %s", s.RunID, runID)
		case !alive && s.Phase.Closed():
			if posted != "" {
				// The run may have ended by itself first, and more loops can reopen it.
				_ = os.Remove(c.cxPath(runDir(posted, inboxName, stopFile)))
			}
			return nil
		case !alive:
			if err := c.stopIdle(ctx); !isCode(err, CodeDriverConflict) {
				return err
			}
		case s != nil && !s.Phase.Closed() && posted != s.RunID:
			if err := c.post(s.RunID, stopFile, ""); err != nil {
				return refuse(CodeStorage, "%v", err)
			}
			posted = s.RunID
		}
		select {
		case <-time.After(pollEvery):
		case <-ctx.Done():
			return refuse(CodeDriverConflict, "the driver has not let go, and may be suspended; it will stop when it next runs")
		}
	}
}

// stopIdle closes a run that has no driver.
func (c *Controller) stopIdle(ctx context.Context) error {
	h, err := c.hold()
	if err != nil {
		return err
	}
	defer h.release()
	if h.current.state == nil || h.current.state.Phase.Closed() {
		return nil
	}
	config := c.settingsOrDefaults()
	result, err := h.amend(ctx, config, supervisor.Input{Stop: true})
	if err == nil {
		h.release()
		c.runHook(ctx, config.Hooks, &result)
	}
	return err
}

// amend is a drive that only changes the state, and asks no model.
func (h *holder) amend(ctx context.Context, config *settings.Settings, input supervisor.Input) (Result, error) {
	result, err := h.drive(ctx, config, order{state: h.current.state, input: input}, nil)
	if err == nil && !result.Phase.Closed() {
		err = refuse(CodeStorage, "%s", result.Message)
	}
	return result, err
}

// settingsOrDefaults is for what must work even while the settings are broken.
func (c *Controller) settingsOrDefaults() *settings.Settings {
	if config, err := c.settings(); err == nil {
		return config
	}
	return settings.Defaults()
}
