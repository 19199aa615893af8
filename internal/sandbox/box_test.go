//go:build unix

package sandbox

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orbit/orbit/internal/testenv"
)

// site is a workspace with a home and a cache folder beside it.
type site struct {
	testing.TB
	Policy
	root, home string
}

func newSite(t testing.TB) *site { return newSiteIn(t, "/var/tmp") }

func newSiteIn(t testing.TB, parent string) *site {
	t.Helper()
	root, err := os.MkdirTemp(parent, "orbit-test-")
	if err != nil { // as when Orbit runs these tests
		root, err = os.MkdirTemp("", "orbit-test-")
	}
	must(t, err)
	t.Cleanup(func() { must(t, RemoveScratch(root)) })
	root = resolve(root)
	s := &site{TB: t, root: root, home: filepath.Join(root, "home")}
	s.Policy = Policy{
		Workspace: filepath.Join(root, "ws"), CacheDir: filepath.Join(root, "cache"),
		Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.home, "ROOT=" + root, "LC_ALL=C", "GORACE=atexit_sleep_ms=0"},
	}
	must(t, os.Mkdir(s.Workspace, 0o755))
	must(t, os.Mkdir(s.home, 0o755))
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// needLevel gives up the test unless the machine confines at one of the levels.
func needLevel(t testing.TB, levels ...Level) {
	t.Helper()
	got, detail := Probe()
	if slices.Contains(levels, got) {
		return
	}
	if runtime.GOOS != "linux" {
		t.Skip("tests what only Linux confines")
	}
	testenv.Missing(t, "a sandbox of "+string(levels[0])+", but has "+detail)
}

// put writes a file, by its path from the workspace.
func (s *site) put(name, content string) {
	s.Helper()
	path := relativeTo(s.Workspace, name)
	must(s, os.MkdirAll(filepath.Dir(path), 0o755))
	must(s, os.WriteFile(path, []byte(content), 0o644))
}

const absent = "<absent>"

func (s *site) holds(name, want string) {
	s.Helper()
	got := absent
	if data, err := os.ReadFile(relativeTo(s.Workspace, name)); err == nil {
		got = string(data)
	}
	if got != want {
		s.Errorf("%s holds %q, want %q", name, got, want)
	}
}

// host runs a script in the workspace, unconfined.
func (s *site) host(script string) string {
	s.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = s.Workspace, s.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (s *site) commitAll() {
	s.Helper()
	s.put(s.home+"/.gitconfig", "[user]\nname = t\nemail = t@example.com\n[maintenance]\nauto = false\n")
	s.host("git init -q . && git add -A && git commit -q --allow-empty -m start")
}

type testBox struct {
	*Box
	t testing.TB
}

func (s *site) open() testBox {
	s.Helper()
	if !s.Disabled {
		needLevel(s, Namespaces, Landlock, Seatbelt)
	}
	box, err := Open(s.Policy)
	must(s, err)
	s.Cleanup(func() { must(s, box.Close()) })
	return testBox{box, s}
}

func (b testBox) run(script string) (string, int) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	out := NewOutput(1 << 16)
	process, err := b.Start(Command{Argv: []string{"sh", "-ec", script}, Stdout: out})
	must(b.t, err)
	code, err := process.Wait(ctx)
	must(b.t, err)
	return out.String(), code
}

func (b testBox) ok(script string) string {
	b.t.Helper()
	out, code := b.run(script)
	if code != 0 {
		b.t.Fatalf("%s: exit %d\n%s", script, code, out)
	}
	return out
}

func (b testBox) prints(script, want string) {
	b.t.Helper()
	if got := strings.TrimSpace(b.ok(script)); got != want {
		b.t.Errorf("%s printed %q, want %q", script, got, want)
	}
}

func (b testBox) fails(scripts ...string) (lastOutput string) {
	b.t.Helper()
	for _, script := range scripts {
		var code int
		if lastOutput, code = b.run(script); code == 0 {
			b.t.Errorf("%s succeeded: %s", script, lastOutput)
		}
	}
	return lastOutput
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in %q", part, text)
		}
	}
}

func TestOnlyTheWorkspaceIsWritten(t *testing.T) {
	for _, parent := range []string{"/var/tmp", "/tmp"} {
		t.Run(strings.ReplaceAll(parent, "/", "_"), func(t *testing.T) {
			s := newSiteIn(t, parent)
			s.put("../outside/kept", "kept")
			s.host("ln -s ../outside door")
			box := s.open()
			box.ok(`mkdir a b; echo 42 > a/f; mv a/f b/f; ln b/f answer; echo x > "$TMPDIR/t"; echo x > /dev/null; echo x > /dev/stderr`)
			box.prints(`cat "$TMPDIR/t"`, "x")
			box.fails("echo x > door/new", "echo x > door/kept", "rm door/kept", "ln door/kept stolen")
			contains(t, box.Explain(box.fails("echo x > ~/new")), "sandbox.writable")
			s.holds("answer", "42\n")
			s.holds("door/kept", "kept")
			s.holds("door/new", absent)
		})
	}
}
