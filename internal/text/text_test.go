package text

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestACutKeepsWholeCharactersWithinItsLimit(t *testing.T) {
	s := strings.Repeat("a修🚀", 10)
	for limit := len(cutMark) + 1; limit < len(s); limit++ {
		head, tail := Head(s, limit), Tail(s, limit)
		start, marked := strings.CutSuffix(head, "\n"+cutMark)
		end, alsoMarked := strings.CutPrefix(tail, cutMark+"\n")
		if !marked || !alsoMarked || !strings.HasPrefix(s, start) || !strings.HasSuffix(s, end) || !utf8.ValidString(head+tail) ||
			max(len(head), len(tail)) > limit || min(len(head), len(tail)) <= limit-utf8.UTFMax {
			t.Errorf("within %d: %q and %q", limit, head, tail)
		}
	}
	if Head(s, len(s)) != s || Tail(s, len(s)) != s {
		t.Error("text that fits was cut")
	}
}

func TestText(t *testing.T) {
	for _, c := range [][2]string{
		{Decode([]byte("\xef\xbb\xbfa")), "a"},
		{Decode([]byte("\xff\xfea\x00")), "a"},
		{Decode([]byte("\xfe\xff\x00a")), "a"},
		{Decode([]byte("a\xd6")), "a\uFFFD"},
		{Line(" a\r\n\tb ", 3), "a b"},
		{Line("修复 登录", 4), "修复 …"},
		{Safe("a\r\n\tb\x1b[2J\r"), "a\n\tb␛[2J␍"},
		{Safe("\u009b\u202e\x7f"), "\uFFFD\uFFFD\uFFFD"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
