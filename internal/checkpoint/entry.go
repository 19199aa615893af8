package checkpoint

import (
	"crypto/sha1"
	"fmt"
	"io/fs"
	"time"
)

// An ID names content. It is git's name for the same blob, so that content
// which the user's repository already holds need not be stored again.
type ID [sha1.Size]byte

// GobEncode spares gob encoding an array one element at a time.
func (id *ID) GobEncode() ([]byte, error) { return id[:], nil }

// GobDecode is the reverse of GobEncode.
func (id *ID) GobDecode(data []byte) error {
	if len(data) != len(id) {
		return fmt.Errorf("an id of %d bytes", len(data))
	}
	*id = ID(data)
	return nil
}

func identify(content []byte) (id ID) {
	hash := sha1.New()
	hash.Write([]byte(blobHeader(int64(len(content)))))
	hash.Write(content)
	hash.Sum(id[:0])
	return id
}

// A Kind says what a checkpoint knows about a path.
type Kind uint8

// The kinds of entry. Of the last two only the stamp is known.
const (
	Absent Kind = iota
	File
	Link
	Folder
	Ignored
	Unstored // too large or unreadable
)

// An Entry is the state of one path. The zero Entry is an absent path.
type Entry struct {
	Kind  Kind
	Mode  fs.FileMode
	ID    ID
	Stamp Stamp
	// Racy is set when the file was read so soon after it changed that it could
	// change again and keep its stamp.
	Racy bool
	// Pack and Offset locate the content. An empty Pack means it is not stored.
	Pack   string
	Offset int64
}

// A Stamp is what the file system says about a file without reading it.
type Stamp struct {
	Size, Modified, Changed int64
	Inode                   uint64
}

// Covered reports whether the state can be restored.
func (e Entry) Covered() bool { return e.Kind < Ignored }

// HasContent reports whether e is a file or a link whose bytes are known.
func (e Entry) HasContent() bool { return e.Kind == File || e.Kind == Link }

// Same reports whether two entries describe the same state.
func (e Entry) Same(other Entry) bool {
	if !e.Covered() || !other.Covered() {
		return e.Stamp == other.Stamp
	}
	return e.Kind == other.Kind && e.Mode == other.Mode && e.ID == other.ID
}

// Holds reports whether e is a regular file with this content.
func (e Entry) Holds(content []byte) bool { return e.Kind == File && e.ID == identify(content) }

// A Change is the difference in one path between two checkpoints.
type Change struct {
	Path          string
	Before, After Entry
	// At is when it happened, by the file system's clock, in Unix nanoseconds.
	At int64
	// Indirect is set when At is the time of a folder above the path, because
	// the path is gone or was moved with its folder. The change is no later.
	Indirect bool
	// Owner is what Take's callback answered.
	Owner string
	// Checkpoint is the number of the checkpoint that recorded the change.
	Checkpoint int
}

// Resolution is how much later than a file's timestamp the event may have been.
// File systems that count in whole seconds show it by the missing fraction.
func Resolution(timestamp int64) int64 {
	if timestamp%int64(time.Second) == 0 {
		return int64(2 * time.Second)
	}
	return 0
}

// clockLag bounds how far the kernel's timestamp clock trails the real one.
const clockLag = int64(20 * time.Millisecond)

// changedSince reports whether the stamp may date from the given time or later.
func (s Stamp) changedSince(when int64) bool {
	return s.Changed+Resolution(s.Changed)+clockLag >= when
}

func describe(info fs.FileInfo) Entry {
	entry := Entry{Mode: info.Mode() & (fs.ModeType | fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky), Stamp: StampOf(info)}
	switch info.Mode().Type() {
	case 0:
		entry.Kind = File
	case fs.ModeDir:
		entry.Kind = Folder
	case fs.ModeSymlink:
		entry.Kind, entry.Mode = Link, fs.ModeSymlink
	default:
		entry.Kind = Ignored // a socket, pipe or device
	}
	return entry
}

// StampOf returns the stamp of a file.
func StampOf(info fs.FileInfo) Stamp {
	changed, inode := changeTime(info)
	return Stamp{Size: info.Size(), Modified: info.ModTime().UnixNano(), Changed: changed, Inode: inode}
}
