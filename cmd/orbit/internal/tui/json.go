package tui

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
)

// JSON encodes a value and ends the line. With no indent, that is its only line.
// It also escapes the control characters that JSON allows but a terminal obeys.
func JSON(value any, indent string) string {
	var encoded, safe strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	_ = encoder.Encode(value) // results and events always encode
	safe.Grow(encoded.Len())
	for _, r := range encoded.String() {
		if r > '~' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}
