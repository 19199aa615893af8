package controller

import (
	"errors"
	"io/fs"
	"os"

	"github.com/orbit/orbit/state"
)

// current is the workspace's run, as far as it can be trusted.
type current struct {
	state   *state.State // nil if there is none
	summary summary
	grants  grants
	// journaled says that state is the last one in a journal that this machine wrote.
	journaled bool
	behind    bool // state.json is older than that
	alive     bool
}

func (c *Controller) current() (current, error) {
	cx, err := c.openCx()
	if errors.Is(err, fs.ErrNotExist) {
		return current{}, nil
	} else if err != nil {
		return current{}, err
	}
	defer cx.Close()
	return c.currentIn(cx)
}

func (c *Controller) currentIn(cx *os.Root) (current, error) {
	saved, err := state.Read(cx)
	if invalid, ok := errors.AsType[*state.Error](err); ok {
		remedy := "Mend it or move it aside; \"orbit resume\" then restores it if the run has a journal"
		if invalid.Code == state.CodeUnsupported {
			remedy = "Finish that run with the program that wrote it, or move the file aside"
		}
		return current{}, refuse(invalid.Code, "%s cannot be used, and was left as it is: %s. %s", c.cxPath("state.json"), invalid.Reason, remedy)
	}
	found := current{state: saved}
	var ids []string
	if saved != nil {
		ids = append(ids, saved.RunID)
	}
	// A new run's first state may have reached its journal and not the file.
	if latest := c.latestRun(); latest != "" && (saved == nil || saved.Phase.Closed() && latest != saved.RunID) {
		ids = append(ids, latest)
	}
	for _, id := range ids {
		granted, known := c.readGrants(id)
		if !known {
			continue
		}
		own := saved != nil && id == saved.RunID
		if own {
			found.grants = granted
		}
		sum, err := readSummary(cx, id)
		if err != nil {
			return found, c.damaged(id, err)
		}
		last, err := sum.lastState()
		if err != nil {
			return found, c.damaged(id, err)
		}
		if last != nil && (saved == nil || last.Revision >= saved.Revision) {
			found = current{state: last, summary: sum, grants: granted, journaled: true, behind: !own || last.Revision > saved.Revision}
		}
	}
	if found.state != nil && !found.journaled {
		found.state.Verified, found.state.CheckResults = false, nil
	}
	return found, nil
}

func (c *Controller) damaged(id string, err error) error {
	return refuse(CodeJournal, "%s: %v. Move the file aside, and \"orbit resume\" goes on from the last saved state", c.cxPath(runDir(id, journalName)), err)
}
