package guards

import (
	"maps"
	"slices"
)

// minFragment is the shortest piece of a known secret that is worth hiding.
const minFragment = 4

// cutRules find what is left of a known secret where a tool has cut its output
// inside a word. They go by the marks that the tools leave there.
func cutRules(known map[string]bool) []rule {
	secrets := slices.Collect(maps.Keys(known))
	before := func(s string, mark, _ int) (int, int) {
		return mark - longest(secrets, mark, func(secret string, n int) bool { return s[mark-n:mark] == secret[:n] }), mark
	}
	after := func(s string, _, mark int) (int, int) {
		return mark, mark + longest(secrets, len(s)-mark, func(secret string, n int) bool { return s[mark:mark+n] == secret[len(secret)-n:] })
	}
	return []rule{
		{"… [line cut]", before}, {"[line cut] …", after},
		{"\n[... ", before}, {" bytes cut ...]\n", after},
		{"\n...[truncated]", before}, {"...[truncated]\n", after},
	}
}

// longest returns the greatest length, up to room, at which a secret fits, or 0.
func longest(secrets []string, room int, fits func(secret string, n int) bool) (best int) {
	for _, secret := range secrets {
		for n := min(len(secret), room); n > best && n >= minFragment; n-- {
			if fits(secret, n) {
				best = n
			}
		}
	}
	return best
}
