package workspace

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/orbit/orbit/internal/checkpoint"
)

const (
	ledgerHeader = `{"version":1}` + "\n"
	// While a span is open the ledger's modification time is renewed at every pulse.
	pulse = 20 * time.Millisecond
	grace = 100 * time.Millisecond
)

// The ledger is the append-only record of what a run was doing when.
type ledger struct {
	path    string
	size    int64
	file    *os.File
	orphans []*span // left open by a dead process, and not yet ended in the file
	stop    chan struct{}

	steps     []step // in the order they first began
	current   step
	spans     []*span
	lastSpan  int
	commanded map[string]bool // the steps that ran a command
	reversals []reversal
}

func readLedger(path string) (*ledger, error) {
	l := &ledger{path: path, commanded: map[string]bool{}}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	}
	info, statErr := os.Stat(path)
	if err = errors.Join(err, statErr); err != nil {
		return nil, err
	}
	data = data[:bytes.LastIndexByte(data, '\n')+1] // a torn line is dropped
	lines, ok := bytes.CutPrefix(data, []byte(ledgerHeader))
	if !ok && len(data) > 0 {
		return nil, fmt.Errorf("%s is not in version 1 of the format; use the Orbit that wrote it", path)
	}
	number := 1
	for line := range bytes.Lines(lines) {
		var e event
		if number++; json.Unmarshal(line, &e) != nil {
			return nil, fmt.Errorf("%s is damaged at line %d; remove its folder to give up undo for that run", path, number)
		}
		l.apply(e)
	}
	l.size = int64(len(data))
	l.endOrphans(info.ModTime())
	return l, nil
}

// endMark names the file that the step's sandbox writes once its processes are dead.
func (l *ledger) endMark() string { return filepath.Join(filepath.Dir(l.path), "ended") }

// endOrphans ends the spans that a crash left open: at the sandbox's mark if it
// lived to leave one, or else a grace after the last pulse.
func (l *ledger) endOrphans(lastPulse time.Time) {
	mark, err := os.Stat(l.endMark())
	for _, s := range l.spans {
		if ended(s) {
			continue
		}
		s.To = lastPulse.Add(grace).UnixNano()
		// A file tool may have run after a resume, with the mark of the crash before.
		if err == nil && mark.Size() > 0 && s.Paths == nil {
			at := mark.ModTime().UnixNano()
			s.To = at + checkpoint.Resolution(at)
		}
		l.orphans = append(l.orphans, s)
	}
}

func (l *ledger) apply(e event) {
	switch {
	case e.Begin != nil:
		l.current = *e.Begin
		if known := l.step(e.Begin.Step); known != nil {
			known.BeginArgs = e.Begin.BeginArgs
		} else {
			l.steps = append(l.steps, *e.Begin)
		}
	case e.Start != nil:
		l.spans, l.lastSpan = append(l.spans, e.Start), e.Start.ID
		l.commanded[e.Start.Step] = l.commanded[e.Start.Step] || e.Start.Paths == nil
	case e.End != nil:
		for _, s := range slices.Backward(l.spans) {
			if s.ID == e.End.ID {
				s.To = e.End.To
				break
			}
		}
	case e.Revert != nil:
		l.reversals = append(l.reversals, *e.Revert)
	case e.Settled:
		l.spans = slices.DeleteFunc(l.spans, ended)
	}
}

func ended(s *span) bool { return s.To != 0 }

// busy reports whether any span is open.
func (l *ledger) busy() bool {
	return slices.ContainsFunc(l.spans, func(s *span) bool { return !ended(s) })
}

func (l *ledger) step(name string) *step {
	for i := range l.steps {
		if l.steps[i].Step == name {
			return &l.steps[i]
		}
	}
	return nil
}

func (l *ledger) written() bool { return l.file != nil }

func (l *ledger) open() error {
	if l.written() {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(l.path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	l.file = file
	for _, s := range l.orphans {
		err = errors.Join(err, l.append(event{End: &span{ID: s.ID, To: s.To}}))
	}
	l.orphans = nil
	return err
}

// append writes after the last whole line. A torn one that sticks out beyond the
// new line has no line end, so it stays invisible.
func (l *ledger) append(e event) error {
	line, err := json.Marshal(e)
	if err = errors.Join(err, l.open()); err == nil {
		if line = append(line, '\n'); l.size == 0 {
			line = append([]byte(ledgerHeader), line...)
		}
		_, err = l.file.WriteAt(line, l.size)
	}
	if err != nil {
		return fmt.Errorf("record the run's activity: %w", err)
	}
	l.size += int64(len(line))
	l.apply(e)
	return nil
}

// now reads the clock that stamps files, which trails the real one by up to a
// tick. Kernels that can stamp finely do so for a file that was just looked at.
func (l *ledger) now() (int64, error) {
	if err := l.open(); err != nil {
		return 0, err
	}
	_, _ = l.file.Stat()
	_ = l.file.Chmod(0o600)
	info, err := l.file.Stat()
	if err != nil {
		return 0, err
	}
	return checkpoint.StampOf(info).Changed, nil
}

// start opens a span for a command, or for writes to the given files.
func (l *ledger) start(step string, files ...string) (*span, error) {
	now, err := l.now()
	if err != nil {
		return nil, fmt.Errorf("record the run's activity: %w", err)
	}
	s := &span{ID: l.lastSpan + 1, Step: step, From: now}
	for _, name := range files {
		s.Paths = append(s.Paths, checkpoint.Lineage(name)...)
	}
	if err := l.append(event{Start: s}); err != nil {
		return nil, err
	}
	if l.stop == nil {
		l.stop = make(chan struct{})
		go beat(l.path, l.stop)
	}
	return s, nil
}

func beat(path string, stop <-chan struct{}) {
	for ticks := time.Tick(pulse); ; {
		select {
		case now := <-ticks:
			_ = os.Chtimes(path, time.Time{}, now)
		case <-stop:
			return
		}
	}
}

func (l *ledger) end(s *span) error {
	if ended(s) {
		return nil
	}
	s.To = time.Now().UnixNano()
	if !l.busy() {
		l.stopBeating()
	}
	return l.append(event{End: &span{ID: s.ID, To: s.To}})
}

func (l *ledger) endAll() (err error) {
	for _, s := range l.spans {
		err = errors.Join(err, l.end(s))
	}
	return err
}

func (l *ledger) settled() error {
	if !slices.ContainsFunc(l.spans, ended) {
		return nil
	}
	return l.append(event{Settled: true})
}

func (l *ledger) stopBeating() {
	if l.stop != nil {
		close(l.stop)
		l.stop = nil
	}
}

func (l *ledger) close() error {
	if l.stopBeating(); !l.written() {
		return nil
	}
	return l.file.Close()
}

// owner returns the step that made a change, or "" if the run did not.
func (l *ledger) owner(change checkpoint.Change) string {
	latest := change.At + checkpoint.Resolution(change.At)
	// A file tool moves its folder's time on, and so may hide that of an earlier
	// command which removed something there.
	hidden := false
	for _, s := range slices.Backward(l.spans) {
		if latest < s.From {
			continue
		}
		within := !ended(s) || change.At <= s.To
		if s.Paths == nil && (within || hidden) || within && slices.Contains(s.Paths, change.Path) {
			return s.Step
		}
		hidden = hidden || within && change.Indirect
	}
	return ""
}
