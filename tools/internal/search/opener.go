package search

import (
	"io"
	"path"
	"strings"
)

// An opener keeps the folders of the last path open, since the next one mostly shares them.
type opener struct {
	tree  Tree
	trail []openedFolder // from the tree's start inwards
}

type openedFolder struct {
	*folder
	prefix string
}

func (o *opener) open(rel string) (io.ReadCloser, error) {
	dir, name := path.Split(rel)
	for len(o.trail) > 0 && !strings.HasPrefix(dir, o.last().prefix) {
		o.leave()
	}
	if len(o.trail) == 0 {
		start, err := openFolder(o.tree.Root, o.tree.Start)
		if err != nil {
			return nil, err
		}
		o.trail = append(o.trail, openedFolder{start, folderPrefix(o.tree.Start)})
	}
	for outer := o.last(); outer.prefix != dir; outer = o.last() {
		next, _, _ := strings.Cut(dir[len(outer.prefix):], "/")
		inner, err := outer.enter(next)
		if err != nil {
			return nil, err
		}
		o.trail = append(o.trail, openedFolder{inner, dir[:len(outer.prefix)+len(next)+1]})
	}
	return o.last().open(name)
}

func (o *opener) last() openedFolder { return o.trail[len(o.trail)-1] }

func (o *opener) leave() {
	o.last().close()
	o.trail = o.trail[:len(o.trail)-1]
}

func (o *opener) close() {
	for len(o.trail) > 0 {
		o.leave()
	}
}
