package kernel

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
)

// Retention says which windows of a journal to keep. A window stays if either
// rule wants it, and the last one always does.
type Retention struct {
	Windows int       // the most recent so many
	Since   time.Time // those with a record from this time on; zero for none
}

// An anchor is what outlives the pruned records.
type anchor struct {
	Hash   string         `json:"hash"`             // of the last of them
	Next   map[string]int `json:"next,omitempty"`   // the next index, by stream
	Tokens map[string]int `json:"tokens,omitempty"` // spent, by plugin
}

func readAnchor(record *Record) (a anchor, err error) {
	err = json.Unmarshal(record.Args, &a)
	return a, err
}

// anchorSignature differs from every seal, so that a seal cannot be passed off
// as permission to drop what precedes it.
func anchorSignature(key []byte, record *Record) []byte {
	return signature(key, fmt.Sprintf("anchor %d %s", record.Seq, record.Args))
}

// Prune copies a journal to dst without its old windows, and returns how many
// records it dropped. A signed anchor takes their place and the other lines are
// copied as they are, so the chain and its seals still verify. It refuses a
// journal that fails [Audit], whose damage it would otherwise hide.
func Prune(dst io.Writer, src io.ReadSeeker, key []byte, keep Retention) (dropped int, err error) {
	if len(key) == 0 {
		return 0, errors.New("pruning needs the journal's key, to sign the anchor")
	}
	if report := Audit(src, key); !report.OK {
		return 0, fmt.Errorf("not pruning a journal that fails its audit: %s", report.Detail)
	}
	if _, err := src.Seek(0, io.SeekStart); err != nil {
		return 0, err
	}
	var records []*Record
	ends := map[int]Position{}
	for reader := NewReader(src, Position{}); ; {
		record, err := reader.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return 0, err
		}
		records, ends[record.Seq] = append(records, record), reader.Position()
	}

	var cut Position
	windows := Windows(records)
	for _, window := range windows[:max(0, len(windows)-max(1, keep.Windows))] {
		last := window[len(window)-1]
		if !keep.Since.IsZero() && last.At >= keep.Since.UnixMilli() {
			break
		}
		cut, dropped = ends[last.Seq], dropped+len(window)
	}
	var line []byte
	if dropped > 0 {
		if line, err = anchorLine(records[:cut.line()], key); err != nil {
			return 0, err
		}
	}
	if _, err := src.Seek(cut.Offset, io.SeekStart); err != nil {
		return 0, err
	}
	_, err = io.Copy(dst, io.MultiReader(bytes.NewReader(line), src))
	return dropped, err
}

func anchorLine(dropped []*Record, key []byte) (line []byte, err error) {
	last := dropped[len(dropped)-1]
	a := anchor{Next: map[string]int{}, Tokens: map[string]int{}}
	for _, record := range dropped {
		if record.Type == Anchor {
			_ = json.Unmarshal(record.Args, &a) // the reader has done so once
		}
		if record.Stream != "" {
			a.Next[record.Stream] = record.Index + 1
		}
		if record.Decision != nil && record.Decision.Tokens > 0 {
			a.Tokens[record.Plugin] += record.Decision.Tokens
		}
	}
	a.Hash = last.Hash
	record := &Record{Seq: last.Seq, Version: FormatVersion, Type: Anchor, At: time.Now().UnixMilli()}
	if record.Args, err = marshal(a); err != nil {
		return nil, err
	}
	record.Result = anchorSignature(key, record)
	return new(encoder).encode(record, "")
}

// LastSnapshot decodes the latest [Snapshot] into state, and returns the records
// after it. Without one it leaves state alone and returns them all.
func LastSnapshot(records []*Record, state any) ([]*Record, error) {
	for i, record := range slices.Backward(records) {
		if record.Type == Snapshot {
			return records[i+1:], json.Unmarshal(record.Args, state)
		}
	}
	return records, nil
}
