// Package console is `orbit serve`: the HTTP API, and the web console that is
// built on it. Both only call the controller and show what it returns.
package console

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/orbit/orbit/controller"
)

// Config says what is served, and to whom.
type Config struct {
	Dirs         []string // the workspaces; the first is the default
	SettingsFile string
	Token        string
	// Hosts are the names by which the server may be reached, besides loopback
	// and its own address.
	Hosts []string
}

// A Workspace is a folder that is served. Requests know it by its name alone.
type Workspace struct {
	Name string `json:"name"`
	Dir  string `json:"dir"`

	controller *controller.Controller
}

// A Server serves the API and the console.
type Server struct {
	config     Config
	workspaces []Workspace
	handler    http.Handler
	// lastRead spares the several requests of one page from each skimming a long journal.
	lastRead atomic.Pointer[controller.Timeline]
}

const shortestToken = 16

// New checks the token, and that each workspace exists.
func New(config Config) (*Server, error) {
	if len(config.Token) < shortestToken {
		return nil, usage("the token is too easy to guess; give one of at least %d characters", shortestToken)
	}
	if strings.ContainsFunc(config.Token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, usage("the token cannot travel in a header; give one of ASCII letters, digits and punctuation")
	}
	if len(config.Dirs) == 0 {
		return nil, usage("there is no workspace to serve; name a folder")
	}
	s := &Server{config: config}
	for _, dir := range config.Dirs {
		c, err := controller.New(controller.Options{Dir: dir, SettingsFile: config.SettingsFile})
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(s.workspaces, func(w Workspace) bool { return w.Dir == c.Dir() }) {
			continue
		}
		name := filepath.Base(c.Dir())
		for n := 2; s.named(name) != nil; n++ {
			name = fmt.Sprintf("%s-%d", filepath.Base(c.Dir()), n)
		}
		s.workspaces = append(s.workspaces, Workspace{name, c.Dir(), c})
	}
	s.handler = s.routes()
	return s, nil
}

// Workspaces lists what is served, the default first.
func (s *Server) Workspaces() []Workspace { return s.workspaces }

func (s *Server) named(name string) *controller.Controller {
	for _, w := range s.workspaces {
		if w.Name == name {
			return w.controller
		}
	}
	return nil
}

func (s *Server) routes() http.Handler {
	api := http.NewServeMux()
	for pattern, serve := range map[string]endpoint{
		"POST /api/controller":              control,
		"GET /api/workspaces":               s.listWorkspaces,
		"GET /api/machine":                  machine,
		"GET /api/system":                   system,
		"POST /api/doctor":                  doctor,
		"GET /api/settings":                 s.readSettings,
		"PUT /api/settings":                 s.writeSettings,
		"GET /api/runs":                     listRuns,
		"POST /api/runs":                    startRun,
		"GET /api/runs/{run}":               showRun,
		"POST /api/runs/{run}/note":         ifCurrent(note),
		"POST /api/runs/{run}/undo":         ifCurrent(undo),
		"GET /api/runs/{run}/changes":       changes,
		"GET /api/runs/{run}/timeline":      traced(timeline),
		"GET /api/runs/{run}/events":        traced(stream),
		"GET /api/runs/{run}/trace":         traced(download),
		"GET /api/runs/{run}/records/{seq}": traced(record),
		"GET /api/runs/{run}/replay":        traced(replay),
		"GET /api/runs/{run}/audit":         traced(audit),
		"GET /api/runs/{run}/diff/{other}":  traced(compare),
	} {
		api.Handle(pattern, s.answer(serve))
	}
	api.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		fail(w, refusal(codeNoEndpoint, "the API has no %s %q; docs/http.md lists what it has", r.Method, r.URL.Path))
	})
	all := http.NewServeMux()
	all.Handle("/api/", s.requireToken(api))
	all.Handle("/", s.pages())
	return s.requireOwnSite(all)
}

// Serve answers requests until ctx ends. Runs have drivers of their own, and go on.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler: s.handler, BaseContext: func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if err := server.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}
