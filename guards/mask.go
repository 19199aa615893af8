package guards

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Mask stands in for a secret.
const Mask = "[REDACTED]"

// Masker hides secrets in text: the values it has learnt, and those whose
// shape gives them away. It is safe for concurrent use.
type Masker struct {
	learning sync.Mutex
	known    map[string]bool
	index    atomic.Pointer[index] // replaced whole, so that Mask takes no lock
}

// NewMasker returns a Masker that hides the known values, apart from those so
// short or common that hiding them would garble ordinary text.
func NewMasker(known ...string) *Masker {
	m := &Masker{known: map[string]bool{}}
	m.index.Store(newIndex(nil))
	m.learn(known)
	return m
}

func (m *Masker) learn(values []string) {
	m.learning.Lock()
	defer m.learning.Unlock()
	before := len(m.known)
	for _, value := range values {
		// Line by line, since tools number lines and change their endings.
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= minSecretBytes && !isPlaceholder(line) {
				m.known[line] = true
			}
		}
	}
	if len(m.known) > before {
		m.index.Store(newIndex(m.known))
	}
}

// Mask returns s with every secret replaced. Masking the result changes
// nothing, and text with no secret is returned without allocating.
func (m *Masker) Mask(s string) string {
	ix := m.index.Load()
	for {
		// A mask can lay bare the start of a token that was joined to it.
		masked, changed := ix.mask(s)
		if !changed {
			return s
		}
		s = masked
	}
}

// index finds every kind of secret in one pass, by the three bytes that start
// it. A bitmap of their hashes rules out nearly every position.
type index struct {
	starts [1 << 10]uint64
	rules  map[uint32][]rule
}

// rule recognises a secret where its prefix occurs.
type rule struct {
	prefix string
	// locate returns the secret's place in s, given the prefix's, or an empty
	// range. If it is nil, the prefix is the secret.
	locate func(s string, prefixStart, prefixEnd int) (start, end int)
}

func trigram(s string) uint32 { return uint32(s[0])<<16 | uint32(s[1])<<8 | uint32(s[2]) }

func slot(trigram uint32) (word uint32, bit uint64) {
	hash := trigram * 0x9E3779B1 >> 16
	return hash >> 6, 1 << (hash & 63)
}

func newIndex(known map[string]bool) *index {
	ix := &index{rules: map[uint32][]rule{}}
	rules := append(shapes(), cutRules(known)...)
	for value := range known {
		rules = append(rules, rule{prefix: value})
	}
	for _, r := range rules {
		key := trigram(r.prefix)
		word, bit := slot(key)
		ix.starts[word] |= bit
		ix.rules[key] = append(ix.rules[key], r)
	}
	return ix
}

// next returns the first position from i on where a rule may apply, or len(s).
func (ix *index) next(s string, i int) int {
	var window uint32
	for j := i; j < len(s); j++ {
		window = (window<<8 | uint32(s[j])) & 0xFFFFFF
		if word, bit := slot(window); ix.starts[word]&bit != 0 && j >= i+2 {
			return j - 2
		}
	}
	return len(s)
}

type span struct{ start, end int }

// mask makes one pass. It searches only between earlier masks, so that no
// secret can match a part of one.
func (ix *index) mask(s string) (masked string, changed bool) {
	var out strings.Builder
	copied, offset := 0, 0
	for part := range strings.SplitSeq(s, Mask) {
		for _, secret := range ix.find(part) {
			if copied == 0 {
				out.Grow(len(s))
			}
			out.WriteString(s[copied : offset+secret.start])
			out.WriteString(Mask)
			copied = offset + secret.end
		}
		offset += len(part) + len(Mask)
	}
	if copied == 0 {
		return s, false
	}
	out.WriteString(s[copied:])
	return out.String(), true
}

// find returns the secrets in s in order, with those that overlap joined.
func (ix *index) find(s string) []span {
	var found []span
	for i := ix.next(s, 0); i < len(s); i = ix.next(s, i+1) {
		for _, r := range ix.rules[trigram(s[i:])] {
			if !strings.HasPrefix(s[i:], r.prefix) {
				continue
			}
			secret := span{i, i + len(r.prefix)}
			if r.locate != nil {
				if n := len(found); n > 0 && found[n-1].start < i && secret.end <= found[n-1].end {
					continue // reading a long token again from each point in it would be quadratic
				}
				secret.start, secret.end = r.locate(s, secret.start, secret.end)
			}
			if secret.start < secret.end {
				found = addSpan(found, secret)
			}
		}
	}
	return found
}

// addSpan keeps spans sorted and apart. A new one belongs at or near the end.
func addSpan(spans []span, added span) []span {
	to := len(spans)
	for to > 0 && spans[to-1].start > added.end {
		to--
	}
	from := to
	for ; from > 0 && spans[from-1].end >= added.start; from-- {
		added = span{min(added.start, spans[from-1].start), max(added.end, spans[from-1].end)}
	}
	return slices.Replace(spans, from, to, added)
}
