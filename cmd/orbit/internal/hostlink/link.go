package hostlink

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
)

// maxLine is far above a goal or a model's reply, which are the long messages.
const maxLine = 64 << 20

// The causes with which a host ends a call early.
var (
	errHostGone = errors.New("the host closed the link")
	errStopped  = errors.New("the user pressed Stop")
)

// A message is one line of the link, in either direction, after the call.
type message struct {
	Type   string          `json:"type"`
	ID     int             `json:"id,omitempty"`
	Method string          `json:"method,omitempty"`
	Params any             `json:"params,omitempty"`
	Value  json.RawMessage `json:"value,omitempty"`
	Error  string          `json:"error,omitempty"`
	Text   string          `json:"text,omitempty"`
}

// A link carries questions to the host and their answers back, in any order.
type link struct {
	lines *bufio.Scanner

	writing sync.Mutex
	out     *json.Encoder

	mu      sync.Mutex
	lastID  int
	waiting map[int]chan message
}

func newLink(in io.Reader, out io.Writer) *link {
	l := &link{lines: bufio.NewScanner(in), out: json.NewEncoder(out), waiting: map[int]chan message{}}
	l.lines.Buffer(nil, maxLine)
	l.out.SetEscapeHTML(false)
	return l
}

// send drops its error: a host that cannot be written to has closed our input too.
func (l *link) send(value any) {
	l.writing.Lock()
	defer l.writing.Unlock()
	_ = l.out.Encode(value)
}

func (l *link) receive(into any) error {
	if l.lines.Scan() {
		return json.Unmarshal(l.lines.Bytes(), into)
	}
	if errors.Is(l.lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a message is over %d MiB", maxLine>>20)
	}
	return errHostGone
}

// listen delivers answers until the host leaves, stops the call or talks nonsense.
func (l *link) listen() error {
	for {
		var m message
		if err := l.receive(&m); err != nil {
			return err
		}
		switch m.Type {
		case "stop":
			return errStopped
		case "answer":
			if answered := l.withdraw(m.ID); answered != nil {
				answered <- m
			}
		}
	}
}

func (l *link) withdraw(id int) chan message {
	l.mu.Lock()
	defer l.mu.Unlock()
	answered := l.waiting[id]
	delete(l.waiting, id)
	return answered
}

// ask has the host perform a method, and decodes its answer into value.
func (l *link) ask(ctx context.Context, method string, params, value any) error {
	answered := make(chan message, 1)
	l.mu.Lock()
	l.lastID++
	id := l.lastID
	l.waiting[id] = answered
	l.mu.Unlock()

	l.send(message{Type: "ask", ID: id, Method: method, Params: params})
	select {
	case <-ctx.Done():
		l.withdraw(id)
		l.send(message{Type: "cancel", ID: id})
		return ctx.Err()
	case answer := <-answered:
		if answer.Error != "" {
			return errors.New(answer.Error)
		}
		if err := json.Unmarshal(answer.Value, value); err != nil {
			return fmt.Errorf("the host's answer to %s cannot be read: %w", method, err)
		}
		return nil
	}
}
