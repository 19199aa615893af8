// Package test runs the plugin in a real DSH, with the real orbit program and a
// scripted model. ORBIT_TEST_DSH names the folder that .ci/install-dsh filled.
package test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/internal/testenv"
	"github.com/orbit/orbit/kernel/llm/llmtest"
)

// patience bounds every wait, and is sized for a machine under heavy load.
const patience = 4 * time.Minute

const (
	flash = "deepseek-v4-flash" // DSH's default model
	pro   = "deepseek-v4-pro"
	key   = "sk-known-only-to-dsh"
)

var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "orbit-dsh-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

// built holds the orbit program, and a DSH home in which both profiles have the plugin.
var built = sync.OnceValue(func() error {
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", filepath.Join(scratch, "bin", "orbit"), "../../cmd/orbit").CombinedOutput(); err != nil {
		return fmt.Errorf("build orbit: %w\n%s", err, out)
	}
	// Reading the plugin here also tells the test cache what the tests depend on.
	plugin := filepath.Join(scratch, "plugin")
	if err := os.CopyFS(plugin, os.DirFS("..")); err != nil {
		return err
	}
	for _, profile := range []string{"headless", "web"} {
		add := exec.Command(filepath.Join(dshBin(), "dsh"), "plugin", "--profile", profile, "add", "file:"+plugin)
		add.Env = append(os.Environ(), "PATH="+searchPath(), "HOME="+scratch, "DSH_HOME="+filepath.Join(scratch, "home"), "npm_config_update_notifier=false")
		if out, err := add.CombinedOutput(); err != nil {
			return fmt.Errorf("dsh plugin add: %w\n%s", err, out)
		}
	}
	return nil
})

func dshBin() string { return filepath.Join(os.Getenv("ORBIT_TEST_DSH"), "node_modules", ".bin") }

func searchPath() string {
	return strings.Join([]string{filepath.Join(scratch, "bin"), dshBin(), os.Getenv("PATH")}, string(os.PathListSeparator))
}

// A site is a workspace with a DSH home of its own. Only DSH knows the model's address.
type site struct {
	*runtest.Site
	t    testing.TB
	home string
	env  []string
}

var (
	plans42  = runtest.Plan(`{"goal": "Write 42", "capabilities": ["filesystem", "shell"], "checks": ["grep -qx 42 answer.txt"]}`)
	writes42 = llmtest.Turns(llmtest.Call("write", `{"file_path": "answer.txt", "content": "42\n"}`))
)

func asksOnce() llmtest.Handler {
	return llmtest.Sequence(
		llmtest.Call("submit_step_review", `{"decision": "NEEDS_USER", "reason": "Is 42 right?"}`),
		llmtest.Call("submit_step_review", `{"decision": "PASS_CURRENT_STEP"}`),
	)
}

// newSite takes a script that may also have a "parent", which is DSH's own agent.
func newSite(t testing.TB, script runtest.Script) *site {
	t.Helper()
	if !filepath.IsAbs(os.Getenv("ORBIT_TEST_DSH")) {
		testenv.Missing(t, "DSH: run .ci/install-dsh FOLDER, and give its absolute path in ORBIT_TEST_DSH")
	}
	if err := built(); err != nil {
		t.Fatal(err)
	}
	title := llmtest.Sequence(llmtest.Say("Make the answer 42"))
	handlers := runtest.Script{"plan": plans42, "executor": writes42, "parent": llmtest.Turns(), flash: title, pro: title}
	maps.Copy(handlers, script)
	executor := handlers["executor"]
	handlers["executor"] = func(r *llmtest.Request) llmtest.Response {
		if isParent(r) {
			return handlers["parent"](r)
		}
		return executor(r)
	}
	s := &site{Site: runtest.New(t, handlers), t: t, home: t.TempDir()}
	t.Setenv("ORBIT_SETTINGS", "")
	s.must(os.CopyFS(s.home, os.DirFS(filepath.Join(scratch, "home"))))
	s.put(".credentials.yaml", "DEEPSEEK_API_KEY: "+key+"\n")
	s.configure("")
	s.env = []string{
		"PATH=" + searchPath(), "HOME=" + os.Getenv("HOME"), "DSH_HOME=" + s.home, "DSH_TELEMETRY_DISABLED=1",
		"DEEPSEEK_SEARCH_BASE_URL=" + s.Model.URL, "NODE_COMPILE_CACHE=" + filepath.Join(scratch, "compiled"),
	}
	s.patch("")
	return s
}

func isParent(r *llmtest.Request) bool { return slices.Contains(r.Tools, "todo_write") }

// parentRequests leaves out the one for the session's title, which has no tools.
func (s *site) parentRequests() []*llmtest.Request {
	return slices.DeleteFunc(s.Model.Requests(), func(r *llmtest.Request) bool { return !isParent(r) })
}

func (s *site) executorRequests() []*llmtest.Request {
	return slices.DeleteFunc(s.Model.Asked("executor"), isParent)
}

func (s *site) put(name, content string) {
	s.must(os.WriteFile(filepath.Join(s.home, name), []byte(content), 0o600))
}

func (s *site) configure(yaml string) {
	s.put("settings.yaml", "ui-onboarding: {welcomeNoticeVersion: 2026-08-13.1}\n"+yaml+"\n")
}

// patch adds rows to both profiles. Orbit reads no patch file, so it cannot reach the model by itself.
func (s *site) patch(rows string) {
	for _, profile := range []string{"headless", "web"} {
		s.put(filepath.Join("profiles", profile, "cordis.patch.yml"), fmt.Sprintf("- id: llm-deepseek\n  config: {baseURL: %q}\n%s\n", s.Model.URL, rows))
	}
}

func (s *site) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 2*patience)
	s.t.Cleanup(cancel)
	command := exec.CommandContext(ctx, filepath.Join(dshBin(), "dsh"), args...)
	command.Dir, command.Env, command.WaitDelay = s.Dir, s.env, time.Second
	return command
}

// headless sends one message to a new DSH, and expects its exit code and each of want in its output.
func (s *site) headless(message string, exitCode int, want ...string) string {
	s.t.Helper()
	command := s.command("--profile", "headless", message)
	out, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != exitCode {
		s.t.Fatalf("%q: %v, want exit code %d\n%s", message, err, exitCode, out)
	}
	holds(s.t, string(out), want...)
	return string(out)
}

func (s *site) controller() *controller.Controller {
	c, err := controller.New(controller.Options{Dir: s.Dir})
	s.must(err)
	return c
}

// replays checks that the latest run needs neither DSH nor a model.
func (s *site) replays() {
	s.t.Helper()
	if replay, err := s.controller().Replay(context.Background(), ""); err != nil || !replay.OK {
		s.t.Errorf("replay = %+v, %v", replay, err)
	}
}

func (s *site) until(what string, done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (s *site) must(err error) {
	if s.t.Helper(); err != nil {
		s.t.Fatal(err)
	}
}

func holds(t testing.TB, text string, want ...string) {
	t.Helper()
	for _, words := range want {
		if !strings.Contains(text, words) {
			t.Fatalf("%q is not in:\n%s", words, text)
		}
	}
}
