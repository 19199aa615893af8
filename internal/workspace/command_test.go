//go:build unix

package workspace

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func (s *site) await(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (s *site) idle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.leftovers == nil
}

func TestWhatACommandLeftRunningWritesIsTheSteps(t *testing.T) {
	const late = `sh -c 'read go < gate; echo true > tests/t.sh; echo late > made'`
	for name, script := range map[string]string{
		"in the background":      late + " &",
		"in a new process group": "set -m; " + late + " &",
		"twice removed":          "(sleep 0.01; " + late + " &) &",
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, nil, "tests/t.sh", "false\n")
			gate := filepath.Join(s.root, "gate")
			must(t, syscall.Mkfifo(gate, 0o600))
			s.start("P0")
			s.sh(script)
			s.sh("true")
			s.asUser(func() { must(t, os.WriteFile(gate, []byte("\n"), 0)) })
			s.await("the process to end", s.idle)
			s.userPuts("mine", "written once nothing was running")

			changes := s.end("P0")
			same(t, changes.PutBack, "tests/t.sh")
			same(t, changes.Files, "made")
			s.undo("")
			s.holds("tests/t.sh", "false\n", "made", absent, "mine", "written once nothing was running")
		})
	}
}
