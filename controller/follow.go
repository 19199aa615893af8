package controller

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"time"

	"github.com/orbit/orbit/kernel"
)

// openTrace opens a journal given as a file or as a run; "" is the latest run.
func (c *Controller) openTrace(trace string) (*os.File, error) {
	if info, err := os.Stat(c.local(trace)); err == nil && info.Mode().IsRegular() {
		return os.Open(c.local(trace))
	}
	id, err := c.resolve(trace)
	if err != nil && trace != "" {
		return nil, refuse(CodeRunNotFound, "%q is neither a file nor one run of this folder; \"orbit runs\" lists those", trace)
	} else if err != nil {
		return nil, err
	}
	cx, err := c.openCx()
	if err != nil {
		return nil, err
	}
	defer cx.Close()
	file, err := openRegular(cx, runDir(id, journalName), os.O_RDONLY)
	if err != nil {
		return nil, refuse(CodeRunNotFound, "run %s has no journal: %v", id, err)
	}
	return file, nil
}

// Log hands over the events of a trace, which is a journal file or a run, from
// its start. With follow it goes on for as long as the workspace has a driver.
// It ends early with an error from ctx or from hear.
func (c *Controller) Log(ctx context.Context, trace string, follow bool, hear func(Event) error) error {
	file, err := c.openTrace(trace)
	if err != nil {
		return err
	}
	defer file.Close()
	var (
		sum    summary
		teller narrator
	)
	for reader, last := kernel.NewReader(file, kernel.Position{}), !follow; ctx.Err() == nil; {
		record, err := reader.Next()
		switch {
		case errors.Is(err, io.EOF) && last:
			return nil
		case errors.Is(err, io.EOF):
			// Once the driver has gone, one more pass gets its last words.
			if last = !c.driverAlive(); !last {
				time.Sleep(2 * pollEvery)
			}
			if reader.Torn() { // a driver may finish that line, or drop it
				at := reader.Position()
				reader = kernel.NewReader(io.NewSectionReader(file, at.Offset, math.MaxInt64), at)
			}
			continue
		case err != nil:
			return refuse(CodeJournal, "%v", err)
		}
		sum.add(record)
		for _, event := range teller.tell(record, &sum) {
			if err := hear(event); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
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
