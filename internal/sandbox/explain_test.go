package sandbox

import (
	"strings"
	"testing"
)

func TestExplain(t *testing.T) {
	confined, online, fallback := &Box{level: Namespaces}, &Box{level: Namespaces, policy: Policy{Network: true}}, &Box{level: Landlock}
	for _, c := range []struct {
		box          *Box
		output, want string
	}{
		{confined, "curl: (6) Could not resolve host: example.test", "sandbox.network"},
		{confined, "npm error code EAI_AGAIN", "web capability"},
		{confined, "mkdir: cannot create directory '/opt/x': Read-only file system", "sandbox.writable"},
		{confined, "rm: cannot remove '.cx': Device or resource busy", ".cx"},
		{online, "git@example.test: Permission denied (publickey).", "--github-allowed"},
		{online, "Cannot connect to the Docker daemon at unix:///var/run/docker.sock", "sockets"},
		{online, "error: remote unpack failed: unable to create temporary object directory", "sandbox.writable"},
		{fallback, "sh: cannot create /tmp/x: Permission denied", "$TMPDIR"},
		{confined, "--- FAIL: TestAnswer", ""},
		{confined, "sh: ./run.sh: Permission denied", ""},
		{confined, "FileNotFoundError: no such file", ""},
		{confined, "ModuleNotFoundError: No module named 'x'", ""},
		{confined, `error: Could not resolve "./missing.js"`, ""},
		{online, "Could not resolve host: example.test", ""},
		{fallback, "connection refused", ""},
		{&Box{level: None}, "Read-only file system", ""},
	} {
		if got := c.box.Explain(c.output); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s at %s: got %q, want %q", c.output, c.box.level, got, c.want)
		}
	}
}
