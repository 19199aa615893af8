//go:build linux

package rig

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Source returns about size bytes that look, and compress, like code. Its first
// and last lines hold the marks.
func Source(id, size int) (content string, marks []string) {
	words := strings.Fields("ctx err name path value result count buffer reader index limit state entry nil len append next done")
	random := rand.New(rand.NewPCG(uint64(id), 0))
	word := func() string { return words[random.IntN(len(words))] }
	marks = []string{fmt.Sprintf("begins_%d_here", id), fmt.Sprintf("ends_%d_here", id)}
	var out strings.Builder
	for fmt.Fprintln(&out, "//", marks[0]); out.Len() < size; {
		fmt.Fprintf(&out, "\t%s%d := %s.%s(%s, %q)\n", word(), random.IntN(100), word(), word(), word(), word())
	}
	fmt.Fprintln(&out, "//", marks[1])
	return out.String(), marks
}

// Echo returns a command whose output differs in each turn, and can be had only
// by running it.
func Echo(turn int) (command string, marks []string) {
	return fmt.Sprintf("echo turn_$((%d+1))_ran", turn), []string{fmt.Sprintf("turn_%d_ran", turn+1)}
}
