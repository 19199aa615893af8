// Package testenv lets a test ask for more than Go and git.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Need returns the path of a program, or gives up the test as Missing does.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		Missing(t, program+" on PATH")
	}
	return path
}

// Missing skips the test, naming what it needs. CI skips nothing, so there it
// fails the test.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("needs %s", what)
	}
	t.Skipf("needs %s", what)
}
