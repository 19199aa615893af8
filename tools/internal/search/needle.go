package search

import (
	"bytes"
	"strings"
)

// commonBytes are those of source code, roughly from the most frequent down.
const commonBytes = " e\ttrnaoisl\n0cdu,p.f()m/1xg=h\"_bv2:yASTRE{}wCIk"

// A needle is a text that is looked for by its rarest byte, as a search skips
// fastest where its first byte is seldom met.
type needle struct {
	text   []byte
	rarest int
}

func newNeedle(text []byte) needle {
	n, best := needle{text: text}, -1
	for i, b := range text {
		rank := strings.IndexByte(commonBytes, b)
		if rank < 0 {
			return needle{text, i}
		} else if rank > best {
			n.rarest, best = i, rank
		}
	}
	return n
}

// index is [bytes.Index].
func (n needle) index(haystack []byte) int {
	for at, misses := 0, 0; at+len(n.text) <= len(haystack); at, misses = at+1, misses+1 {
		if misses > 8+at/32 { // the byte is not rare here
			if found := bytes.Index(haystack[at:], n.text); found >= 0 {
				return at + found
			}
			break
		}
		skipped := bytes.IndexByte(haystack[at+n.rarest:], n.text[n.rarest])
		if skipped < 0 {
			break
		}
		if at += skipped; bytes.HasPrefix(haystack[at:], n.text) {
			return at
		}
	}
	return -1
}
