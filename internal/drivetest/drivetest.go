// Package drivetest drives whole runs for the tests of the packages below the
// controller, and holds each drive to its replay.
package drivetest

import (
	"context"
	"strings"
	"testing"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel/llm/llmtest"
)

// A Site is a [runtest.Site] with its controller.
type Site struct {
	*runtest.Site
	Controller *controller.Controller
	t          testing.TB
}

// New sets up a site whose model follows the script.
func New(t testing.TB, script runtest.Script) *Site {
	t.Helper()
	site := runtest.New(t, script)
	c, err := controller.New(controller.Options{Dir: site.Dir})
	if err != nil {
		t.Fatal(err)
	}
	return &Site{site, c, t}
}

// Drive makes one drive, which must end with the exit code and must replay.
func (s *Site) Drive(ctx context.Context, exit int, request controller.Request) controller.Result {
	s.t.Helper()
	result := s.Controller.Run(ctx, request)
	if result.ExitCode != exit {
		s.t.Fatalf("exit code %d, want %d:\n%s", result.ExitCode, exit, result.Text())
	}
	if replay, err := s.Controller.Replay(s.t.Context(), ""); err != nil || !replay.OK || replay.Phase != result.Phase {
		s.t.Fatalf("the replay of a drive that ended in %s gave %+v, %v", result.Phase, replay, err)
	}
	return result
}

// Run starts a run with the user's checks.
func (s *Site) Run(exit int, checks ...string) controller.Result {
	s.t.Helper()
	return s.Drive(s.t.Context(), exit, controller.Request{Text: "Make the answer 42", Checks: checks})
}

// Resume goes on with the run. The reply may be empty.
func (s *Site) Resume(exit int, reply string) controller.Result {
	s.t.Helper()
	return s.Drive(s.t.Context(), exit, controller.Request{Resume: true, Text: reply})
}

// Asked returns the requests of one kind, of which there must be so many.
func (s *Site) Asked(kind string, times int) []*llmtest.Request {
	s.t.Helper()
	requests := s.Model.Asked(kind)
	if len(requests) != times {
		s.t.Fatalf("%d requests of the kind %s, want %d", len(requests), kind, times)
	}
	return requests
}

// Contains fails the test unless text holds each part. One that starts with "!"
// must be absent.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if bare, absent := strings.CutPrefix(part, "!"); strings.Contains(text, bare) == absent {
			t.Errorf("want %q in:\n%.4000s", part, text)
		}
	}
}
