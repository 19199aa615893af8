// Package web gives models the web_fetch and web_search tools.
package web

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"time"

	"github.com/orbit/orbit/tools"
)

const (
	userAgent = "Mozilla/5.0 (compatible; Orbit)"
	// requestTimeout covers a whole call: redirects, the body and its conversion.
	requestTimeout = 30 * time.Second
	maxBody        = 5 << 20
)

// Config says what the web tools may reach.
type Config struct {
	// AllowHosts lists the private, loopback and link-local hosts that may be
	// fetched: names or addresses, with or without a port, and CIDR ranges.
	AllowHosts []string
	// Search is the service behind web_search, which is left out if it is nil.
	Search Searcher
}

// New returns the tools of capability web, for [tools.Set.Add].
func New(config Config) []tools.Tool {
	offer := []tools.Tool{newFetcher(newGate(config.AllowHosts)).tool()}
	if config.Search != nil {
		offer = append(offer, config.Search.tool())
	}
	return offer
}

// cause drops from a network error what differs between identical calls, such
// as the local port, and the address, which may hold a password.
func cause(err error) error {
	if failure, ok := errors.AsType[net.Error](err); ok && failure.Timeout() {
		return errors.New("no complete answer in time")
	}
	if failure, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Errorf("the name %s could not be resolved", failure.Name)
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return cause(failure.Err)
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}
