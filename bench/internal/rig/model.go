//go:build linux

package rig

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"time"
)

// A Call is one turn of scripted work.
type Call struct {
	Tool string
	// Args is a JSON object, or the text for a free-form tool.
	Args any
	// Want must all be in the next request. Only the result should hold them.
	Want []string
}

// Args are the arguments of a call.
type Args = map[string]any

// A Dialect words the model's replies for one program.
type Dialect interface {
	// Aside answers a request that is no part of the work, or returns "".
	Aside(request []byte) string
	// Reply makes a call, or ends the work if there is none.
	Reply(turn int, call *Call) string
}

// A Model plays a script over HTTP. It never parses a request, and has its
// replies ready, so that the time between requests is the client's.
type Model struct {
	*httptest.Server
	dialect Dialect

	mu      sync.Mutex
	calls   []Call
	replies []string
	body    bytes.Buffer
	turn    int
	replied time.Time
	seen    Seen
	fault   error
	probe   func()
}

// Seen is what the model saw of one run.
type Seen struct {
	// Turns holds, for each call, the milliseconds from sending it to having read its result.
	Turns []float64
	// FirstRequest and FirstWorkRequest are sizes in bytes.
	FirstRequest, FirstWorkRequest int
}

// NewModel listens on loopback until Close.
func NewModel(dialect Dialect) *Model {
	m := &Model{dialect: dialect}
	m.Server = httptest.NewServer(http.HandlerFunc(m.serve))
	return m
}

// Play starts a script. If probe is set, it runs at each request.
func (m *Model) Play(calls []Call, probe func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.calls, m.probe, m.replies, m.turn, m.seen, m.fault = calls, probe, nil, 0, Seen{}, nil
	for i := range calls {
		m.replies = append(m.replies, m.dialect.Reply(i, &calls[i]))
	}
	m.replies = append(m.replies, m.dialect.Reply(len(calls), nil))
}

// Played fails unless the whole script was played, and every result arrived.
func (m *Model) Played() (Seen, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.fault == nil && m.turn != len(m.replies) {
		return m.seen, fmt.Errorf("%d of %d replies were asked for", m.turn, len(m.replies))
	}
	return m.seen, m.fault
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.body.Reset()
	_, err := m.body.ReadFrom(r.Body)
	waited := time.Since(m.replied)
	if m.probe != nil {
		m.probe()
	}
	if m.seen.FirstRequest == 0 {
		m.seen.FirstRequest = m.body.Len()
	}
	reply := m.dialect.Aside(m.body.Bytes())
	if reply == "" && err == nil {
		reply, err = m.work(m.body.Bytes(), waited)
	}
	if err != nil {
		if m.fault == nil {
			m.fault = err
		}
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Content-Length", strconv.Itoa(len(reply)))
	m.replied = time.Now()
	_, _ = w.Write([]byte(reply)) // a client that has gone fails its run
}

func (m *Model) work(request []byte, waited time.Duration) (string, error) {
	if m.turn == len(m.replies) {
		return "", errors.New("a request came after the end of the script")
	}
	if m.turn == 0 {
		m.seen.FirstWorkRequest = len(request)
	} else {
		m.seen.Turns = append(m.seen.Turns, Millis(waited))
		for _, want := range m.calls[m.turn-1].Want {
			if !bytes.Contains(request, []byte(want)) {
				return "", fmt.Errorf("the result of call %d, %s, lacks %q", m.turn, m.calls[m.turn-1].Tool, want)
			}
		}
	}
	m.turn++
	return m.replies[m.turn-1], nil
}

// Millis converts a duration.
func Millis(d time.Duration) float64 { return d.Seconds() * 1000 }
