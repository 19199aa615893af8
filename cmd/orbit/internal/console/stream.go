package console

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/orbit/orbit/controller"
)

const (
	lookEvery = 100 * time.Millisecond
	// A driver that dies writes nothing, so the status is also read at intervals.
	statusEvery = time.Second
	// A proxy closes a connection that stays silent.
	pulseEvery   = 15 * time.Second
	writeTimeout = 30 * time.Second
)

// A follower sends one client a run's events, as server-sent events.
type follower struct {
	call
	trace    *controller.Timeline
	after    int    // the last record sent
	status   []byte // as last sent
	statusAt time.Time
}

// stream stays open after the run has paused or ended, since another process
// may resume or undo it.
func stream(c call, trace *controller.Timeline) (any, error) {
	after, err := number("after", cmp.Or(c.Header.Get("Last-Event-ID"), c.URL.Query().Get("after")), 0)
	if err != nil {
		return nil, err
	}
	c.response.Header().Set("Content-Type", "text/event-stream")
	f := follower{call: c, trace: trace, after: after}
	for ticks, pulses := time.Tick(lookEvery), time.Tick(pulseEvery); ; {
		if err := f.catchUp(); err != nil {
			f.write("error", encode(failure{Message: err.Error()}))
			return nil, nil
		}
		select {
		case <-c.Context().Done():
			return nil, nil
		case <-pulses:
			f.flush(":\n\n")
		case <-ticks:
		}
	}
}

func (f *follower) catchUp() error {
	if err := f.trace.Refresh(); err != nil {
		return err
	}
	if f.after >= f.trace.Len() && time.Since(f.statusAt) < statusEvery {
		return nil
	}
	status, outlined := encode(f.overview(f.trace.Outline())), f.trace.Len()
	// A client may stop at a status, so every event that led to it goes first.
	if err := f.trace.Refresh(); err != nil {
		return err
	}
	for f.after < f.trace.Len() && f.Context().Err() == nil {
		page, err := f.trace.After(f.after)
		if err != nil {
			return err
		}
		shorten(page.Events)
		f.after = page.Last
		f.write("events", encode(page))
	}
	if !bytes.Equal(status, f.status) {
		f.status = status
		f.write("status", status)
	}
	if f.statusAt = time.Now(); f.trace.Len() > outlined {
		f.statusAt = time.Time{} // it is already out of date
	}
	return nil
}

func (f *follower) write(name string, data []byte) {
	f.flush(fmt.Sprintf("event: %s\nid: %d\ndata: %s\n\n", name, f.after, data))
}

// flush needs no error: a connection that fails ends the request's context.
func (f *follower) flush(message string) {
	connection := http.NewResponseController(f.response)
	_ = connection.SetWriteDeadline(time.Now().Add(writeTimeout))
	_, _ = io.WriteString(f.response, message)
	_ = connection.Flush()
}

// encode gives one line, whatever the value's text holds.
func encode(value any) []byte {
	data, _ := json.Marshal(value) // all of it came from JSON
	return data
}
