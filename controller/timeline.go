package controller

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math"
	"os"
	"slices"
	"sort"

	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/state"
	"github.com/orbit/orbit/supervisor"
)

// A Timeline reads any part of a run's journal without decoding the rest. It
// only skims the file for line ends and saved states. Each record that it hands
// over is checked against the hash before it; the whole chain is for
// [Controller.Audit]. It is not safe for concurrent use.
type Timeline struct {
	path  string
	file  *os.File
	ends  []int64 // ends[n] is the offset just after record n
	saves []save
	hash  string // of the last record, which stands for all before it
}

type save struct {
	seq   int
	state *state.State
}

func (s save) step() string {
	if s.state == nil || s.state.Current() == nil {
		return ""
	}
	return s.state.Current().ID
}

// Timeline opens the journal of one of the workspace's runs, and never any
// other file; "" is the latest run. Earlier may be nil, or any closed Timeline:
// if it read the start of this journal, that part is not skimmed again.
func (c *Controller) Timeline(run string, earlier *Timeline) (*Timeline, error) {
	id, err := c.resolve(run)
	if err != nil {
		return nil, err
	}
	file, err := c.openRecorded(id)
	if err != nil {
		return nil, err
	}
	t := &Timeline{path: c.cxPath(runDir(id, journalName)), file: file, ends: []int64{0}, saves: []save{{}}}
	if earlier != nil && earlier.hash != "" && earlier.hash == t.hashBefore(earlier.ends[earlier.Len()]) {
		t.ends, t.saves, t.hash = slices.Clip(earlier.ends), slices.Clip(earlier.saves), earlier.hash
	}
	if err := t.Refresh(); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// Close lets go of the journal.
func (t *Timeline) Close() error { return t.file.Close() }

// Path names the journal, as [Controller.Replay] and its like take a trace.
func (t *Timeline) Path() string { return t.path }

// Len is the number of records, as of the last [Timeline.Refresh].
func (t *Timeline) Len() int { return len(t.ends) - 1 }

// Content is the journal's bytes, up to its last whole record.
func (t *Timeline) Content() io.ReadSeeker { return io.NewSectionReader(t.file, 0, t.ends[t.Len()]) }

// Refresh takes in the records that have been added since the last call.
func (t *Timeline) Refresh() error {
	offset := t.ends[t.Len()]
	opened, err := t.file.Stat()
	if err != nil {
		return err
	}
	if named, err := os.Lstat(t.path); err != nil || !os.SameFile(opened, named) || opened.Size() < offset {
		return refuse(CodeJournal, "%s was replaced while it was being read; open the run again", t.path)
	}
	if opened.Size() == offset {
		return nil
	}
	const headerBytes = 256
	mark := []byte(`"channel":"` + supervisor.Channel + `","method":"` + supervisor.MethodSave + `"`)
	lines := bufio.NewReaderSize(io.NewSectionReader(t.file, offset, math.MaxInt64), 64<<10)
	for {
		part, err := lines.ReadSlice('\n')
		maybeSave := bytes.Contains(part[:min(len(part), headerBytes)], mark)
		for offset += int64(len(part)); errors.Is(err, bufio.ErrBufferFull); offset += int64(len(part)) {
			part, err = lines.ReadSlice('\n')
		}
		if errors.Is(err, io.EOF) {
			t.hash = t.hashBefore(t.ends[t.Len()])
			return nil // an unfinished line waits for the next call
		} else if err != nil {
			return err
		}
		if t.ends = append(t.ends, offset); maybeSave {
			t.noteSave(t.Len())
		}
	}
}

// noteSave passes over a damaged record, which is reported to whoever asks for it.
func (t *Timeline) noteSave(seq int) {
	if records, err := t.records(seq, seq); err == nil && isSave(records[0]) {
		if saved, err := stateAt(records[0].Args, records[0].At); err == nil {
			t.saves = append(t.saves, save{seq, saved})
		}
	}
}

// saveAt is the last save up to and including a record.
func (t *Timeline) saveAt(seq int) save {
	return t.saves[sort.Search(len(t.saves), func(i int) bool { return t.saves[i].seq > seq })-1]
}

// hashBefore is the hash with which the line before an offset ends, or "".
func (t *Timeline) hashBefore(offset int64) string {
	tail := make([]byte, min(offset, 80))
	_, err := t.file.ReadAt(tail, offset-int64(len(tail)))
	if quoted := bytes.Split(tail, []byte(`"`)); err == nil && len(quoted) > 2 {
		return string(quoted[len(quoted)-2])
	}
	return ""
}

// records reads from one record to another, both included.
func (t *Timeline) records(from, to int) ([]*kernel.Record, error) {
	at := kernel.Position{Offset: t.ends[from-1], Seq: from - 1, Hash: t.hashBefore(t.ends[from-1])}
	records, err := kernel.NewReader(io.NewSectionReader(t.file, at.Offset, t.ends[to]-at.Offset), at).Rest()
	if err == nil && len(records) != to-from+1 {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return nil, refuse(CodeJournal, "%v", err)
	}
	return records, nil
}

// narrate leaves out what only a reading from the start can know, the running
// totals and the warnings, and the whole states. A [Result] has all three.
func (t *Timeline) narrate(records []*kernel.Record) []Event {
	events := []Event{}
	teller, sum := narrator{state: t.saveAt(records[0].Seq - 1).state}, summary{}
	for _, record := range records {
		if isSave(record) {
			sum.add(record)
		}
		for _, event := range teller.tell(record, &sum) {
			if event.Usage = nil; event.Kind != EventState {
				events = append(events, event)
			}
		}
	}
	return events
}

// recordsAtOnce bounds what is decoded in one go.
const recordsAtOnce = 128

// A Page is a stretch of a run's events, the oldest first.
type Page struct {
	Events []Event `json:"events"`
	// Earlier is the record before which there is more, or 0.
	Earlier int `json:"earlier"`
	// Last is the last record that the page covers.
	Last int `json:"last"`
}

// Before returns the events that precede a record, or with 0 the latest ones:
// at least as many as wanted, if there are that many. A step narrows them to its own.
func (t *Timeline) Before(seq, wanted int, step string) (Page, error) {
	page, first := Page{Events: []Event{}, Last: t.Len()}, 1
	if seq > 0 {
		page.Last = min(seq-1, page.Last)
	}
	if step != "" {
		i := slices.IndexFunc(t.saves, func(s save) bool { return s.step() == step })
		if i < 0 {
			return page, nil
		}
		first = t.saves[i].seq
	}
	to := page.Last
	for to >= first && len(page.Events) < wanted {
		span := t.saveAt(to)
		from := max(span.seq, 1)
		switch {
		case step == "" || span.step() == step:
			from = max(from, to-recordsAtOnce+1)
		case t.saveAt(from-1).step() == step:
			to = from // the save that leaves the step holds its verdict
		default:
			to = from - 1
			continue
		}
		records, err := t.records(from, to)
		if err != nil {
			return page, err
		}
		events := slices.DeleteFunc(t.narrate(records), func(e Event) bool { return step != "" && e.Step != step })
		page.Events = append(events, page.Events...)
		to = from - 1
	}
	if to >= first {
		page.Earlier = to + 1
	}
	return page, nil
}

// After returns the events of some records that follow one. Call it again from
// the page's Last until that is [Timeline.Len].
func (t *Timeline) After(seq int) (Page, error) {
	if seq = max(seq, 0); seq >= t.Len() {
		return Page{Events: []Event{}, Last: t.Len()}, nil
	}
	last := min(seq+recordsAtOnce, t.Len())
	records, err := t.records(seq+1, last)
	if err != nil {
		return Page{}, err
	}
	return Page{Events: t.narrate(records), Last: last}, nil
}
