//go:build !unix

package search

import (
	"io"
	"io/fs"
	"os"
)

// A folder lists and opens its own entries.
type folder struct{ root *os.Root }

func openFolder(root *os.Root, name string) (*folder, error) {
	inner, err := root.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	return &folder{inner}, nil
}

func (f *folder) enter(name string) (*folder, error)      { return openFolder(f.root, name) }
func (f *folder) entries() ([]fs.DirEntry, error)         { return fs.ReadDir(f.root.FS(), ".") }
func (f *folder) open(name string) (io.ReadCloser, error) { return OpenRegular(f.root, name) }
func (f *folder) close()                                  { f.root.Close() }
