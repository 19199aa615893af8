package sandbox

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/orbit/orbit/internal/property"
)

func TestOutputKeepsBothEndsAndCountsTheRest(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		limit := rapid.IntRange(0, 90).Draw(t, "limit")
		chunks := rapid.SliceOf(rapid.StringOfN(rapid.SampledFrom([]rune("ab é世\n")), 0, 80, -1)).Draw(t, "chunks")
		out, all := NewOutput(limit), strings.Join(chunks, "")
		for _, chunk := range chunks {
			fmt.Fprint(out, chunk)
		}
		got := out.String()
		if len(all) <= limit {
			if got != all {
				t.Fatalf("got %q, want all of %q", got, all)
			}
			return
		}
		var cut int
		head, rest, _ := strings.Cut(got, "[... ")
		note, tail, _ := strings.Cut(rest, "\n")
		if _, err := fmt.Sscanf(note, "%d bytes cut ...]", &cut); err != nil {
			t.Fatalf("no note in %q", got)
		}
		kept := all[:len(all)-cut-len(tail)]
		if head != kept && head != kept+"\n" || !strings.HasSuffix(all, tail) || len(all)-cut > limit || !utf8.ValidString(got) {
			t.Fatalf("got %q of %q", got, all)
		}
	})
}

func TestOutputCutsAtLineEndsThenBetweenWords(t *testing.T) {
	for written, want := range map[string]string{
		"one two\nthree four\nfive six\nseven eight\nFAIL\n": "one two\n[... 20 bytes cut ...]\nseven eight\nFAIL\n",
		"one secret-token and another-secret-token FAIL\n":   "one \n[... 38 bytes cut ...]\nFAIL\n",
		strings.Repeat("x", 40):                              "xxxxxxxxxx\n[... 10 bytes cut ...]\nxxxxxxxxxxxxxxxxxxxx",
	} {
		out := NewOutput(30)
		if fmt.Fprint(out, written); out.String() != want {
			t.Errorf("got %q, want %q", out, want)
		}
	}
}

func TestOutputOfAFloodStaysSmall(t *testing.T) {
	out, chunk := NewOutput(60_000), []byte(strings.Repeat("y\n", 10_000))
	for range 200_000_000 / len(chunk) {
		_, _ = out.Write(chunk)
	}
	if held := cap(out.head) + cap(out.tail); held > 180_000 || out.Total() != 200_000_000 || len(out.String()) > 60_100 {
		t.Errorf("%d bytes held, %d written, %d shown", held, out.Total(), len(out.String()))
	}
}
