//go:build unix

package search

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// A folder lists and opens its own entries, and follows no link, so it cannot
// lead out of the root that it was opened in. An os.Root would do, but its
// extra system calls for each file double the time of a search.
type folder struct {
	file *os.File
	fd   int
}

const openFlags = unix.O_RDONLY | unix.O_NONBLOCK | unix.O_NOFOLLOW | unix.O_CLOEXEC

func openFolder(root *os.Root, name string) (*folder, error) {
	file, err := root.OpenFile(name, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	return &folder{file, int(file.Fd())}, nil
}

func (f *folder) enter(name string) (*folder, error) {
	fd, err := f.openat(name, openFlags|unix.O_DIRECTORY)
	if err != nil {
		return nil, err
	}
	return &folder{os.NewFile(uintptr(fd), filepath.Join(f.file.Name(), name)), fd}, nil
}

func (f *folder) entries() ([]fs.DirEntry, error) { return f.file.ReadDir(-1) }

// open is for what was listed as a regular file. If a pipe has taken its place,
// reading fails and does not wait.
func (f *folder) open(name string) (io.ReadCloser, error) {
	fd, err := f.openat(name, openFlags)
	return descriptor(fd), err
}

func (f *folder) openat(name string, flags int) (int, error) {
	return uninterrupted(func() (int, error) { return unix.Openat(f.fd, name, flags, 0) })
}

func (f *folder) close() { f.file.Close() }

type descriptor int

func (d descriptor) Read(buffer []byte) (int, error) {
	n, err := uninterrupted(func() (int, error) { return unix.Read(int(d), buffer) })
	if n == 0 && len(buffer) > 0 {
		err = io.EOF
	}
	return max(n, 0), err
}

func (d descriptor) Close() error { return unix.Close(int(d)) }

func uninterrupted(call func() (int, error)) (int, error) {
	for {
		if n, err := call(); err != unix.EINTR { //nolint:errorlint // system calls wrap nothing
			return n, err
		}
	}
}
