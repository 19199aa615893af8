package tools

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/orbit/orbit/tools/internal/search"
)

const (
	maxReadLines = 2000
	maxLineWidth = 2000
	// maxListing bounds, in bytes, the lines that read, glob and grep return.
	maxListing = 50 << 10
)

type readArgs struct {
	FilePath string `json:"file_path"`
	Offset   int    `json:"offset,omitempty"`
	Limit    int    `json:"limit,omitempty"`
}

func (f *files) read(ctx context.Context, args readArgs) (Result, error) {
	file, err := f.open(args.FilePath)
	if err != nil {
		return Result{}, err
	}
	defer file.Close()
	reader := bufio.NewReaderSize(search.Text(file), 16<<10)
	if start, _ := reader.Peek(search.SniffSize); search.IsBinary(start) {
		return Result{}, fmt.Errorf("%s is a binary file; use read_image for an image, or a shell command", args.FilePath)
	}

	first := max(1, args.Offset)
	last := first + min(cmp.Or(args.Limit, maxReadLines), maxReadLines) - 1
	var out strings.Builder
	var lines int
	var foreign bool
	for {
		line, err := nextLine(ctx, reader)
		if errors.Is(err, io.EOF) {
			if args.Offset > 0 || args.Limit > 0 { // a model that pages would ask for the next page
				out.WriteString("[End of the file.]\n")
			}
			break
		}
		if err != nil {
			return Result{}, pathError(args.FilePath, err)
		}
		if lines++; lines < first {
			continue
		}
		shown := search.Excerpt(line, 0, maxLineWidth)
		if lines > last || out.Len()+len(shown) > maxListing {
			fmt.Fprintf(&out, "[The file goes on; continue with offset=%d.]\n", lines)
			break
		}
		foreign = foreign || strings.ContainsRune(shown, utf8.RuneError) && !utf8.Valid(line)
		fmt.Fprintf(&out, "%d\t%s\n", lines, shown)
	}
	switch {
	case lines == 0:
		return Result{Text: "(the file is empty)"}, nil
	case lines < first:
		return Result{}, fmt.Errorf("offset %d is past the end: %s has %d lines", first, args.FilePath, lines)
	case foreign:
		out.WriteString("[The file is not UTF-8. Bytes shown as \uFFFD are kept by edit, but cannot be quoted.]\n")
	}
	return Result{Text: strings.TrimSuffix(out.String(), "\n")}, nil
}

// nextLine returns as much of a line as fits the reader's buffer, without its
// ending, and skips the rest.
func nextLine(ctx context.Context, reader *bufio.Reader) ([]byte, error) {
	line, more, err := reader.ReadLine()
	if more {
		line = bytes.Clone(line)
	}
	for more && ctx.Err() == nil {
		if _, more, err = reader.ReadLine(); errors.Is(err, io.EOF) {
			return line, nil
		}
	}
	return line, cmp.Or(ctx.Err(), err)
}
