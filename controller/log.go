package controller

import (
	"context"
	"errors"
	"io"
	"math"
	"time"

	"github.com/orbit/orbit/kernel"
)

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
