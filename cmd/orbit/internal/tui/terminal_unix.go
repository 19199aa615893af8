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

// hasInput reports whether a whole line waits at a terminal. It uses select,
// since macOS cannot poll one.
func hasInput(file *os.File) bool {
	var readable unix.FdSet
	readable.Set(int(file.Fd()))
	ready, err := unix.Select(int(file.Fd())+1, &readable, nil, nil, new(unix.Timeval))
	return err == nil && ready > 0
}
