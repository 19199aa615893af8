package tui

import (
	"os"

	"golang.org/x/sys/windows"
)

// takesEscapes turns on the console's handling of escape sequences, if it has any.
func takesEscapes(file *os.File) bool {
	console, mode := windows.Handle(file.Fd()), uint32(0)
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}

func inBackground(*os.File) bool { return false }

func hasInput(*os.File) bool { return false }
