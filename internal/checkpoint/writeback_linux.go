package checkpoint

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback sends a file's end on its way to the disk, so that a later
// sync has less to wait for.
func startWriteback(file *os.File, from int64) {
	_ = unix.SyncFileRange(int(file.Fd()), from, 0, unix.SYNC_FILE_RANGE_WRITE) // only a hint
}
