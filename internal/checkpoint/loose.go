package checkpoint

import (
	"bytes"
	"compress/zlib"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
)

// loosePack is the Pack of content that is a loose object of git's: a file of
// its own, which holds a header and the content, compressed by zlib.
const loosePack = "objects"

func blobHeader(size int64) string { return "blob " + strconv.FormatInt(size, 10) + "\x00" }

// loosePath spreads objects over a few folders, since a folder takes only one
// new name at a time.
func (s *Store) loosePath(id ID) string {
	name := hex.EncodeToString(id[:])
	return filepath.Join(s.Dir, loosePack, name[:1], name[1:])
}

// lendLoose links a loose object into the store, if it has the entry's size.
func (s *Store) lendLoose(objects string, id ID, entry *Entry) bool {
	name := hex.EncodeToString(id[:])
	source, target := filepath.Join(objects, name[:2], name[2:]), s.loosePath(id)
	if !looseHasSize(source, entry.Stamp.Size) {
		return false
	}
	err := os.Link(source, target)
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(filepath.Dir(target), 0o700) == nil {
		err = os.Link(source, target)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return false
	}
	entry.ID, entry.Pack, entry.Offset = id, loosePack, 0
	return true
}

// looseHasSize inflates only the start of an object. That is ample for the
// tables of its first block and the header after them.
func looseHasSize(name string, size int64) bool {
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|noFollow, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	var start [192]byte
	n, _ := file.Read(start[:])
	want := blobHeader(size)
	got, _ := inflate(bytes.NewReader(start[min(n, zlibHeader):n]), int64(len(want)))
	return string(got) == want
}

func readLoose(name string, size int64) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	object, err := zlib.NewReader(file)
	if err != nil {
		return nil, err
	}
	header := blobHeader(size)
	data, err := io.ReadAll(io.LimitReader(object, int64(len(header))+size))
	return bytes.TrimPrefix(data, []byte(header)), err
}
