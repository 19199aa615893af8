//go:build !linux && !darwin

package checkpoint

import "io/fs"

const noFollow = 0

// Without a change time, the modification time is the best evidence.
func changeTime(info fs.FileInfo) (nanoseconds int64, inode uint64) {
	return info.ModTime().UnixNano(), 0
}
