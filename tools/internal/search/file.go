package search

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// SniffSize is how much of a file decides whether it is binary, as in git.
const SniffSize = 8000

var (
	errFolder  = errors.New("is a folder, not a file; list it with glob")
	errSpecial = errors.New("is a pipe, socket or device; only regular files are opened")
)

// OpenRegular opens a regular file for reading, and never blocks on a pipe.
func OpenRegular(root *os.Root, name string) (*os.File, error) {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	switch {
	case err != nil:
	case info.IsDir():
		err = errFolder
	case !info.Mode().IsRegular():
		err = errSpecial
	default:
		return file, nil
	}
	file.Close()
	return nil, err
}

// Text reads r without its byte order mark, and UTF-16 as UTF-8.
func Text(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// IsBinary judges a file by its start.
func IsBinary(start []byte) bool {
	return bytes.IndexByte(start[:min(len(start), SniffSize)], 0) >= 0
}

// Excerpt returns a line as valid UTF-8. Of a longer line it keeps about width
// characters around the byte at focus, and cuts between words where it can,
// since half a secret would no longer be recognised and masked.
func Excerpt(line []byte, focus, width int) string {
	if len(line) <= width || utf8.RuneCount(line) <= width {
		return strings.ToValidUTF8(string(line), "\uFFFD")
	}
	const separators = " \t\"'`,;()[]{}<>"
	start := max(0, focus-width/4)
	if start > 0 {
		start += bytes.IndexAny(line[start:focus], separators) + 1
	}
	for start < focus && !utf8.RuneStart(line[start]) {
		start++
	}
	end := start
	for range width {
		_, size := utf8.DecodeRune(line[end:])
		end += size
	}
	var before, after string
	if start > 0 {
		before = "[line cut] …"
	}
	if end < len(line) {
		after = "… [line cut]"
		if at := bytes.LastIndexAny(line[start:end], separators); at > (end-start)/2 {
			end = start + at + 1
		}
	}
	return before + strings.ToValidUTF8(string(line[start:end]), "\uFFFD") + after
}
