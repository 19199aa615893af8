package controller

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/orbit/orbit/controller/internal/statehome"
	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/internal/durable"
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/state"
)

// A journalFile lets the file under a journal be replaced.
type journalFile struct {
	*os.File
	identity fs.FileInfo
}

// openJournal continues the run's journal or, if fresh, starts one.
func (d *drive) openJournal(fresh bool, granted statehome.Grants) (*kernel.Journal, []*kernel.Record, error) {
	id := d.id
	var err error
	if fresh {
		err = d.claim(d.state, granted)
	}
	if d.file = new(journalFile); err == nil {
		err = d.file.open(d.cx, id)
	}
	if err != nil {
		return nil, nil, refuse(CodeStorage, "%v; the project's folder and XDG_STATE_HOME must be writable", err)
	}
	d.closers = append(d.closers, func() error { return d.file.Close() })
	durable.Sweep(d.cx, runDir(id))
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
