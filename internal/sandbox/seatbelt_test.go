//go:build unix

package sandbox

import (
	"strings"
	"testing"
)

// These tests read the profile. Only on macOS do the others also run it.

func TestSeatbeltPutsExceptionsAfterTheirRules(t *testing.T) {
	s := newSite(t)
	s.commitAll()
	s.put(".cx/state.json", "{}")
	s.put(s.home+"/.ssh/key", "secret")
	s.AllowGit = true
	l, err := newLayout(s.Policy, s.Env)
	must(t, err)
	profile := strings.ReplaceAll(seatbeltProfile(l, false), s.root, "")
	const writable = "(allow file-read-data file-write* network-bind network-inbound network-outbound "
	for _, order := range [][]string{
		{"(deny file-write*)", writable + `(subpath "/ws"))`, `(deny file-write* (subpath "/ws/.cx"))`},
		{writable + `(subpath "/ws/.git"))`, `(deny file-write* (subpath "/ws/.git/hooks"))`, `(deny file-write* (subpath "/ws/.git/config"))`},
		{"(allow default)", `(deny file-read-data file-write* network-outbound (subpath "/home/.ssh"))`},
		{"(deny network*)", `(remote ip "localhost:*")`},
	} {
		rest := profile
		for _, rule := range order {
			var found bool
			if _, rest, found = strings.Cut(rest, rule); !found {
				t.Fatalf("%s is missing or too early in\n%s", rule, profile)
			}
		}
	}
	if strings.Contains(profile, `"*:*"`) {
		t.Errorf("the network is open in\n%s", profile)
	}
	contains(t, seatbeltProfile(l, true), `(remote ip "*:*")`, "mDNSResponder")
}

func TestSeatbeltQuotesPaths(t *testing.T) {
	profile := seatbeltProfile(&layout{writable: []string{`/a\")) (allow default) ;é`}}, false)
	contains(t, profile, `(subpath "/a\\\")) (allow default) ;é"))`)
}
