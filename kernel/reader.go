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
	linked  []byte // scratch: the previous hash, then a line
	decoder decoder
	damage  error
}

// NewReader reads from in, which stands at the given position.
func NewReader(in io.Reader, at Position) *Reader {
	return &Reader{in: bufio.NewReaderSize(in, 64<<10), end: at}
}

// Position is the place after the last record read.
func (r *Reader) Position() Position { return r.end }

// Torn reports whether an unfinished line follows the last record.
func (r *Reader) Torn() bool { return len(r.partial) > 0 }

// line is the number of the line that holds the last record read.
func (p Position) line() int { return p.Seq - p.Pruned }

// Next returns the next record, io.EOF, or a [*DamageError].
func (r *Reader) Next() (*Record, error) {
	if r.damage != nil {
		return nil, r.damage
	}
	line, err := r.in.ReadBytes('\n')
	if len(r.partial) > 0 {
		line = append(r.partial, line...)
	}
	if r.partial = nil; err != nil {
		r.partial = line
		return nil, err
	}
	record, reason := r.parse(bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))))
	if record == nil {
		r.damage = &DamageError{Line: r.end.line() + 1, Reason: reason}
		return nil, r.damage
	}
	r.end.Offset += int64(len(line))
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

// parse returns a line's record and moves the chain past it, or says what is
// wrong with the line.
func (r *Reader) parse(line []byte) (*Record, string) {
	if r.end.Seq == 0 {
		// Looked at first and apart, as a later format may differ in every other way.
		var first struct{ V int }
		if _ = json.Unmarshal(line, &first); first.V > FormatVersion {
			return nil, fmt.Sprintf("is in format %d, and this program reads up to %d: upgrade it", first.V, FormatVersion)
		}
	}
	if len(line) == 0 {
		return nil, "is blank: remove it"
	}
	body, tail := line[:max(0, len(line)-hashWidth)], line[max(0, len(line)-hashWidth):]
	if len(body) == 0 || !bytes.HasPrefix(tail, []byte(hashOpen)) || !bytes.HasSuffix(tail, []byte(hashClose)) {
		return nil, "is not a record"
	}
	r.linked = append(append(r.linked[:0], r.end.Hash...), body...)
	sum := hexSum(r.linked)

	record := &Record{Hash: string(tail[len(hashOpen) : len(tail)-len(hashClose)])}
	err := r.decoder.decode(record, body)
	anchor := record.Type == Anchor && r.end.Seq == 0
	switch {
	case record.Seq > 0 && record.Seq != r.end.Seq+1 && !anchor:
		return nil, fmt.Sprintf("holds record %d: lines were removed or added", record.Seq)
	case record.Hash != string(sum[:]):
		return nil, "does not match its hash: it was changed"
	case err != nil:
		return nil, "is not a record: " + err.Error()
	case record.Seq <= 0 || record.Type == Anchor && !anchor:
		return nil, "is not a record"
	case anchor:
		dropped, err := readAnchor(record)
		if err != nil {
			return nil, "is not an anchor: " + err.Error()
		}
		r.end.Seq, r.end.Hash, r.end.Pruned = record.Seq, dropped.Hash, record.Seq-1
	default:
		r.end.Seq, r.end.Hash = record.Seq, record.Hash
	}
	return record, ""
}

// Windows splits records into the windows that they were written in.
func Windows(records []*Record) [][]*Record {
	if len(records) > 0 && records[0].Type == Anchor {
		records = records[1:]
	}
	var windows [][]*Record
	start := 0
	for i := 1; i <= len(records); i++ {
		if i == len(records) || records[i].Type == Window {
			windows, start = append(windows, records[start:i]), i
		}
	}
	return windows
}
