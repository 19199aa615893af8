// Package edit applies a model's changes to the bytes of a file. A model sees
// UTF-8 with LF; the file keeps its own encoding, byte order mark and line
// endings. Errors are written for the model that asked for the change.
package edit

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// MaxSize is the largest file, in bytes, that a replacement may produce.
const MaxSize = 64 << 20

// Replace swaps the literal text before for after, matching across CRLF and LF.
// Unless all is set, before must occur exactly once. Every byte outside the
// matches is kept.
func Replace(content []byte, before, after string, all bool) ([]byte, error) {
	doc, err := open(content)
	if err != nil {
		return nil, err
	}
	before, after = toLF(strings.TrimPrefix(before, bom)), toLF(strings.TrimPrefix(after, bom))
	switch before {
	case "":
		return nil, errors.New("the old text is empty; quote the text to replace, or write the whole file")
	case after:
		return nil, errors.New("the old and the new text are the same, so nothing would change")
	}
	if err := errors.Join(doc.accepts(after), checkElision(before, after)); err != nil {
		return nil, err
	}

	view := toLF(doc.body)
	first := strings.Index(view, before)
	if first < 0 {
		return nil, missError(view, before)
	}
	if !all && strings.Contains(view[first+1:], before) {
		return nil, ambiguityError(view, before)
	}
	if len(view)+strings.Count(view, before)*(len(after)-len(before)) > MaxSize {
		return nil, fmt.Errorf("the result would be larger than %d MiB", MaxSize>>20)
	}

	var out strings.Builder
	rest, usual := doc.body, usualEnding(doc.body)
	for {
		at := strings.Index(view, before)
		if at < 0 {
			return doc.encode(out.String() + rest)
		}
		start := rawLength(rest, at)
		end := start + rawLength(rest[start:], len(before))
		out.WriteString(rest[:start])
		out.WriteString(endLinesLike(rest[start:end], after, usual))
		view, rest = view[at+len(before):], rest[end:]
	}
}

// Rewrite returns the bytes that replace a whole file with text, in the file's
// encoding and with its byte order mark and line endings. Text that spells out
// CRLF keeps its own endings. Text that stands in for much of the file with a
// comment such as "rest unchanged" is refused.
func Rewrite(content []byte, text string) ([]byte, error) {
	doc, err := open(content)
	if err != nil {
		return nil, err
	}
	if doc.marked {
		text = strings.TrimPrefix(text, bom)
	}
	if err := errors.Join(doc.accepts(text), checkElision(doc.body, text)); err != nil {
		return nil, err
	}
	if !strings.Contains(text, crlf) {
		text = endLinesLike(doc.body, text, usualEnding(doc.body))
	}
	return doc.encode(text)
}

func ambiguityError(view, before string) error {
	const shown = 8
	var lines []string
	for from, line := 0, 1; len(lines) < shown; {
		at := strings.Index(view[from:], before)
		if at < 0 {
			break
		}
		lines = append(lines, strconv.Itoa(line+strings.Count(view[from:from+at], "\n")))
		line += strings.Count(view[from:from+at+1], "\n")
		from += at + 1
	}
	return fmt.Errorf("the old text occurs %d times (at lines %s); quote more of the lines around it, or replace all",
		max(len(lines), strings.Count(view, before)), strings.Join(lines, ", "))
}
