//go:build unix

package sandbox

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// seatbeltBase forbids writing, the network, and reaching other programs, which
// could act for a command outside the sandbox.
const seatbeltBase = `(version 1)
(allow default)
(deny file-write*)
(allow file-write-data (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (literal "/dev/ptmx") (literal "/dev/dtracehelper") (subpath "/dev/fd") (regex #"^/dev/ttys[0-9]+$"))
(deny signal)
(allow signal (target same-sandbox))
(deny appleevent-send)
(deny lsopen)
(deny job-creation)
(deny network*)
`

const seatbeltLoopback = `(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
`

const seatbeltNetwork = `(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
`

// seatbeltProfile writes a layout in the language of macOS's sandbox-exec.
func seatbeltProfile(l *layout, network bool) string {
	type rule struct{ verdict, path string }
	var byPath []rule
	add := func(verdict string, paths ...string) {
		for _, path := range paths {
			if path != "" {
				byPath = append(byPath, rule{verdict, path})
			}
		}
	}
	add("allow file-read-data", append(slices.Clone(l.readable), l.workspace)...)
	add("allow file-read-data file-write* network-bind network-inbound network-outbound", l.writable...)
	add("deny file-write*", l.readOnly...)
	add("deny file-read-data file-write* network-outbound", l.hidden...)
	add("allow network-outbound", l.sockets...)
	// The last rule that matches wins, so deeper paths go later.
	slices.SortStableFunc(byPath, func(a, b rule) int { return cmp.Compare(len(a.path), len(b.path)) })

	var profile strings.Builder
	profile.WriteString(seatbeltBase)
	if network {
		profile.WriteString(seatbeltNetwork)
	} else {
		profile.WriteString(seatbeltLoopback)
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	for _, r := range byPath {
		fmt.Fprintf(&profile, "(%s (subpath \"%s\"))\n", r.verdict, escape.Replace(r.path))
	}
	return profile.String()
}
