//go:build unix

package tui

import (
	"os"

	"golang.org/x/sys/unix"
)

func takesEscapes(*os.File) bool { return true }

// inBackground reports whether a shell has the terminal, as after "orbit run &".
func inBackground(file *os.File) bool {
	foreground, err := unix.IoctlGetInt(int(file.Fd()), unix.TIOCGPGRP)
	return err == nil && foreground != unix.Getpgrp()
}
