package search

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
)

const (
	chunkSize = 128 << 10
	// A longer line is searched in pieces of this size.
	longestLine  = 8 << 20
	excerptWidth = 400
)

// A scanner searches one file at a time, in memory that does not grow with it.
type scanner struct {
	pattern         *Pattern
	buffer, lowered []byte
	next            []int // by needle: where it next occurs in the chunk

	matches []Match
	line    int // the number of the chunk's first line
}

func newScanner(pattern *Pattern) *scanner {
	return &scanner{pattern: pattern, buffer: make([]byte, chunkSize), next: make([]int, len(pattern.needles))}
}

// scan returns the first limit matches in a file.
func (s *scanner) scan(ctx context.Context, file io.Reader, limit int) ([]Match, error) {
	s.matches, s.line = nil, 1
	for held, first := 0, true; len(s.matches) < limit && ctx.Err() == nil; first = false {
		n, err := io.ReadFull(file, s.buffer[held:])
		if first && n >= 2 && (s.buffer[0] == 0xEF || s.buffer[0] >= 0xFE) {
			// Decoding costs a copy, so only what may have a byte order mark pays.
			file = Text(io.MultiReader(bytes.NewReader(bytes.Clone(s.buffer[:n])), file))
			n, err = io.ReadFull(file, s.buffer)
		}
		data := s.buffer[:held+n]
		switch {
		case first && IsBinary(data):
			return nil, nil
		case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
			s.search(data, limit)
			return s.matches, nil
		case err != nil:
			return s.matches, err
		}
		end := bytes.LastIndexByte(data, '\n') + 1
		if end == 0 && len(data) < longestLine {
			s.buffer = slices.Grow(s.buffer, len(data))[:2*len(data)]
		} else if end == 0 {
			end = len(data)
		}
		s.search(data[:end], limit)
		s.line += bytes.Count(data[:end], newline)
		held = copy(s.buffer, data[end:])
	}
	return s.matches, ctx.Err()
}

var newline = []byte{'\n'}

func (s *scanner) search(chunk []byte, limit int) {
	haystack := chunk
	if s.pattern.folded && len(s.next) > 0 {
		s.lowered = append(s.lowered[:0], chunk...)
		haystack = s.lowered
		lower(haystack)
	}
	for i := range s.next {
		s.next[i] = -1
	}
	for from, counted, number := 0, 0, s.line; len(s.matches) < limit; {
		at := s.candidate(haystack, from)
		if at >= len(chunk) {
			return
		}
		start := from + bytes.LastIndexByte(chunk[from:at], '\n') + 1
		line, _, _ := bytes.Cut(chunk[start:], newline)
		from = min(len(chunk), start+len(line)+1)
		line = bytes.TrimSuffix(line, []byte{'\r'})
		if !s.pattern.exact.Match(line) {
			continue
		}
		number, counted = number+bytes.Count(chunk[counted:start], newline), start
		if len(s.matches) == 0 || s.matches[len(s.matches)-1].Line != number {
			s.matches = append(s.matches, Match{Line: number, Text: Excerpt(line, s.pattern.exact.FindIndex(line)[0], excerptWidth)})
		}
	}
}

// candidate returns a position in the next line that may match, or the end.
func (s *scanner) candidate(haystack []byte, from int) int {
	if len(s.next) == 0 {
		return from
	}
	for i, needle := range s.pattern.needles {
		if s.next[i] >= from {
			continue
		}
		s.next[i] = len(haystack)
		if at := needle.index(haystack[from:]); at >= 0 {
			s.next[i] = from + at
		}
	}
	return slices.Min(s.next)
}
