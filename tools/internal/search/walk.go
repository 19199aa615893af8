// Package search walks and searches a folder as a developer's tools do:
// ignore files are honoured, links are not followed, and binary files are
// passed over. Results come in the order of their paths.
package search

import (
	"context"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/orbit/orbit/internal/ignore"
)

// ignoreFiles are read in each folder; a later one overrides an earlier one.
var ignoreFiles = []string{".gitignore", ".ignore"}

// A Tree is a file or folder under a root. Its paths have slashes and are
// relative to the root.
type Tree struct {
	Root *os.Root
	// Start is searched even if it is ignored, since it was asked for by name.
	Start string
	// Skip leaves out a file or a whole folder.
	Skip func(rel string) bool
}

// A File is anything but a folder.
type File struct {
	Path    string
	Regular bool
}

// Below names one of the tree's files from where the tree starts.
func (t Tree) Below(rel string) string {
	if rel == t.Start {
		return path.Base(rel)
	}
	return strings.TrimPrefix(rel, t.Start+"/")
}

// Files yields the tree's files until ctx ends. Folders that cannot be read are
// passed over.
func (t Tree) Files(ctx context.Context) iter.Seq[File] {
	return func(yield func(File) bool) {
		if info, err := t.Root.Stat(t.Start); err == nil && !info.IsDir() {
			yield(File{t.Start, info.Mode().IsRegular()})
			return
		}
		if start, err := openFolder(t.Root, t.Start); err == nil {
			t.walk(ctx, start, t.Start, t.inheritedRules(), yield)
		}
	}
}

// inheritedRules reads the ignore files of the folders above Start. If they
// ignore Start itself they are dropped.
func (t Tree) inheritedRules() *ignore.Rules {
	inherited := t.addRules(nil, ".", ".git/info/exclude")
	if t.Start == "." {
		return inherited
	}
	dir := "."
	for name := range strings.SplitSeq(t.Start, "/") {
		for _, file := range ignoreFiles {
			inherited = t.addRules(inherited, dir, file)
		}
		if dir = path.Join(dir, name); inherited.Excludes(dir, true) {
			return nil
		}
	}
	return inherited
}

// addRules adds the rules of a file in dir, if it can be read.
func (t Tree) addRules(rules *ignore.Rules, dir, name string) *ignore.Rules {
	file, err := OpenRegular(t.Root, path.Join(dir, name))
	if err != nil {
		return rules
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, ignore.MaxFile))
	return rules.With(folderPrefix(dir), ignore.File{Text: string(content)})
}

// walk closes the folder, whose path is dir.
func (t Tree) walk(ctx context.Context, here *folder, dir string, inForce *ignore.Rules, yield func(File) bool) bool {
	defer here.close()
	entries, _ := here.entries()
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	for _, file := range ignoreFiles {
		if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == file }) {
			inForce = t.addRules(inForce, dir, file)
		}
	}
	prefix := folderPrefix(dir)
	for _, entry := range entries {
		rel := prefix + entry.Name()
		switch {
		case ctx.Err() != nil:
			return false
		case t.Skip(rel) || inForce.Excludes(rel, entry.IsDir()):
		case entry.IsDir():
			if inner, err := here.enter(entry.Name()); err == nil && !t.walk(ctx, inner, rel, inForce, yield) {
				return false
			}
		case !yield(File{rel, entry.Type().IsRegular()}):
			return false
		}
	}
	return true
}

// folderPrefix is what the paths of a folder's entries start with.
func folderPrefix(dir string) string {
	if dir == "." {
		return ""
	}
	return dir + "/"
}
