// Package text decodes, shortens and defuses text from users and models.
package text

import (
	"strings"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const cutMark = "...[truncated]"

// Decode turns a saved file into text, honouring a byte order mark.
func Decode(data []byte) string {
	// The decoders substitute U+FFFD for bad input, so they do not fail.
	decoded, _, _ := transform.Bytes(encoding.BOMOverride(encoding.UTF8.NewDecoder()), data)
	return string(decoded)
}

// Head keeps the start of s within limit bytes, and marks a cut.
func Head(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	end := max(0, limit-len(cutMark)-1)
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + "\n" + cutMark
}

// Tail keeps the end of s within limit bytes, and marks a cut.
func Tail(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	start := len(s) - max(0, limit-len(cutMark)-1)
	for start < len(s) && !utf8.RuneStart(s[start]) {
		start++
	}
	return cutMark + "\n" + s[start:]
}

// Line folds s into one line of at most limit characters.
func Line(s string, limit int) string {
	var line []rune
	for word := range strings.FieldsSeq(s) {
		if len(line) > 0 {
			line = append(line, ' ')
		}
		for _, r := range word {
			if line = append(line, r); len(line) > limit {
				return string(line[:max(0, limit-1)]) + "…"
			}
		}
	}
	return string(line)
}

// Safe shows control characters, other than newline and tab, as visible ones,
// so that s cannot drive a terminal or reorder what is printed around it.
func Safe(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r < ' ':
			return '␀' + r
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return utf8.RuneError
		}
		return r
	}, strings.ReplaceAll(s, "\r\n", "\n"))
}
