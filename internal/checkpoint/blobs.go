package checkpoint

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

const (
	blobSuffix = ".blobs"
	sizeField  = 8
	writeSize  = 1 << 20
)

// blobFile holds the content that a run stores itself: each piece once, after
// its length.
type blobFile struct {
	dir, name string

	mu      sync.Mutex
	file    *os.File
	end     int64
	pending []byte // the last bytes before end, not yet written
	offsets map[ID]int64
}

// put stores an entry's content, or makes it Unstored if the file is full.
func (b *blobFile) put(entry *Entry, content []byte, limit int64) (err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.file == nil {
		if b.file, err = os.OpenFile(filepath.Join(b.dir, b.name), os.O_WRONLY|os.O_CREATE, 0o600); err != nil {
			return err
		}
		if b.end, err = b.file.Seek(0, io.SeekEnd); err != nil {
			return err
		}
	}
	offset, stored := b.offsets[entry.ID]
	if !stored {
		offset = b.end
		if offset+int64(len(content)) > limit {
			entry.Kind, entry.ID = Unstored, ID{}
			return nil
		}
		b.pending = append(binary.BigEndian.AppendUint64(b.pending, uint64(len(content))), content...)
		b.offsets[entry.ID], b.end = offset, offset+sizeField+int64(len(content))
	}
	if entry.Pack, entry.Offset = b.name, offset; len(b.pending) < writeSize {
		return nil
	}
	return b.flush()
}

// flush writes what put has gathered. If that fails, it stays for the next try.
func (b *blobFile) flush() error {
	if len(b.pending) == 0 {
		return nil
	}
	start := b.end - int64(len(b.pending))
	if _, err := b.file.WriteAt(b.pending, start); err != nil {
		return err
	}
	if len(b.pending) >= writeSize {
		startWriteback(b.file, start)
	}
	if b.pending = b.pending[:0]; cap(b.pending) > 4*writeSize {
		b.pending = nil
	}
	return nil
}

func (b *blobFile) sync() error {
	if b.file == nil {
		return nil
	}
	return b.file.Sync()
}

func (b *blobFile) close() error {
	if b.file == nil {
		return nil
	}
	defer func() { b.file, b.pending = nil, nil }()
	return b.file.Close()
}

// Read returns a file's content or a link's target, and nothing for other kinds.
// An entry from Pending is read from the tree.
func (s *Store) Read(name string, entry Entry) (content []byte, err error) {
	file := filepath.Join(s.Dir, entry.Pack)
	switch {
	case !entry.HasContent():
		return nil, nil
	case entry.Pack == "":
		return s.readLive(name, entry)
	case entry.Pack == loosePack:
		file = s.loosePath(entry.ID)
		content, err = readLoose(file, entry.Stamp.Size)
	case strings.HasSuffix(entry.Pack, blobSuffix):
		content, err = readBlob(file, entry.Offset)
	default:
		content, err = readPacked(file, entry.Offset)
	}
	if err == nil && identify(content) != entry.ID {
		err = errors.New("its checksum is wrong")
	}
	if err != nil {
		return nil, fmt.Errorf("the checkpoint of %s in %s is damaged: %w", name, file, err)
	}
	return content, nil
}

func readBlob(name string, offset int64) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var size [sizeField]byte
	if _, err := file.ReadAt(size[:], offset); err != nil {
		return nil, err
	}
	return io.ReadAll(io.NewSectionReader(file, offset+sizeField, int64(binary.BigEndian.Uint64(size[:]))))
}

func (s *Store) readLive(name string, entry Entry) ([]byte, error) {
	if entry.Kind == Link {
		target, err := os.Readlink(s.abs(name))
		return []byte(target), err
	}
	return readRegular(s.abs(name), s.MaxFile)
}

// readRegular reads a regular file of at most limit bytes. It follows no final
// link and does not wait on a pipe that has taken the file's place.
func readRegular(name string, limit int64) ([]byte, error) {
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|noFollow, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > limit {
		return nil, fmt.Errorf("%s is not a regular file of at most %d bytes", name, limit)
	}
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = content.ReadFrom(io.LimitReader(file, limit))
	return content.Bytes(), err
}
