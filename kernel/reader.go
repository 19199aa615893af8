package kernel

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// A DamageError names the first line of a journal that cannot be trusted.
type DamageError struct {
	Line   int
	Reason string
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("journal line %d %s", e.Line, e.Reason)
}

// A Reader reads a journal's records and verifies their chain. After io.EOF it
// may be asked again, to follow a journal that is still being written.
type Reader struct {
	in      *bufio.Reader
	end     Position
	partial []byte
}

// NewReader reads from in, which stands at the given position.
func NewReader(in io.Reader, at Position) *Reader {
	return &Reader{in: bufio.NewReaderSize(in, 32<<10), end: at}
}

// Position is the place after the last record read.
func (r *Reader) Position() Position { return r.end }

// Torn reports whether an unfinished line follows the last record.
func (r *Reader) Torn() bool { return len(r.partial) > 0 }

// Next returns the next record, io.EOF, or a [*DamageError].
func (r *Reader) Next() (*Record, error) {
	line, err := r.in.ReadBytes('\n')
	if len(r.partial) > 0 {
		line = append(r.partial, line...)
	}
	if r.partial = nil; err != nil {
		r.partial = line
		return nil, err
	}
	record, err := r.parse(bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))))
	if err != nil {
		return nil, err
	}
	r.end = Position{Offset: r.end.Offset + int64(len(line)), Seq: r.end.Seq + 1, Hash: record.Hash}
	return record, nil
}

// Rest returns the remaining records, or those before an error.
func (r *Reader) Rest() ([]*Record, error) {
	var records []*Record
	for {
		record, err := r.Next()
		if errors.Is(err, io.EOF) {
			return records, nil
		} else if err != nil {
			return records, err
		}
		records = append(records, record)
	}
}

func (r *Reader) parse(line []byte) (*Record, error) {
	damaged := func(format string, args ...any) (*Record, error) {
		return nil, &DamageError{Line: r.end.Seq + 1, Reason: fmt.Sprintf(format, args...)}
	}
	record := new(Record)
	switch err := json.Unmarshal(line, record); {
	case record.Version > FormatVersion:
		return damaged("is in format %d, and this program reads up to %d: upgrade it", record.Version, FormatVersion)
	case err != nil || len(line) < hashWidth:
		return damaged("is not a record")
	case record.Seq != r.end.Seq+1:
		return damaged("holds record %d: lines were removed or added", record.Seq)
	case record.Hash != link(r.end.Hash, line[:len(line)-hashWidth]):
		return damaged("does not match its hash: it was changed")
	}
	return record, nil
}

// Windows splits records into the windows that they were written in.
func Windows(records []*Record) [][]*Record {
	var windows [][]*Record
	start := 0
	for i := 1; i <= len(records); i++ {
		if i == len(records) || records[i].Type == Window {
			windows, start = append(windows, records[start:i]), i
		}
	}
	return windows
}
