package search

import (
	"context"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// Files are searched a batch at a time, so that a search stops soon after
	// it has enough. A batch's names also fit on ripgrep's command line.
	batchBytes = 64 << 10
	// Fewer files are searched in less time than it takes to start ripgrep.
	fewestForRipgrep = 64
	// A worker takes neighbours, which mostly share a folder.
	filesAtOnce = 32
)

// A Query says what to search for.
type Query struct {
	Pattern *Pattern
	// Include, if set, chooses the files.
	Include func(rel string) bool
	// Limit is the most matches to return.
	Limit int
	// Ripgrep is the program's path, or "". It speeds up patterns that hold no
	// rare text, and changes no result.
	Ripgrep string
}

// A Match is a matching line, or an excerpt of a long one.
type Match struct {
	Path string
	Line int
	Text string
}

// Grep returns the first matches in order of path and line. Files that cannot
// be read are passed over, unless the tree is that one file.
func (t Tree) Grep(ctx context.Context, query Query) ([]Match, error) {
	if info, err := t.Root.Stat(t.Start); err == nil && !info.IsDir() {
		file, err := OpenRegular(t.Root, t.Start)
		if err != nil {
			return nil, err
		}
		return newScanner(query.Pattern).scanFile(ctx, file, t.Start, query.Limit)
	}
	var walker sync.WaitGroup
	defer walker.Wait()
	walking, stop := context.WithCancel(ctx)
	defer stop()
	batches := make(chan []string, 1)
	walker.Go(func() {
		defer close(batches)
		t.batch(walking, query.Include, batches)
	})

	var matches []Match
	for batch := range batches {
		if query.Ripgrep != "" && !query.Pattern.rare && len(batch) >= fewestForRipgrep {
			if shortlist, err := t.shortlist(ctx, query, batch); err == nil {
				batch = shortlist
			} else {
				query.Ripgrep = "" // too old, or the pattern is beyond it
			}
		}
		matches = append(matches, t.scanAll(ctx, query.Pattern, batch, query.Limit-len(matches))...)
		if len(matches) >= query.Limit {
			return matches[:query.Limit], ctx.Err()
		}
	}
	return matches, ctx.Err()
}

func (t Tree) batch(ctx context.Context, include func(string) bool, batches chan<- []string) {
	var batch []string
	var size int
	send := func() {
		select {
		case batches <- batch:
		case <-ctx.Done():
		}
		batch, size = nil, 0
	}
	for file := range t.Files(ctx) {
		if file.Regular && (include == nil || include(file.Path)) {
			batch = append(batch, file.Path)
			if size += len(file.Path); size >= batchBytes {
				send()
			}
		}
	}
	send()
}

// scanAll searches files in parallel. They are handed out in order, and each
// share begun is finished, so the first limit matches are always the same.
func (t Tree) scanAll(ctx context.Context, pattern *Pattern, names []string, limit int) []Match {
	results := make([][]Match, len(names))
	var next, found atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(names)/filesAtOnce+1, 8) {
		workers.Go(func() {
			scanner, files := newScanner(pattern), opener{tree: t}
			defer files.close()
			for found.Load() < int64(limit) && next.Load() < int64(len(names)) && ctx.Err() == nil {
				end := int(next.Add(filesAtOnce))
				for i, left := end-filesAtOnce, limit; i < min(end, len(names)) && left > 0; i++ {
					if file, err := files.open(names[i]); err == nil {
						results[i], _ = scanner.scanFile(ctx, file, names[i], left)
						found.Add(int64(len(results[i])))
						left -= len(results[i])
					}
				}
			}
		})
	}
	workers.Wait()
	return slices.Concat(results...)
}

// scanFile searches a file, reports it as rel, and closes it.
func (s *scanner) scanFile(ctx context.Context, file io.ReadCloser, rel string, limit int) ([]Match, error) {
	defer file.Close()
	matches, err := s.scan(ctx, file, limit)
	for i := range matches {
		matches[i].Path = rel
	}
	return matches, err
}
