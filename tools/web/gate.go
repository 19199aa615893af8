package web

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A gate is a transport that keeps a model, or a page that steers it, away from
// the user's own machine and network. It judges the address that is about to be
// connected to, so neither a redirect nor a changing DNS answer gets past it.
type gate struct {
	allowed []string
	proxy   func(*http.Request) (*url.URL, error)
	lookup  func(ctx context.Context, network, host string) ([]netip.Addr, error)

	direct, proxied *http.Transport
}

func newGate(allowed []string) *gate {
	const idle = 30 * time.Second
	g := &gate{allowed: allowed, proxy: http.ProxyFromEnvironment, lookup: net.DefaultResolver.LookupNetIP}
	g.direct = &http.Transport{DialContext: g.dial, ForceAttemptHTTP2: true, IdleConnTimeout: idle}
	g.proxied = &http.Transport{Proxy: func(r *http.Request) (*url.URL, error) { return g.proxy(r) }, IdleConnTimeout: idle}
	return g
}

func (g *gate) RoundTrip(request *http.Request) (*http.Response, error) {
	proxy, err := g.proxy(request)
	if err != nil {
		return nil, err
	}
	if proxy == nil {
		return g.direct.RoundTrip(request)
	}
	port := cmp.Or(request.URL.Port(), map[string]string{"http": "80", "https": "443"}[request.URL.Scheme])
	if err := g.checkAhead(request.Context(), request.URL.Hostname(), port); err != nil {
		return nil, err
	}
	return g.proxied.RoundTrip(request)
}

func (g *gate) dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	dialer := net.Dialer{Timeout: requestTimeout, Control: func(_, resolved string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(resolved)
		if err != nil {
			return err
		}
		return g.check(host, port, target.Addr())
	}}
	return dialer.DialContext(ctx, network, address)
}

// checkAhead judges a host that the user's proxy will connect to, by what its
// name means here. Many networks with a proxy resolve no outside name, so a
// name that looks public and does not resolve is left to the proxy.
func (g *gate) checkAhead(ctx context.Context, host, port string) error {
	if address, err := netip.ParseAddr(host); err == nil {
		return g.check(host, port, address)
	}
	if g.allows(host, port) {
		return nil
	}
	addresses, _ := g.lookup(ctx, "ip", host)
	for _, address := range addresses {
		if err := g.check(host, port, address); err != nil {
			return err
		}
	}
	if len(addresses) == 0 && !looksPublic(host) {
		return refusal(host)
	}
	return nil
}

func (g *gate) check(host, port string, address netip.Addr) error {
	address = address.Unmap().WithZone("")
	inRange := func(entry string) bool {
		prefix, err := netip.ParsePrefix(entry)
		return err == nil && prefix.Contains(address)
	}
	if isPublic(address) || g.allows(host, port) || g.allows(address.String(), port) || slices.ContainsFunc(g.allowed, inRange) {
		return nil
	}
	return refusal(host)
}

func (g *gate) allows(host, port string) bool {
	host = strings.TrimSuffix(host, ".")
	return slices.ContainsFunc(g.allowed, func(entry string) bool {
		return strings.EqualFold(strings.Trim(entry, "[]"), host) || strings.EqualFold(entry, net.JoinHostPort(host, port))
	})
}

func refusal(host string) error {
	return fmt.Errorf("%s is a private, loopback or link-local address, which is refused unless the user adds it to web.allowHosts in Orbit's settings", host)
}

// reserved lists the ranges that netip counts as global although they are not
// on the Internet, or are tunnels to any address at all.
var reserved = sync.OnceValue(func() (prefixes []netip.Prefix) {
	for prefix := range strings.FieldsSeq(`0.0.0.0/8 100.64.0.0/10 192.0.0.0/24 198.18.0.0/15 240.0.0.0/4
		::/64 64:ff9b:1::/48 2001::/32 2002::/16 fec0::/10`) {
		prefixes = append(prefixes, netip.MustParsePrefix(prefix))
	}
	return prefixes
})

func isPublic(address netip.Addr) bool {
	// An IPv6-only network reaches all of IPv4 through this range.
	if netip.MustParsePrefix("64:ff9b::/96").Contains(address) {
		return isPublic(netip.AddrFrom4([4]byte(address.AsSlice()[12:])))
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() &&
		!slices.ContainsFunc(reserved(), func(prefix netip.Prefix) bool { return prefix.Contains(address) })
}

// looksPublic is false for a name without a domain, for local domains, and for
// odd spellings of an address such as 0x7f.1.
func looksPublic(host string) bool {
	labels := strings.Split(strings.ToLower(strings.TrimSuffix(host, ".")), ".")
	top := labels[len(labels)-1]
	return len(labels) > 1 && top >= "a" && !slices.Contains([]string{"localhost", "localdomain", "local", "internal", "lan", "home", "corp", "arpa"}, top)
}
