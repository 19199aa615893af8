package settings

import (
	"fmt"
	"strings"

	"github.com/orbit/orbit/internal/text"
)

// suggest names the valid word nearest to a wrong one, and lists them all when
// even that one is far off.
func suggest(wrong string, valid []string) string {
	wrong = strings.ToLower(text.Line(wrong, 64))
	nearest, least := "", 0
	for _, word := range valid {
		if d := editDistance(wrong, strings.ToLower(word)); nearest == "" || d < least {
			nearest, least = word, d
		}
	}
	if least <= max(2, len(nearest)/3) {
		return fmt.Sprintf("Did you mean %q?", nearest)
	}
	return fmt.Sprintf("The nearest is %q, out of: %s.", nearest, strings.Join(valid, ", "))
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
