package controller

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/orbit/orbit/internal/sandbox"
	"github.com/orbit/orbit/internal/workspace"
)

const (
	maxCacheBytes = 4 << 30
	// weighCacheEvery spares most runs the walk of a large cache.
	weighCacheEvery = time.Hour
)

// forgetOldRuns removes the oldest runs, with their checkpoints, until keep are
// left. One whose folder in .cx has gone counts too, or it would stay for good.
func (h *holder) forgetOldRuns(keep int, spare string) {
	written := h.home.Registered()
	for _, id := range runIDs(h.cx) {
		latest := written[id]
		if info, err := h.cx.Lstat(runDir(id, journalName)); err == nil {
			latest = info.ModTime()
		}
		written[id] = latest
	}
	delete(written, spare)
	ids := slices.SortedFunc(maps.Keys(written), func(a, b string) int { return written[b].Compare(written[a]) })
	for _, id := range ids[min(len(ids), max(keep-1, 0)):] {
		h.forget(id)
	}
}

func (h *holder) forget(id string) {
	// What lists the run goes last, so that a failure is tried again next time.
	if workspace.Forget(h.home.Store, id) == nil && h.cx.RemoveAll(path.Join("moa", id)) == nil {
		_, _ = h.home.Forget(id), h.cx.RemoveAll(runDir(id))
	}
}

// cacheDir keeps what sandboxed commands add to build caches.
func (c *Controller) cacheDir() string { return filepath.Join(c.home.Store, "cache") }

// boundCache drops a cache that has outgrown its limit, which costs later
// builds only time. No sandbox may be open.
func (h *holder) boundCache(limit int64) {
	stamp := h.cacheDir() + ".weighed"
	if info, err := os.Stat(stamp); err == nil && time.Since(info.ModTime()).Abs() < weighCacheEvery {
		return
	}
	var size int64
	_ = filepath.WalkDir(h.cacheDir(), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		if size > limit {
			return fs.SkipAll
		}
		return nil // what cannot be read is not counted
	})
	if size <= limit || sandbox.RemoveScratch(h.cacheDir()) == nil {
		_ = os.WriteFile(stamp, nil, 0o600) // without it, the next run weighs again
	}
}
