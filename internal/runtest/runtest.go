// Package runtest sets up what a test of a whole run needs: a workspace, a
// private home, and settings that lead to a scripted model.
package runtest

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/orbit/orbit/internal/sandbox"
	"github.com/orbit/orbit/internal/testenv"
	"github.com/orbit/orbit/kernel/llm/llmtest"
)

// A Script answers requests by their kind. What it leaves out goes smoothly: one
// step with the file and shell tools, which passes, and then success.
type Script map[string]llmtest.Handler

// A Site is a workspace whose answer.txt holds 41.
type Site struct {
	Dir      string
	Settings string // the file, which ORBIT_SETTINGS also names
	Model    *llmtest.Server
	t        testing.TB
}

// New points this process's environment at a new site until the test ends. Each
// role's model has the role's name.
func New(t testing.TB, script Script) *Site {
	t.Helper()
	if level, detail := sandbox.Probe(); level == sandbox.None {
		testenv.Missing(t, "a sandbox: "+detail)
	}
	handlers := Script{
		"plan":         Plan(`{"goal": "Do the work", "capabilities": ["filesystem", "shell"]}`),
		"executor":     llmtest.Turns(),
		"step_review":  llmtest.Sequence(llmtest.Call("submit_step_review", `{"decision": "PASS_CURRENT_STEP"}`)),
		"final_review": llmtest.Sequence(llmtest.Call("submit_final_review", `{"decision": "SUCCESS", "summary": "All done."}`)),
	}
	maps.Copy(handlers, script)
	home := t.TempDir()
	t.Cleanup(func() { _ = sandbox.RemoveScratch(home) }) // overlays leave folders that nobody may read
	s := &Site{Dir: t.TempDir(), Settings: filepath.Join(home, "settings.yaml"), Model: llmtest.New(t, llmtest.ByKind(handlers)), t: t}
	for _, name := range []string{"XDG_STATE_HOME", "XDG_CONFIG_HOME", "DSH_HOME", "ORBIT_AUDIT_KEY", "ORBIT_LLM_BASE_URL", "ORBIT_LLM_API_KEY", "ORBIT_LLM_MODEL"} {
		t.Setenv(name, "")
	}
	t.Setenv("HOME", home)
	t.Setenv("ORBIT_SETTINGS", s.Settings)
	s.Configure("")
	s.Write("answer.txt", "41\n")
	return s
}

// Plan scripts a plan whose steps are given as JSON.
func Plan(steps string) llmtest.Handler {
	return llmtest.Sequence(llmtest.Call("submit_plan", `{"summary": "The plan.", "unchecked_reason": "A test.", "steps": [`+steps+`]}`))
}

// Configure rewrites the settings, with one more line under "orbit".
func (s *Site) Configure(line string) {
	const format = "orbit:\n  providers: {test: {baseURL: %q}}\n  commander: test/commander\n  executor: test/executor\n  watchdog: test/watchdog\n  %s\n"
	s.must(os.WriteFile(s.Settings, fmt.Appendf(nil, format, s.Model.URL, line), 0o600))
}

// Write puts a file in the workspace, and returns its path.
func (s *Site) Write(name, content string) string {
	path := filepath.Join(s.Dir, name)
	s.must(os.MkdirAll(filepath.Dir(path), 0o755))
	s.must(os.WriteFile(path, []byte(content), 0o644))
	return path
}

// Read returns a file of the workspace, or "" if there is none.
func (s *Site) Read(name string) string {
	content, _ := os.ReadFile(filepath.Join(s.Dir, name))
	return string(content)
}

func (s *Site) must(err error) {
	if s.t.Helper(); err != nil {
		s.t.Fatal(err)
	}
}
