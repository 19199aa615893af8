package adapt

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

// Kind says what an adapter adapts.
type Kind string

// The kinds of adapter.
const (
	Go      Kind = "go"
	MCP     Kind = "mcp"
	OpenAPI Kind = "openapi"
	JS      Kind = "js"
	Cordis  Kind = "cordis"
)

// Fidelity says how much of the adapted thing's behaviour survives.
type Fidelity string

// The fidelities, from best to worst.
const (
	Full    Fidelity = "full"
	Reduced Fidelity = "reduced"
	Lossy   Fidelity = "lossy"
)

// rank is 0 for an unknown fidelity, and so for no demand at all.
func (f Fidelity) rank() int { return slices.Index([]Fidelity{Lossy, Reduced, Full}, f) + 1 }

// A Spec describes one adapter. Its strings are used as they are: expanding
// variables or ~ is up to the caller.
type Spec struct {
	Name string
	Kind Kind
	// Command starts an MCP server. For JS and Cordis it replaces "node".
	Command []string
	URL     string // of an MCP server that speaks streamable HTTP
	Spec    string // the path or URL of an OpenAPI document
	BaseURL string // replaces the document's server
	Module  string // the path or package name of a JS module or Cordis plugin
	// Env adds to a child's minimal environment: NAME passes a variable on, and
	// NAME=value sets one.
	Env []string
	// Headers go with each HTTP request to the adapter's own origin.
	Headers map[string]string
	// Config reaches a JS module or Cordis plugin as JSON.
	Config any
	// Funcs are the tools of a Go adapter.
	Funcs []Func
	// Fidelity and Note replace those of the kind. Anything below Full needs a note.
	Fidelity Fidelity
	Note     string
	// MinFidelity, if set, refuses an adapter that offers less.
	MinFidelity Fidelity
	// Timeout bounds each call. The default is a minute.
	Timeout time.Duration
}

func (s Spec) timeout() time.Duration { return cmp.Or(s.Timeout, time.Minute) }

func (s Spec) inNode() bool { return s.Kind == JS || s.Kind == Cordis }

// isolation is the adapter's level in the terms of a pact.
func (s Spec) isolation() int {
	if s.Kind == Go {
		return 0
	}
	return 2
}

func (s Spec) fidelity() (Fidelity, string) {
	switch {
	case s.Fidelity != "":
		return s.Fidelity, s.Note
	case s.Kind == MCP:
		return Reduced, "only tools are offered; prompts, resources, progress and audio are dropped"
	case s.Kind == OpenAPI:
		return Reduced, "response headers are dropped; cookies and file uploads are not supported"
	case s.Kind == Cordis:
		return Reduced, "the plugin gets only the tools service, and its events stay inside its process"
	}
	return Full, ""
}

// validate finds the mistakes that show without starting anything.
func (s Spec) validate() error {
	switch {
	case s.Name == "" || len(s.Name) > maxAdapterName || s.Name != functionName(s.Name) ||
		strings.Contains(s.Name, separator) || strings.HasSuffix(s.Name, "_"):
		return fmt.Errorf("a name is 1 to %d letters, digits, - or _, with no __ and no _ at the end", maxAdapterName)
	case !slices.Contains([]Kind{Go, MCP, OpenAPI, JS, Cordis}, s.Kind):
		return fmt.Errorf("unknown kind %q; use mcp, openapi, cordis or js", s.Kind)
	case s.Kind == MCP && (len(s.Command) == 0) == (s.URL == ""):
		return errors.New("an mcp adapter needs either command or url")
	case s.Kind == OpenAPI && s.Spec == "":
		return errors.New("an openapi adapter needs spec, the path or URL of its document")
	case s.inNode() && s.Module == "":
		return fmt.Errorf("a %s adapter needs module, a path or package name", s.Kind)
	case slices.ContainsFunc(s.Funcs, func(f Func) bool { return f.Run == nil }):
		return errors.New("every Func needs Run")
	case s.Timeout < 0:
		return errors.New("the timeout must be positive")
	}
	for _, address := range []string{s.URL, s.BaseURL} {
		if address != "" && origin(address) == "" {
			return fmt.Errorf("%q must be an http:// or https:// URL", address)
		}
	}
	for name, value := range s.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("header %q has a character that HTTP forbids, such as a line break", name)
		}
	}
	return s.validateFidelity()
}

func (s Spec) validateFidelity() error {
	offered, note := s.fidelity()
	for _, named := range []Fidelity{offered, s.MinFidelity} {
		if named != "" && named.rank() == 0 {
			return fmt.Errorf("unknown fidelity %q; use full, reduced or lossy", named)
		}
	}
	if offered != Full && note == "" {
		return fmt.Errorf("%s fidelity needs a note that says what is lost", offered)
	}
	return nil
}

// origin returns the scheme and host of an HTTP URL, or "" for anything else.
func origin(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return ""
	}
	return parsed.Scheme + "://" + strings.ToLower(parsed.Host)
}
