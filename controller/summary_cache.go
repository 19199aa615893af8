package controller

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/orbit/orbit/internal/durable"
	"github.com/orbit/orbit/kernel"
)

// readSummary folds a run's journal, from the cached position if that fits. With
// no journal the summary is empty.
func readSummary(cx *os.Root, id string) (summary, error) {
	journal, err := openRegular(cx, runDir(id, journalName), os.O_RDONLY)
	if errors.Is(err, fs.ErrNotExist) {
		return summary{}, nil
	} else if err != nil {
		return summary{}, err
	}
	defer journal.Close()
	s := cachedSummary(cx, id, journal)
	if _, err := journal.Seek(s.Position.Offset, io.SeekStart); err != nil {
		return s, err
	}
	for reader := kernel.NewReader(journal, s.Position); ; s.Position = reader.Position() {
		record, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return s, nil
		} else if err != nil {
			return s, err
		}
		s.add(record)
	}
}

func cachedSummary(cx *os.Root, id string, journal *os.File) summary {
	var s summary
	file, err := openRegular(cx, runDir(id, summaryName), os.O_RDONLY)
	if err != nil {
		return s
	}
	defer file.Close()
	if json.NewDecoder(file).Decode(&s) != nil || s.Version != summaryVersion {
		return summary{}
	}
	// The journal may have been cut or replaced since.
	want := s.Position.Hash + "\"}\n"
	got := make([]byte, len(want))
	if _, err := journal.ReadAt(got, s.Position.Offset-int64(len(got))); err != nil || string(got) != want {
		return summary{}
	}
	return s
}

func (s *summary) cache(cx *os.Root, id string) {
	s.Version = summaryVersion
	if data, err := json.Marshal(s); err == nil {
		_ = durable.WriteIn(cx, runDir(id, summaryName), data, 0o600) // without it, reading is only slower
	}
}
