package checkpoint

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/orbit/orbit/internal/durable"
	"github.com/orbit/orbit/internal/ignore"
)

const (
	logName = "checkpoints"
	// logHeader holds the version of everything in a run's folder.
	logHeader = "orbit checkpoints 1\n"
	frameSize = 8 // a record's length and checksum
)

// A record is what one checkpoint adds to those before it.
type record struct {
	Walked  int64
	Rules   map[string][]ignore.File // by folder; in the first record only
	Pinned  []string                 // ignored paths that are covered from here on
	Seen    []sighting               // states that are no change
	Changes []Change
}

// logFile is the append-only file of records.
type logFile struct {
	path   string
	file   *os.File
	end    int64 // of the last whole record
	listed bool  // its name has been synced
}

func (l *logFile) read(apply func(*record)) error {
	data, err := os.ReadFile(l.path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && bytes.HasPrefix([]byte(logHeader), data) {
		return nil
	} else if err != nil {
		return err
	}
	rest, ok := bytes.CutPrefix(data, []byte(logHeader))
	if !ok {
		return fmt.Errorf("%s is not in version 1 of the format; use the Orbit that wrote it, or remove its folder to give up undo for that run", l.path)
	}
	for len(rest) >= frameSize {
		size := int64(binary.BigEndian.Uint32(rest))
		if size == 0 || size > int64(len(rest)-frameSize) {
			break // torn by a crash
		}
		body, after := rest[frameSize:frameSize+size], rest[frameSize+size:]
		var r record
		if crc32.ChecksumIEEE(body) != binary.BigEndian.Uint32(rest[4:]) || gob.NewDecoder(bytes.NewReader(body)).Decode(&r) != nil {
			if len(after) == 0 {
				break
			}
			return fmt.Errorf("%s is damaged at byte %d; remove its folder to give up undo for that run", l.path, len(data)-len(rest))
		}
		apply(&r)
		rest = after
	}
	l.end = int64(len(data) - len(rest))
	return nil
}

func (l *logFile) append(r *record) error {
	var out bytes.Buffer
	if l.end == 0 {
		out.WriteString(logHeader)
	}
	start := out.Len()
	out.Write(make([]byte, frameSize))
	if err := gob.NewEncoder(&out).Encode(r); err != nil {
		return err
	}
	frame := out.Bytes()[start:]
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-frameSize))
	binary.BigEndian.PutUint32(frame[4:], crc32.ChecksumIEEE(frame[frameSize:]))

	if l.file == nil {
		file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		if err := file.Truncate(l.end); err != nil {
			return errors.Join(err, file.Close())
		}
		l.file = file
	}
	if _, err := l.file.WriteAt(out.Bytes(), l.end); err != nil {
		return errors.Join(err, l.close()) // reopening drops the torn record
	}
	l.end += int64(out.Len())
	return nil
}

func (l *logFile) sync() error {
	if l.file == nil {
		return nil
	}
	if err := l.file.Sync(); err != nil || l.listed {
		return err
	}
	root, err := os.OpenRoot(filepath.Dir(l.path))
	if err != nil {
		return err
	}
	l.listed = true
	return errors.Join(durable.SyncDir(root, "."), root.Close())
}

func (l *logFile) close() error {
	if l.file == nil {
		return nil
	}
	defer func() { l.file = nil }()
	return l.file.Close()
}
