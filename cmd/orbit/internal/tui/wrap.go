package tui

import (
	"iter"
	"strings"

	"github.com/clipperhouse/displaywidth"
)

// wrap breaks a line into rows, which keep its indentation. A word that is wider
// than a row is left for the terminal to fold, so that a path can still be copied.
func wrap(line string, width int) []string {
	body := strings.TrimLeft(line, " ")
	margin := line[:min(len(line)-len(body), width/2)]
	var rows []string
	var start, end, used int
	for word := range words(body) {
		if used > 0 && len(margin)+used+widthOf(strings.TrimRight(word, " ")) > width {
			rows = append(rows, margin+strings.TrimRight(body[start:end], " "))
			start, used = end, 0
		}
		end, used = end+len(word), used+widthOf(word)
	}
	return append(rows, margin+strings.TrimRight(body[start:], " "))
}

// words cuts a line wherever a row may end: after spaces, and around a wide
// character unless that would strand Chinese punctuation. It never cuts at a
// hyphen, which would split the flags of a command.
func words(line string) iter.Seq[string] {
	const opening, closing = "（《「『【“‘", "，。、；：！？）》」』】”’,.;:!?)"
	return func(yield func(string) bool) {
		var start, end int
		var last string
		var lastWide bool
		for graphemes := displaywidth.StringGraphemes(line); graphemes.Next(); {
			next, wide := graphemes.Value(), graphemes.Width() > 1
			between := (wide || lastWide) && !strings.Contains(opening, last) && !strings.Contains(closing, next)
			if next != " " && (last == " " || between) {
				if !yield(line[start:end]) {
					return
				}
				start = end
			}
			end, last, lastWide = end+len(next), next, wide
		}
		yield(line[start:])
	}
}
