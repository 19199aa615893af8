package llm

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

const (
	// maxReplyBytes bounds what is kept of a reply, and any one event.
	maxReplyBytes = 16 << 20
	// maxStreamBytes bounds the stream, which frames each token separately.
	maxStreamBytes = 512 << 20
)

var (
	errTooLong = errors.New("the reply was dropped: it passed the limit of 16 MiB, 1024 tool calls or a 512 MiB stream")
	errWebPage = errors.New("the server answered with a web page")
)

// An eventFilter rewrites a response into the only form that go-openai reads
// reliably: one data line for each JSON value, and nothing else. The library
// counts keep-alives against a limit, and loses errors that follow one.
type eventFilter struct {
	lines    *bufio.Scanner
	source   *io.LimitedReader
	out      bytes.Buffer
	partial  []byte // a value that spans lines
	isError  bool   // the current event is named "error"
	document bool   // the rest is plain JSON, not events
	started  bool
}

func newEventFilter(r io.Reader) *eventFilter {
	source := &io.LimitedReader{R: r, N: maxStreamBytes}
	lines := bufio.NewScanner(source)
	lines.Buffer(nil, maxReplyBytes)
	return &eventFilter{lines: lines, source: source}
}

func (f *eventFilter) Read(p []byte) (int, error) {
	for f.out.Len() == 0 {
		if err := f.advance(); err != nil {
			return 0, err
		}
	}
	return f.out.Read(p)
}

func (f *eventFilter) advance() error {
	more := f.lines.Scan()
	switch err := f.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong) || f.source.N <= 0 || len(f.partial) > maxReplyBytes:
		return errTooLong
	case more:
		return f.line(bytes.TrimSpace(bytes.TrimPrefix(f.lines.Bytes(), []byte("\uFEFF"))))
	case err != nil:
		return err
	case len(f.partial) == 0:
		return io.EOF
	case !json.Valid(f.partial):
		return io.ErrUnexpectedEOF
	default:
		f.flush()
		return nil
	}
}

func (f *eventFilter) line(line []byte) error {
	if !f.started && isWebPage(line) {
		return errWebPage
	}
	f.started = f.started || len(line) > 0
	if f.document = f.document || bytes.HasPrefix(line, []byte("{")); f.document {
		f.partial = append(f.partial, line...)
		return nil
	}
	field, value, _ := bytes.Cut(line, []byte(":"))
	value = bytes.TrimSpace(value)
	switch string(field) {
	case "":
		if len(line) == 0 {
			f.flush()
			f.isError = false
		}
	case "event":
		f.isError = string(value) == "error"
	case "error": // llama.cpp
		return streamFault(value)
	case "data":
		if f.isError {
			return streamFault(value)
		}
		// A whole value goes out at once: not every server ends its events.
		first := len(f.partial) == 0
		f.partial = append(f.partial, value...)
		if first && (string(value) == "[DONE]" || json.Valid(value)) {
			f.flush()
		}
	}
	return nil
}

func (f *eventFilter) flush() {
	// The library keeps for itself a line that starts with {"error": exactly.
	if rest, isObject := bytes.CutPrefix(f.partial, []byte("{")); isObject {
		fmt.Fprintf(&f.out, "data: { %s\n", rest)
	} else if len(f.partial) > 0 {
		fmt.Fprintf(&f.out, "data: %s\n", f.partial)
	}
	f.partial = f.partial[:0]
}

func isWebPage(body []byte) bool {
	return bytes.HasPrefix(bytes.TrimSpace(body), []byte("<"))
}
