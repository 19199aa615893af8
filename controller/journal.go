package controller

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/internal/durable"
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/state"
	"github.com/orbit/orbit/tools"
)

// A journalFile lets the file under a journal be replaced.
type journalFile struct {
	*os.File
	identity fs.FileInfo
}

// openJournal continues the run's journal or, if fresh, starts one.
func (d *drive) openJournal(fresh bool, granted grants) (*kernel.Journal, []*kernel.Record, error) {
	id := d.id
	var err error
	if fresh {
		err = errors.Join(d.setAside(id), d.register(id, granted))
	}
	if d.file = new(journalFile); err == nil {
		err = d.file.open(d.cx, id)
	}
	if err != nil {
		return nil, nil, refuse(CodeStorage, "%v; the project's folder and XDG_STATE_HOME must be writable", err)
	}
	d.closers = append(d.closers, func() error { return d.file.Close() })
	var file kernel.File = d.file
	if d.wrapJournal != nil {
		file = d.wrapJournal(file)
	}
	journal, past, err := kernel.OpenJournal(file)
	if err != nil {
		return nil, nil, d.damaged(id, err)
	}
	if d.isNew {
		d.forgetOldRuns(d.config.KeepRuns, id)
		d.boundCache(maxCacheBytes)
	}
	return journal, past, nil
}

func (f *journalFile) open(cx *os.Root, id string) error {
	if err := cx.MkdirAll(runDir(id), 0o700); err != nil {
		return err
	}
	file, err := openRegular(cx, runDir(id, journalName), os.O_RDWR|os.O_CREATE)
	if err != nil {
		return err
	}
	f.File = file
	f.identity, err = file.Stat()
	return errors.Join(err, durable.SyncDir(cx, runDir(id)), durable.SyncDir(cx, runsDir))
}

// setAside keeps a journal that cannot be continued, and drops whatever came
// with it that could pass for the user's word.
func (d *drive) setAside(id string) error {
	name := runDir(id, journalName)
	if _, err := d.cx.Lstat(name); err == nil {
		if err := d.cx.Rename(name, runDir(id, fmt.Sprintf("journal-until-%d.jsonl", time.Now().UnixMilli()))); err != nil {
			return err
		}
	}
	return errors.Join(d.cx.RemoveAll(runDir(id, inboxName)), d.cx.RemoveAll(runDir(id, summaryName)))
}

// adopt takes over a run whose journal is missing or was written elsewhere. It
// gets only the grants that this machine knows of. Its old journal is believed
// for what it spent and ran, since that can only make Orbit more careful.
func (d *drive) adopt(granted grants) {
	s := d.state
	s.AllowGit, s.GitHubAllowed, s.Foreign = granted.AllowGit, granted.GitHubAllowed, !granted.OwnChecks
	d.window.Input.Adopt = true
	d.window.Warnings = append(d.window.Warnings, "this run has no journal from this machine, so it was adopted from its saved state, and a step in progress starts over")

	file, err := openRegular(d.cx, runDir(s.RunID, journalName), os.O_RDONLY)
	if err != nil {
		return
	}
	defer file.Close()
	records, _ := kernel.NewReader(file, kernel.Position{}).Rest() // as far as it is whole
	var old summary
	var ran []string
	for _, record := range records {
		old.add(record)
		if s.Child != nil && record.Stream == s.Child.ID && record.Type == kernel.Intent && record.Channel == tools.ChannelName {
			ran = append(ran, toolTitle(record))
		}
	}
	for role, spend := range old.Meter {
		if spend.Calls >= 0 && spend.TotalTokens >= 0 && (spend.CostUSD == nil || *spend.CostUSD >= 0) {
			d.window.Spent = put(d.window.Spent, role, spend)
		}
	}
	if len(ran) > 0 {
		s.Child.Earlier = ran[max(0, len(ran)-40):]
	}
}

// mendCx puts .cx back if a command that was not fully confined has removed or
// replaced it. The journal is copied from the descriptor that is still open.
func (d *drive) mendCx() error {
	id := d.id
	if info, err := os.Lstat(d.cxPath(runDir(id, journalName))); err == nil && os.SameFile(info, d.file.identity) {
		return nil
	}
	cx, err := d.makeCx()
	if err != nil {
		return err
	}
	old, oldCx := d.file.File, d.cx
	d.closers, d.cx = append(d.closers, old.Close, oldCx.Close), cx
	if err := errors.Join(cx.RemoveAll(runDir(id, journalName)), d.file.open(cx, id)); err != nil {
		return err
	}
	_, err = io.Copy(d.file, io.NewSectionReader(old, 0, d.summary.Position.Offset))
	if err = errors.Join(err, d.file.Sync()); err != nil {
		return err
	}
	if lock := d.cxPath(lockName); !guards.Held(lock) {
		if fence, err := guards.Acquire(lock); err == nil {
			d.fences = append(d.fences, fence)
		}
	}
	d.summary.warn("something removed .cx during the run, and Orbit put it back")
	last, err := d.summary.lastState()
	if last != nil {
		err = state.Write(cx, last)
	}
	return err
}
