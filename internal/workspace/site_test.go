//go:build unix

package workspace

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/internal/checkpoint/treetest"
	"github.com/orbit/orbit/internal/sandbox"
	"github.com/orbit/orbit/kernel"
)

var must = treetest.Must

// A site is a project folder with a run on it, reached through a real gateway.
type site struct {
	testing.TB
	*Workspace
	stream *kernel.Stream
	root   string
}

func testConfig(root, store string) Config {
	level, _ := sandbox.Probe()
	return Config{
		Root: root, Store: store, RunID: "run-1", CheckTimeout: time.Minute,
		Scope:   guards.Scope{TestGlobs: []string{"**/tests/**"}},
		Sandbox: sandbox.Policy{Env: []string{"PATH=" + os.Getenv("PATH")}, Hidden: []string{store}, Disabled: level == sandbox.None},
	}
}

func newSite(t testing.TB, adjust func(*Config), files ...string) *site {
	s := &site{TB: t, root: treetest.Dir(t)}
	treetest.Put(t, s.root, files...)
	config := testConfig(s.root, treetest.Dir(t))
	if adjust != nil {
		adjust(&config)
	}
	s.open(config)
	return s
}

func (s *site) open(config Config) {
	w, err := Open(config)
	must(s, err)
	s.Cleanup(func() { must(s, w.Close()) })
	s.Workspace = w
	s.stream = kernel.New(kernel.Config{Journal: kernel.NewJournal(io.Discard), Channels: []kernel.Channel{w.Channel()}}).Stream("test")
}

// pause ends the drive in good order and starts another.
func (s *site) pause() {
	must(s, s.Close())
	s.open(s.config)
}

// crash starts another drive without letting this one record anything more.
func (s *site) crash() {
	s.mu.Lock()
	s.leftovers = nil
	if s.box != nil {
		must(s, s.box.Close())
	}
	must(s, errors.Join(s.ledger.close(), s.store.Close()))
	s.store = nil
	s.mu.Unlock()
	s.open(s.config)
}

func (s *site) start(step string) {
	s.Helper()
	_, err := Begin(s.Context(), s.stream, BeginArgs{Step: step, Changes: true})
	must(s, err)
}

func (s *site) end(step string) Changes {
	s.Helper()
	changes, err := Finish(s.Context(), s.stream, FinishArgs{Step: step})
	must(s, err)
	return changes
}

// commandStarted lets the test's own writes stand for a command's.
func (s *site) commandStarted() (done func() string) {
	s.Helper()
	_, err := s.Shell()
	must(s, err)
	return s.CommandStarted()
}

// sh runs a command as the Executor's shell does.
func (s *site) sh(script string) string {
	s.Helper()
	box, err := s.Shell()
	must(s, err)
	defer s.CommandStarted()()
	var output strings.Builder
	process, err := box.Start(sandbox.Command{Argv: []string{"bash", "-c", script}, Stdout: &output})
	must(s, err)
	_, err = process.Wait(s.Context())
	must(s, err)
	return output.String()
}

// write writes a file as a file tool does.
func (s *site) write(name, content string) {
	s.Helper()
	must(s, s.BeforeWrite(name))
	treetest.Put(s, s.root, name, content)
	must(s, s.AfterWrite(name))
}

// asUser acts more than a tick of the file system's clock away from the run.
func (s *site) asUser(act func()) {
	time.Sleep(25 * time.Millisecond)
	act()
	time.Sleep(25 * time.Millisecond)
}

func (s *site) userPuts(pairs ...string) { s.asUser(func() { treetest.Put(s, s.root, pairs...) }) }

func (s *site) snapshot() map[string]string { return treetest.Read(s, s.root) }

const absent = "<absent>"

// holds checks files, given as name, content, name, content.
func (s *site) holds(pairs ...string) {
	s.Helper()
	for i := 0; i < len(pairs); i += 2 {
		data, err := os.ReadFile(filepath.Join(s.root, pairs[i]))
		if errors.Is(err, os.ErrNotExist) {
			data = []byte(absent)
		}
		if string(data) != pairs[i+1] {
			s.Fatalf("%s holds %q (%v), want %q", pairs[i], data, err, pairs[i+1])
		}
	}
}

func (s *site) undo(step string) Undone {
	s.Helper()
	undone, err := s.Undo(step, false)
	must(s, err)
	return undone
}

func specs(commands ...string) (checks []CheckSpec) {
	for _, command := range commands {
		checks = append(checks, CheckSpec{Command: command})
	}
	return checks
}

func same(t testing.TB, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func contains(t testing.TB, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if unwanted, negated := strings.CutPrefix(part, "!"); strings.Contains(got, unwanted) == negated {
			t.Fatalf("want %q of:\n%s", part, got)
		}
	}
}

func fails(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	contains(t, err.Error(), parts...)
}
