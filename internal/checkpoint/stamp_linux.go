package checkpoint

import (
	"io/fs"
	"syscall"
)

const noFollow = syscall.O_NOFOLLOW

func changeTime(info fs.FileInfo) (nanoseconds int64, inode uint64) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Ctim.Nano(), stat.Ino
}
