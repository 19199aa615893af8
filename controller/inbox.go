package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/orbit/orbit/controller/internal/statehome"
	"github.com/orbit/orbit/internal/durable"
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/roles"
	"github.com/orbit/orbit/supervisor"
)

// Only the fence's holder writes the journal, so other processes leave a file in
// the run's inbox, and the holder records what it finds there.
const (
	stopFile   = "stop"
	notePrefix = "note-"
	pollEvery  = 25 * time.Millisecond
)

func (c *Controller) post(id, name, content string) error {
	cx, err := c.openCx()
	if err != nil {
		return err
	}
	defer cx.Close()
	if err := cx.MkdirAll(runDir(id, inboxName), 0o700); err != nil {
		return err
	}
	return durable.WriteIn(cx, runDir(id, inboxName, name), []byte(content), 0o600)
}

func (c *Controller) stopPath(id string) string { return c.cxPath(runDir(id, inboxName, stopFile)) }

func (c *Controller) stopPosted(id string) bool {
	_, err := os.Lstat(c.stopPath(id))
	return err == nil
}

// Note leaves a message that the Executor gets at its next turn.
func (c *Controller) Note(note string) Result {
	result := c.Status()
	switch note = strings.TrimSpace(note); {
	case !result.OK:
		result.Action = "note"
		return result
	case note == "" || len(note) > MaxTextBytes:
		return Refused("note", refuse(CodeUsage, "a note needs some text, and at most %d MiB", MaxTextBytes>>20))
	case result.Phase.Closed():
		return Refused("note", refuse(CodeRunNotFound, "the run is over (%s), so nobody would read a note", result.Phase))
	}
	if err := c.claimInbox(); err != nil {
		return Refused("note", err)
	}
	if err := c.post(result.RunID, fmt.Sprintf("%s%d-%d", notePrefix, time.Now().UnixNano(), os.Getpid()), note); err != nil {
		return Refused("note", refuse(CodeStorage, "%v", err))
	}
	result.Action, result.Message = "note", "The Executor gets the note at its next turn."
	return result
}

// claimInbox makes the run known if it is not, since adopting an unknown run
// discards whatever its inbox holds.
func (c *Controller) claimInbox() error {
	// A driver that does not know it has another state home, and reads the inbox all the same.
	if current, err := c.current(); err != nil || current.grants != nil || c.driverAlive() {
		return err
	}
	h, err := c.hold()
	if err != nil {
		return err
	}
	defer h.release()
	if h.current.state != nil && h.current.grants == nil {
		if err := h.claim(h.current.state, statehome.Grants{}); err != nil {
			return refuse(CodeStorage, "%v", err)
		}
	}
	return nil
}

func (d *drive) readNotes(context.Context, kernel.Request) (any, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return notesIn(d.cx, d.id), nil
}

func notesIn(cx *os.Root, id string) (notes []roles.Note) {
	for _, entry := range entries(cx, runDir(id, inboxName)) {
		if !strings.HasPrefix(entry.Name(), notePrefix) || !entry.Type().IsRegular() {
			continue
		}
		if content, err := cx.ReadFile(runDir(id, inboxName, entry.Name())); err == nil {
			notes = append(notes, roles.Note{ID: entry.Name(), Text: string(content)})
		}
	}
	return notes
}

func (c *Controller) warnOfUnreadNotes(result *Result) {
	if !result.Phase.Closed() {
		return
	}
	cx, err := c.openCx()
	if err != nil {
		return
	}
	defer cx.Close()
	if unread := len(notesIn(cx, result.RunID)); unread > 0 {
		result.Warnings = append(result.Warnings, fmt.Sprintf("the run ended before an Executor could read %d of your notes", unread))
	}
}

// clearNotes removes notes only once the journal has them.
func (d *drive) clearNotes(record *kernel.Record) {
	var notes []roles.Note
	if record.Channel == roles.Channel && record.Method == roles.MethodNotes && json.Unmarshal(record.Result, &notes) == nil &&
		len(notes) > 0 && d.file.Sync() == nil {
		for _, note := range notes {
			_ = d.cx.Remove(runDir(d.id, inboxName, note.ID)) // a session ignores one that it has had
		}
	}
}

// interruptible returns a context that ends, with a cause that the Supervisor
// understands, when ctx does or a stop arrives.
func (d *drive) interruptible(ctx context.Context) (context.Context, func()) {
	driving, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	look := func() {
		if d.stopPosted(d.id) {
			cancel(kernel.Errorf(supervisor.CodeStopped, "the user stopped the run"))
		} else if ctx.Err() != nil {
			cancel(kernel.Errorf(supervisor.CodeAborted, "interrupted"))
		}
	}
	look()
	go func() {
		ticker := time.NewTicker(pollEvery)
		defer ticker.Stop()
		for ; driving.Err() == nil; look() {
			select {
			case <-ticker.C:
			case <-ctx.Done():
			case <-driving.Done():
			}
		}
	}()
	return driving, func() {
		if cancel(nil); d.state.Phase.Closed() {
			_ = os.Remove(d.stopPath(d.id)) // it must not end a run that more loops reopen
		}
	}
}
