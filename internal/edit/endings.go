package edit

import "strings"

const crlf = "\r\n"

func toLF(s string) string { return strings.ReplaceAll(s, crlf, "\n") }

// rawLength is how many bytes of raw make up the first n bytes of toLF(raw).
func rawLength(raw string, n int) int {
	at := 0
	for ; n > 0; n-- {
		if strings.HasPrefix(raw[at:], crlf) {
			at++
		}
		at++
	}
	return at
}

// usualEnding is the ending that most lines of s have.
func usualEnding(s string) string {
	if 2*strings.Count(s, crlf) > strings.Count(s, "\n") {
		return crlf
	}
	return "\n"
}

// endLinesLike gives text, whose lines end in LF, the endings of the original
// that it replaces. A line found in both keeps its ending, so that a file with
// mixed endings shows no difference where nothing changed.
func endLinesLike(original, text, fallback string) string {
	lines, withCR := strings.Count(original, "\n"), strings.Count(original, crlf)
	if lines > 0 {
		fallback = usualEnding(original)
	}
	if withCR == 0 || withCR == lines {
		return strings.ReplaceAll(text, "\n", fallback)
	}
	endings := map[string][]string{}
	for line := range strings.Lines(original) {
		if words, ended := strings.CutSuffix(line, "\n"); ended {
			words = strings.TrimSuffix(words, "\r")
			endings[words] = append(endings[words], line[len(words):])
		}
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		words, ended := strings.CutSuffix(line, "\n")
		out.WriteString(words)
		if known := endings[words]; ended && len(known) > 0 {
			out.WriteString(known[0])
			endings[words] = known[1:]
		} else if ended {
			out.WriteString(fallback)
		}
	}
	return out.String()
}
