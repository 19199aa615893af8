package controller

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/orbit/orbit/state"
)

// A Run is one line of a workspace's history.
type Run struct {
	RunID     string      `json:"run_id"`
	Goal      string      `json:"goal"`
	Phase     state.Phase `json:"phase"`
	Verified  bool        `json:"verified"`
	Undone    bool        `json:"undone,omitempty"`
	Loop      state.Loop  `json:"loop"`
	StartedAt string      `json:"started_at"`
	UpdatedAt string      `json:"updated_at"`
	Usage     *Usage      `json:"usage"`
	// Problem says why the run's journal cannot be read to its end.
	Problem string `json:"problem,omitempty"`
}

// Runs lists the runs that the workspace keeps, the latest first.
func (c *Controller) Runs() ([]Run, error) {
	runs := []Run{}
	cx, err := c.openCx()
	if errors.Is(err, fs.ErrNotExist) {
		return runs, nil
	} else if err != nil {
		return nil, err
	}
	defer cx.Close()
	for _, id := range runIDs(cx) {
		found, err := c.past(cx, id)
		run := Run{RunID: id, StartedAt: timestamp(found.summary.StartedAt), Usage: found.summary.Meter.usage()}
		if s := found.state; s != nil {
			run.Goal, run.Phase, run.Verified, run.Undone, run.Loop, run.UpdatedAt = s.Goal, s.Phase, s.Verified, s.Undone, s.Loop, s.UpdatedAt
		}
		if err != nil {
			run.Problem = err.Error()
		}
		if found.state != nil || err != nil {
			runs = append(runs, run)
		}
	}
	slices.SortFunc(runs, func(a, b Run) int { return cmp.Compare(b.StartedAt, a.StartedAt) })
	return runs, nil
}

// Show reports any run that the workspace keeps, as [Controller.Status] does the latest.
func (c *Controller) Show(run string) Result {
	latest := c.Status()
	id, err := c.resolve(run)
	if run == "" || id == latest.RunID && err == nil {
		return latest
	} else if err != nil {
		return Refused("status", err)
	}
	cx, err := c.openCx()
	if err != nil {
		return Refused("status", err)
	}
	defer cx.Close()
	found, err := c.past(cx, id)
	if found.state == nil {
		return Refused("status", c.damaged(id, cmp.Or(err, errors.New("it holds no state"))))
	}
	result := found.result()
	result.Action, result.OK, result.ExitCode, result.Next = "status", true, ExitOK, ""
	return result
}

func (c *Controller) past(cx *os.Root, id string) (current, error) {
	sum, err := readSummary(cx, id)
	last, stateErr := sum.lastState()
	if entry, _ := c.home.Entry(id); last != nil && !entry.Covers(last) {
		last.Verified, last.CheckResults = false, nil
	}
	return current{state: last, summary: sum}, cmp.Or(err, stateErr)
}

func runIDs(cx *os.Root) []string {
	var ids []string
	for _, entry := range entries(cx, runsDir) {
		if entry.IsDir() && state.ValidRunID(entry.Name()) {
			ids = append(ids, entry.Name())
		}
	}
	return ids
}

// resolve finds a run by its id or a unique start of it; "" is the latest run.
func (c *Controller) resolve(run string) (string, error) {
	cx, err := c.openCx()
	if err != nil {
		return "", errNoRun()
	}
	defer cx.Close()
	if run == "" {
		// Not through the journal, since a damaged one must still be found for its audit.
		if saved, _ := state.Read(cx); saved != nil {
			run = saved.RunID
		} else if run = c.home.Latest(); run == "" {
			return "", errNoRun()
		}
	}
	ids := slices.DeleteFunc(runIDs(cx), func(id string) bool { return !strings.HasPrefix(id, run) })
	switch {
	case slices.Contains(ids, run):
		return run, nil
	case len(ids) == 1:
		return ids[0], nil
	}
	return "", refuse(CodeRunNotFound, "%d runs with a journal match %q; \"orbit runs\" lists them", len(ids), run)
}
