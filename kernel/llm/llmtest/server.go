// Package llmtest is a scripted OpenAI-compatible server on loopback, for
// tests and demonstrations. It refuses what strict providers refuse, so a
// conversation that passes here is well formed.
package llmtest

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/orbit/orbit/kernel/llm"
)

// A Handler scripts the model. It may be called concurrently.
type Handler func(*Request) Response

// A Server is a running scripted model.
type Server struct {
	// URL is the base URL, ending in /v1.
	URL string

	handler Handler
	server  *http.Server

	mu       sync.Mutex
	requests []*Request
	refusals []string
}

// Start serves handler on a free loopback port until Close.
func Start(handler Handler) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the scripted model: %w", err)
	}
	s := &Server{URL: "http://" + listener.Addr().String() + "/v1", handler: handler}
	s.server = &http.Server{Handler: http.HandlerFunc(s.serve), ReadHeaderTimeout: time.Minute}
	go func() { _ = s.server.Serve(listener) }() // it ends with Close
	return s, nil
}

// TB is the part of testing.TB that New needs.
type TB interface {
	Cleanup(func())
	Errorf(format string, args ...any)
	Fatal(args ...any)
}

// New starts a Server for the length of a test, and fails the test if the
// Server had to refuse a request as malformed.
func New(t TB, handler Handler) *Server {
	s, err := Start(handler)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		s.Close()
		for _, refusal := range s.Refusals() {
			t.Errorf("the scripted model refused a request: %s", refusal)
		}
	})
	return s
}

// Close stops the Server and drops its connections, hanging ones included.
func (s *Server) Close() { _ = s.server.Close() }

// Client returns a new client of the Server, which does not retry.
func (s *Server) Client() *llm.Client { return llm.New(llm.Endpoint{BaseURL: s.URL}) }

// Requests returns every request so far, in order of arrival.
func (s *Server) Requests() []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Asked returns the requests of one Kind.
func (s *Server) Asked(kind string) []*Request {
	return slices.DeleteFunc(s.Requests(), func(r *Request) bool { return r.Kind != kind })
}

// Refusals says why requests were answered with 400 instead of by the Handler.
func (s *Server) Refusals() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.refusals)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, "/chat/completions") {
		http.NotFound(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client is gone
	}
	response := s.answer(body, r.Header)
	if response.Status != 0 {
		maps.Copy(w.Header(), response.Header)
		w.WriteHeader(response.Status)
		_, _ = io.Copy(w, bytes.NewReader(response.Body))
	}
	if response.Hang {
		if response.Status != 0 {
			_ = http.NewResponseController(w).Flush()
		}
		<-r.Context().Done()
	}
}

func (s *Server) answer(body []byte, header http.Header) Response {
	request, err := parseRequest(body, header)
	s.mu.Lock()
	s.requests = append(s.requests, request)
	if err != nil {
		s.refusals = append(s.refusals, err.Error())
	}
	s.mu.Unlock()
	if err != nil {
		return Error(http.StatusBadRequest, err.Error())
	}
	return s.handler(request).render(request)
}
