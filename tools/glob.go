package tools

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/orbit/orbit/tools/internal/search"
)

const (
	maxGlobResults = 100
	ignoredNote    = " Ignored folders are searched only when given as path."
)

type globArgs struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path,omitempty"`
}

func (f *files) glob(ctx context.Context, args globArgs) (Result, error) {
	if err := checkGlob("pattern", args.Pattern); err != nil {
		return Result{}, err
	}
	// Walk only the folder that the pattern starts with.
	start, pattern := doublestar.SplitPattern(args.Pattern)
	if !strings.Contains(args.Pattern, "/") {
		pattern = "**/" + pattern
	}
	if !filepath.IsAbs(start) {
		start = path.Join(args.Path, start)
	}
	at, tree, err := f.tree(start)
	if err != nil {
		return Result{}, err
	}
	defer at.close()

	var names []string
	var total, size int
	for file := range tree.Files(ctx) {
		if doublestar.MatchUnvalidated(pattern, tree.Below(file.Path)) {
			if total++; total <= maxGlobResults && size < maxListing {
				names = append(names, at.show(file.Path))
				size += len(at.show(file.Path))
			}
		}
	}
	if total > len(names) {
		names = append(names, fmt.Sprintf("[%d of %d files shown; narrow the pattern or the path for the rest.]", len(names), total))
	}
	return Result{Text: cmp.Or(strings.Join(names, "\n"), "No files match."+ignoredNote)}, ctx.Err()
}

func checkGlob(argument, pattern string) error {
	const longest, mostGroups = 1000, 8 // matching tries every combination of the groups
	switch {
	case pattern == "" || !doublestar.ValidatePattern(pattern):
		return fmt.Errorf("%q is no valid glob; use *, **, ?, [abc] and {a,b}, as in src/**/*.go", argument)
	case len(pattern) > longest || strings.Count(pattern, "{") > mostGroups:
		return fmt.Errorf("%q may have %d bytes and %d {} groups at most; use several calls", argument, longest, mostGroups)
	}
	return nil
}

// tree locates the file or folder to search. The caller closes the place.
func (f *files) tree(name string) (place, search.Tree, error) {
	at, err := f.readable(name)
	if err != nil {
		return at, search.Tree{}, err
	}
	skip := func(rel string) bool {
		return at.own && strings.EqualFold(rel, ".cx") || strings.EqualFold(path.Base(rel), ".git")
	}
	if top, _, _ := strings.Cut(at.rel, "/"); skip(top) {
		err = fmt.Errorf("%s is not searched, since it holds records and no project files", top)
	} else if _, err = at.root.Stat(at.rel); err != nil {
		err = pathError(name, err)
	}
	if err != nil {
		at.close()
		return at, search.Tree{}, err
	}
	var hidden []string
	for _, path := range f.hidden() {
		if contains(at.root.Name(), path) {
			hidden = append(hidden, below(at.root.Name(), path))
		}
	}
	return at, search.Tree{Root: at.root, Start: at.rel, Skip: func(rel string) bool {
		return skip(rel) || slices.ContainsFunc(hidden, func(path string) bool { return contains(path, rel) })
	}}, nil
}
