package kernel

import (
	"strings"
	"unicode"
)

// A TokenBudget bounds the text that one plugin gets over a journal's life.
// Each call is judged by what the plugin had spent before it.
type TokenBudget struct {
	// Shrink is the spending above which text results are trimmed.
	Shrink int `json:"shrink,omitempty"`
	// Stop is the spending above which calls are refused.
	Stop int `json:"stop,omitempty"`
	// Keep is the share of a result that is kept in each third of the way from
	// Shrink to Stop.
	Keep [3]float64 `json:"keep,omitzero"`
}

// judge returns the verdict on a plugin's next call, and the share to keep.
func (b *TokenBudget) judge(spent int) (Verdict, float64) {
	switch {
	case b.Stop > 0 && spent > b.Stop:
		return BudgetStop, 0
	case b.Shrink <= 0 || spent <= b.Shrink:
		return BudgetNormal, 1
	case b.Stop <= b.Shrink:
		return BudgetShrink, b.Keep[0]
	}
	return BudgetShrink, b.Keep[(spent-b.Shrink-1)*len(b.Keep)/(b.Stop-b.Shrink)]
}

// EstimateTokens counts one token for each run of letters, digits and
// underscores, and one for every four other visible characters. It needs no
// tokenizer, so it is the same for every model and on every machine.
func EstimateTokens(text string) int {
	words, marks, inWord := 0, 0, false
	for _, r := range text {
		word := 'a' <= r && r <= 'z' || r != ' ' && (r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r))
		if word && !inWord {
			words++
		} else if !word && r != ' ' && !unicode.IsSpace(r) {
			marks++
		}
		inWord = word
	}
	return words + (marks+3)/4
}

// trimMark tells the reader of a trimmed result that it is not whole.
const trimMark = " […]"

// TrimHead keeps the leading share of a text's words, and at least one, with
// their punctuation and spacing. It marks the cut, if it makes one.
func TrimHead(text string, share float64) string {
	words := 0
	for range strings.FieldsSeq(text) {
		words++
	}
	keep := max(1, int(float64(words)*share))
	if keep >= words {
		return text
	}
	end := 0
	for word := range strings.FieldsSeq(text) {
		end += strings.Index(text[end:], word) + len(word)
		if keep--; keep == 0 {
			break
		}
	}
	return text[:end] + trimMark
}
