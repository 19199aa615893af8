// Package steptest gives the tools' tests a workspace with a real sandbox.
package steptest

import (
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/internal/sandbox"
)

// A Step implements tools.Workspace for a temporary folder.
type Step struct {
	Root  string
	Scope guards.Scope
	// Env is added to the sandbox's environment.
	Env []string
	// Notice is what the end of a command reports.
	Notice string
	// Running counts the commands that have started and not ended.
	Running atomic.Int32

	cache string
	mu    sync.Mutex
	box   *sandbox.Box
}

// New returns a step that ends with the test.
func New(t testing.TB) *Step {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	step := &Step{Root: root, cache: t.TempDir()}
	t.Cleanup(step.End)
	return step
}

// BeforeWrite applies the scope.
func (s *Step) BeforeWrite(rel string) error { return s.Scope.Check(rel) }

// AfterWrite has nothing to record.
func (s *Step) AfterWrite(string) error { return nil }

// Shell opens a sandbox that shares the host's network, or runs commands
// unconfined on a system that has none.
func (s *Step) Shell() (box *sandbox.Box, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.box == nil {
		level, _ := sandbox.Probe()
		s.box, err = sandbox.Open(sandbox.Policy{
			Workspace: s.Root, CacheDir: s.cache, Network: true, Disabled: level == sandbox.None,
			Env: append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}, s.Env...),
		})
	}
	return s.box, err
}

// CommandStarted counts a command as running.
func (s *Step) CommandStarted() func() string {
	s.Running.Add(1)
	return func() string {
		s.Running.Add(-1)
		return s.Notice
	}
}

// End kills the step's processes. The next call of Shell begins another step.
func (s *Step) End() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.box != nil {
		s.box.Close()
		s.box = nil
	}
}
