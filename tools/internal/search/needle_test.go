package search

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"

	"github.com/orbit/orbit/internal/property"
)

func TestANeedleIsFoundWhereTheStandardSearchFindsIt(t *testing.T) {
	letters := rapid.SampledFrom([]byte("e fZ"))
	property.Check(t, func(t *rapid.T) {
		text, haystack := rapid.SliceOfN(letters, 1, 5).Draw(t, "text"), rapid.SliceOfN(letters, 0, 40).Draw(t, "haystack")
		haystack = append(bytes.Repeat(haystack, rapid.IntRange(1, 8).Draw(t, "times")), text[:rapid.IntRange(0, len(text)).Draw(t, "tail")]...)
		if got, want := newNeedle(text).index(haystack), bytes.Index(haystack, text); got != want {
			t.Fatalf("found at %d, want %d", got, want)
		}
	})
}
