package sandbox

import (
	"bytes"
	"fmt"
	"sync"
	"unicode/utf8"
)

// Output collects what a command prints in bounded memory. It keeps the start
// and, since verdicts come last, twice as much of the end. It is safe for
// concurrent use.
type Output struct {
	mu                   sync.Mutex
	headLimit, tailLimit int
	head                 []byte
	tail                 []byte // up to twice its limit, so that trimming is rare
	total                int64
}

// NewOutput returns an Output that keeps at most limit bytes.
func NewOutput(limit int) *Output {
	limit = max(limit, 0)
	return &Output{headLimit: limit / 3, tailLimit: limit - limit/3}
}

// Write never fails.
func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.total += int64(len(p))
	n := min(len(p), o.headLimit-len(o.head))
	o.head = append(o.head, p[:n]...)
	rest := p[max(n, len(p)-o.tailLimit):]
	if len(rest) == o.tailLimit {
		o.tail = o.tail[:0]
	} else if len(o.tail)+len(rest) > 2*o.tailLimit {
		o.tail = append(o.tail[:0], o.tail[len(o.tail)-o.tailLimit:]...)
	}
	o.tail = append(o.tail, rest...)
	return len(p), nil
}

// Total is the number of bytes written, kept or not.
func (o *Output) Total() int64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.total
}

// String returns what was written. Past the limit, a line in the middle says
// how much was cut.
func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.total <= int64(o.headLimit+o.tailLimit) {
		return string(o.head) + string(o.tail)
	}
	head, tail := wholeStart(o.head), wholeEnd(o.tail[len(o.tail)-o.tailLimit:])
	gap := "\n"
	if len(head) == 0 || head[len(head)-1] == '\n' {
		gap = ""
	}
	return fmt.Sprintf("%s%s[... %d bytes cut ...]\n%s", head, gap, o.total-int64(len(head)+len(tail)), tail)
}

// A cut falls at a line end, or failing that between words, so that it leaves no
// half of a secret for masking to miss. It gives up no more than maxTrim bytes
// for that, since one line may be all there is.
const maxTrim = 4096

func wholeStart(b []byte) []byte {
	from := max(0, len(b)-maxTrim)
	for _, separators := range []string{"\n", " \t\r,"} {
		if i := bytes.LastIndexAny(b[from:], separators); i >= 0 {
			return b[:from+i+1]
		}
	}
	for i := len(b) - 1; i >= max(0, len(b)-utf8.UTFMax); i-- {
		if utf8.RuneStart(b[i]) && !utf8.FullRune(b[i:]) {
			return b[:i]
		}
	}
	return b
}

func wholeEnd(b []byte) []byte {
	window := b[:min(len(bytes.TrimRight(b, "\r\n")), maxTrim)]
	for _, separators := range []string{"\n", " \t\r,"} {
		if i := bytes.IndexAny(window, separators); i >= 0 {
			return b[i+1:]
		}
	}
	for n := 1; n < utf8.UTFMax && len(b) > 0 && !utf8.RuneStart(b[0]); n++ {
		b = b[1:]
	}
	return b
}
