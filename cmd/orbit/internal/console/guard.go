package console

import (
	"crypto/subtle"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// policy lets the page load only its own files, and turns any attempt to parse
// a string as markup into an error.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// requireOwnSite keeps other sites out: by Origin those that call this address,
// and by Host those that point a name of their own at it.
func (s *Server) requireOwnSite(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		switch origin := r.Header.Get("Origin"); {
		case !s.knownHost(r):
			fail(w, refusal(codeForbidden, "this server is not called %q; if it should be, start it with --allow-host", r.Host))
		case origin != "" && !strings.EqualFold(origin, "http://"+r.Host) && !strings.EqualFold(origin, "https://"+r.Host):
			fail(w, refusal(codeForbidden, "pages from %q may not call this server", origin))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// knownHost ignores the port, which a tunnel may change.
func (s *Server) knownHost(r *http.Request) bool {
	name := withoutPort(r.Host)
	ip := net.ParseIP(name)
	own, _ := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	is := func(host string) bool { return strings.EqualFold(withoutPort(host), name) }
	return is("localhost") || ip.IsLoopback() || own != nil && own.IP.Equal(ip) || slices.ContainsFunc(s.config.Hosts, is)
}

func withoutPort(host string) string {
	if net.ParseIP(host) != nil {
		return host
	}
	return (&url.URL{Host: host}).Hostname()
}

// requireToken takes it only from a header. A cookie would also go to every
// other port of this host.
func (s *Server) requireToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") || !s.isToken(token) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			fail(w, refusal(codeUnauthorized, `send "Authorization: Bearer TOKEN", with the token that orbit serve printed`))
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (s *Server) isToken(token string) bool {
	return subtle.ConstantTimeCompare([]byte(token), []byte(s.config.Token)) == 1
}
