package kernel

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"sync"
	"time"
)

// A Position is the place in a journal just after a record. The zero value is
// the start.
type Position struct {
	Offset int64  `json:"offset"`
	Seq    int    `json:"seq"`
	Hash   string `json:"hash"`
	// Pruned is how many lines shorter retention has made the journal.
	Pruned int `json:"pruned,omitempty"`
}

// A File holds a journal. [*os.File] is one.
type File interface {
	io.ReadWriteSeeker
	Truncate(size int64) error
	Sync() error
}

// An Observer sees each record once it is written, in order, with the position
// after it. It must not call the journal. Its error stops the journal.
type Observer func(*Record, Position) error

// A Journal appends hash-chained records. It is safe for concurrent use, but
// only one may write a file at a time. After a failed write it refuses every
// other, so that only its last line can be torn.
type Journal struct {
	mu        sync.Mutex
	out       io.Writer
	sync      func() error
	end       Position
	encoder   encoder
	observers []Observer
	err       error
}

// NewJournal starts a journal that is never synced, such as one in memory.
func NewJournal(out io.Writer) *Journal {
	return &Journal{out: out, sync: func() error { return nil }}
}

// OpenJournal verifies a journal, drops a torn last line, and returns its
// records along with a Journal that continues them.
func OpenJournal(file File) (*Journal, []*Record, error) {
	reader := NewReader(file, Position{})
	records, err := reader.Rest()
	if err != nil {
		return nil, nil, err
	}
	end := reader.Position()
	if reader.Torn() {
		if err := file.Truncate(end.Offset); err != nil {
			return nil, nil, fmt.Errorf("drop the journal's torn line: %w", err)
		}
	}
	if _, err := file.Seek(end.Offset, io.SeekStart); err != nil {
		return nil, nil, err
	}
	return &Journal{out: file, sync: file.Sync, end: end}, records, nil
}

// Observe adds an observer of the records still to come.
func (j *Journal) Observe(observer Observer) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.observers = append(j.observers, observer)
}

// SetCompression says whether large records are compressed, as they are by default.
func (j *Journal) SetCompression(on bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.encoder.plain = !on
}

// Begin opens a window, recording the inputs of the process that writes it.
func (j *Journal) Begin(inputs any) error { return j.mark(Window, inputs) }

// Snapshot records a program's state, so that it can start from there instead
// of from the first record. See [LastSnapshot].
func (j *Journal) Snapshot(state any) error { return j.mark(Snapshot, state) }

func (j *Journal) mark(kind RecordType, value any) error {
	args, err := marshal(value)
	if err != nil {
		return err
	}
	return j.Append(&Record{Type: kind, Args: args}, false)
}

// Seal closes a window with an HMAC of the chain so far, and syncs the journal.
func (j *Journal) Seal(key []byte) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.append(&Record{Type: Seal, Result: signature(key, j.end.Hash)}, true)
}

func signature(key []byte, hash string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(hash))
	return []byte(`{"hmac":"` + hex.EncodeToString(mac.Sum(nil)) + `"}`)
}

// Append numbers, dates, links and writes a record. A durable one is synced
// before the observers see it.
func (j *Journal) Append(record *Record, durable bool) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.append(record, durable)
}

// failure is the error that stopped the journal, if one has.
func (j *Journal) failure() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.err
}

func (j *Journal) append(record *Record, durable bool) error {
	if j.err == nil {
		j.err = j.write(record, durable)
	}
	return j.err
}

func (j *Journal) write(record *Record, durable bool) error {
	record.Seq, record.At = j.end.Seq+1, time.Now().UnixMilli()
	if record.Seq == 1 {
		record.Version = FormatVersion
	}
	line, err := j.encoder.encode(record, j.end.Hash)
	if err != nil {
		return err
	}
	if _, err := j.out.Write(line); err != nil {
		return fmt.Errorf("write the journal: %w", err)
	}
	if durable {
		if err := j.sync(); err != nil {
			return fmt.Errorf("sync the journal: %w", err)
		}
	}
	j.end.Offset, j.end.Seq, j.end.Hash = j.end.Offset+int64(len(line)), record.Seq, record.Hash
	for _, observe := range j.observers {
		if err := observe(record, j.end); err != nil {
			return err
		}
	}
	return nil
}
