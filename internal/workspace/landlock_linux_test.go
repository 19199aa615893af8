package workspace

import (
	"os"
	"strings"
	"testing"

	"github.com/orbit/orbit/internal/checkpoint/treetest"
	"github.com/orbit/orbit/internal/sandbox"
	"github.com/orbit/orbit/internal/testenv"
)

// TestWithNamespacesDenied runs again in a user namespace that may have no others.
func TestWithNamespacesDenied(t *testing.T) {
	const marker = "ORBIT_TEST_NO_NAMESPACES"
	if os.Getenv(marker) == "" {
		if level, detail := sandbox.Probe(); level != sandbox.Namespaces {
			testenv.Missing(t, "user namespaces: "+detail)
		}
		testenv.RerunAs(t, 0, "^(TestWithNamespacesDenied|TestTrialsAreParallelAndPrivate)$", marker+"=1")
		return
	}
	must(t, os.WriteFile("/proc/sys/user/max_user_namespaces", []byte("0"), 0))
	s := newSite(t, func(c *Config) { c.Sandbox.Disabled = false }, "lib/.git/HEAD", "ref: refs/heads/main\n", "lib/.git/config", "mine\n")
	begun, err := Begin(t.Context(), s.stream, BeginArgs{Step: "P0", Changes: true})
	must(t, err)
	if level, _ := sandbox.Probe(); level == sandbox.None {
		contains(t, strings.Join(begun.Warnings, ""), "--no-sandbox")
		_, err := Check(t.Context(), s.stream, CheckArgs{Checks: specs("true")})
		fails(t, err, "--no-sandbox")
		return
	}
	contains(t, strings.Join(begun.Warnings, ""), "Landlock", "weaker")
	done := s.commandStarted()
	treetest.Put(t, s.root, "lib/.git/config", "a command's\n")
	contains(t, done(), "lib/.git/config", "undone")
	contains(t, s.checks("echo x > lib/.git/config").Results[0].Output, "undone")
	s.holds("lib/.git/config", "mine\n")
}
