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

// A question is a method that the host has been asked to perform.
type question struct {
	link     *link
	id       int
	method   string
	answered chan message
}

func (l *link) ask(method string, params any) question {
	l.mu.Lock()
	l.lastID++
	q := question{l, l.lastID, method, make(chan message, 1)}
	l.waiting[q.id] = q.answered
	l.mu.Unlock()
	l.send(message{Type: "ask", ID: q.id, Method: method, Params: params})
	return q
}

// await decodes the answer into value, or takes the question back when ctx ends.
func (q question) await(ctx context.Context, value any) error {
	select {
	case <-ctx.Done():
		q.link.withdraw(q.id)
		q.link.send(message{Type: "cancel", ID: q.id})
		return ctx.Err()
	case answer := <-q.answered:
		if answer.Error != "" {
			return errors.New(answer.Error)
		}
		if err := json.Unmarshal(answer.Value, value); err != nil {
			return fmt.Errorf("the host's answer to %s cannot be read: %w", q.method, err)
		}
		return nil
	}
}
