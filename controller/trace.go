package controller

import (
	"os"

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
	return c.openRecorded(id)
}

// openRecorded opens a run's journal for reading.
func (c *Controller) openRecorded(id string) (*os.File, error) {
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
