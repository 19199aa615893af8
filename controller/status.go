package controller

import (
	"context"
	"time"
)

// Status reports the workspace's run, and changes nothing.
func (c *Controller) Status() Result {
	result := c.report(c.driverAlive())
	if result.ExitCode != ExitRefused {
		result.OK, result.ExitCode = true, ExitOK
	}
	return result
}

// report is told whether there is a driver, since looking before the state is
// read ensures that a dead driver's last state is seen.
func (c *Controller) report(alive bool) Result {
	current, err := c.current()
	if err == nil && current.state == nil {
		err = errNoRun()
	}
	if err != nil {
		return Refused("status", err)
	}
	current.alive = alive
	result := current.result()
	result.Action = "status"
	c.warnOfUnreadNotes(&result)
	return result
}

// Wait reports the run once it has no driver, or when ctx ends. The result's
// exit code is the run's.
func (c *Controller) Wait(ctx context.Context) Result {
	alive := c.driverAlive()
	for ; alive && ctx.Err() == nil; alive = c.driverAlive() {
		time.Sleep(pollEvery)
	}
	return c.report(alive)
}
