package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/orbit/orbit/internal/durable"
	"github.com/orbit/orbit/internal/text"
)

const (
	fileName    = "state.json"
	maxFileSize = 64 << 20
)

// Read returns the state in a .cx folder, or nil if there is none. A file that
// cannot be used gives an [*Error].
func Read(cx *os.Root) (*State, error) {
	info, err := cx.Lstat(fileName)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err == nil && (!info.Mode().IsRegular() || info.Size() > maxFileSize):
		return nil, &Error{CodeInvalid, fmt.Sprintf("it is not a regular file of at most %d MiB", maxFileSize>>20)}
	}
	data, err := cx.ReadFile(fileName)
	if err != nil {
		return nil, &Error{CodeInvalid, err.Error()}
	}
	return Parse([]byte(text.Decode(data)))
}

// Write replaces the state in a .cx folder, atomically and durably.
func Write(cx *os.Root, s *State) error {
	data, err := s.MarshalJSON()
	if err != nil {
		return err
	}
	var indented bytes.Buffer
	if err := json.Indent(&indented, data, "", "  "); err != nil {
		return err
	}
	return durable.WriteIn(cx, fileName, append(indented.Bytes(), '\n'), 0o600)
}
