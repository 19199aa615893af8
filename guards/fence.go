package guards

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	fencePatience = 500 * time.Millisecond
	fencePoll     = 5 * time.Millisecond
)

// ErrFenceHeld means that another driver is at work.
var ErrFenceHeld = errors.New("another driver holds this workspace")

// Fence is the right to drive a workspace. The operating system frees it when
// its holder dies, so it is never stale.
type Fence struct{ lock *flock.Flock }

// Acquire takes the fence, or returns ErrFenceHeld after half a second.
// Goroutines exclude each other just as processes do.
func Acquire(lockFile string) (*Fence, error) {
	if err := os.MkdirAll(filepath.Dir(lockFile), 0o700); err != nil {
		return nil, fmt.Errorf("create the lock's folder: %w", err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), fencePatience)
	defer cancel()
	lock := flock.New(lockFile)
	locked, err := lock.TryLockContext(ctx, fencePoll)
	if errors.Is(err, context.DeadlineExceeded) {
		locked, err = takeFromProbes(lock)
	}
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", lockFile, err)
	}
	if !locked {
		return nil, ErrFenceHeld
	}
	return &Fence{lock}, nil
}

// takeFromProbes keeps trying while only Held's shared locks are in the way,
// which on a busy machine can outlast the usual patience.
func takeFromProbes(lock *flock.Flock) (bool, error) {
	const attempts = 2000
	for range attempts {
		if locked, err := lock.TryLock(); locked || err != nil || Held(lock.Path()) {
			return locked, err
		}
		time.Sleep(fencePoll)
	}
	return false, nil
}

// Release frees the fence, and may be called again. The file stays: removing
// it would let two drivers lock two different files.
func (f *Fence) Release() error { return f.lock.Unlock() }

// Held reports whether a driver holds the fence. It creates nothing.
func Held(lockFile string) bool {
	probe := flock.New(lockFile, flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return err == nil && !free
}
