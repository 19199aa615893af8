package controller

import (
	"errors"
	"io/fs"
	"os"

	"github.com/orbit/orbit/controller/internal/statehome"
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/state"
)

// current is the workspace's run, as far as it can be trusted.
type current struct {
	state   *state.State // nil if there is none
	summary summary
	grants  *statehome.Grants // nil if this machine does not know the run
	// journaled says that state is the last one in a journal that this machine wrote.
	journaled bool
	behind    bool // state.json says something else
	edited    bool // and not just because it is older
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
		return current{}, refuse(invalid.Code, "%s cannot be used, and was left as it is: %s. %s", c.cxPath(stateName), invalid.Reason, remedy)
	}
	found := current{state: saved}
	if saved != nil {
		if err := c.requireReal(runDir(saved.RunID), fs.ModeDir); err != nil {
			return found, err
		}
		if found, err = c.recorded(cx, saved.RunID, saved); err != nil {
			return found, err
		}
	}
	// A new run's first state may have reached its journal and not the file.
	if latest := c.home.Latest(); latest != "" && (saved == nil || saved.Phase.Closed() && latest != saved.RunID) {
		next, err := c.recorded(cx, latest, nil)
		if err != nil {
			return found, err
		}
		if next.journaled && (saved == nil || next.state.Revision >= saved.Revision) {
			found = next
		}
	}
	if found.state != nil && !found.journaled {
		found.state.Verified, found.state.CheckResults = false, nil
	}
	return found, nil
}

// recorded returns a run as this machine's journal has it, or else as saved,
// which may be nil.
func (c *Controller) recorded(cx *os.Root, id string, saved *state.State) (current, error) {
	found := current{state: saved}
	entry, err := c.home.Entry(id)
	if err != nil {
		return found, refuse(CodeStorage, "%v. Use the Orbit that wrote it, or move it aside, and the run is adopted with no grants", err)
	} else if entry == nil {
		return found, nil
	}
	var last *state.State
	sum, err := readSummary(cx, id)
	if err == nil {
		last, err = sum.lastState()
	}
	if err != nil {
		return found, c.damaged(id, err)
	}
	// After Orbit let go, dsh-orbit may have taken the run further.
	overtaken := last != nil && saved != nil && sum.Sealed && saved.Revision > last.Revision && saved.UpdatedAt > last.UpdatedAt && entry.Covers(saved)
	if last != nil && !overtaken && entry.Covers(last) {
		found = current{state: last, summary: sum, journaled: true, behind: saved == nil || kernel.Digest(saved) != kernel.Digest(last)}
		found.edited = found.behind && saved != nil && saved.Revision >= last.Revision
	}
	if found.state != nil && entry.Covers(found.state) {
		found.grants = &entry.Grants
	}
	return found, nil
}

func (c *Controller) damaged(id string, err error) error {
	return refuse(CodeJournal, "%s: %v. Rename the file to journal-damaged.jsonl, and \"orbit resume\" goes on from the last saved state", c.cxPath(runDir(id, journalName)), err)
}
