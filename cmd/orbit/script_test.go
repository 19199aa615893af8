//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"github.com/orbit/orbit/internal/sandbox"
	"github.com/orbit/orbit/internal/testenv"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"orbit": main}) }

// TestScript runs the scenarios in testdata/script, whose README lists the commands.
func TestScript(t *testing.T) { runScenarios(t, "testdata/script") }

func runScenarios(t *testing.T, dir string) {
	t.Helper()
	testenv.Need(t, "bash")
	if level, detail := sandbox.Probe(); level == sandbox.None {
		testenv.Missing(t, "a sandbox: "+detail)
	}
	testscript.Run(t, testscript.Params{
		Dir: dir, Setup: setUpScenario, RequireUniqueNames: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exitsCmd, "json": jsonCmd, "await": awaitCmd, "windows": windowsCmd,
			"model": modelCmd, "asked": askedCmd,
			"start": startCmd, "expect": expectCmd, "type": typeCmd, "signal": signalCmd, "ends": endsCmd,
		},
	})
}

// A scenario is what the commands of one script share.
type scenario struct {
	model     *scriptedModel
	process   *process
	variables []string // the names of those that a started process gets
}

func scenarioOf(ts *testscript.TestScript) *scenario { return ts.Value(scenarioKey{}).(*scenario) }

type scenarioKey struct{}

func setUpScenario(env *testscript.Env) error {
	env.Cd = filepath.Join(env.WorkDir, "project")
	env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
	env.Setenv("TERM", "xterm")
	env.Setenv("GORACE", "atexit_sleep_ms=0")
	s := &scenario{variables: []string{"ORBIT_LLM_BASE_URL", "ORBIT_LLM_MODEL", "NO_COLOR", "DEEPSEEK_API_KEY"}}
	for _, variable := range env.Vars {
		name, _, _ := strings.Cut(variable, "=")
		s.variables = append(s.variables, name)
	}
	env.Values[scenarioKey{}] = s
	env.Defer(func() { replayAll(env) })
	return errors.Join(os.MkdirAll(env.Cd, 0o700), os.MkdirAll(env.Getenv("HOME"), 0o700))
}

// replayAll holds every run that a scenario made to the promise that it replays,
// with no model, settings or workspace.
func replayAll(env *testscript.Env) {
	_ = filepath.WalkDir(env.WorkDir, func(path string, _ fs.DirEntry, _ error) error {
		if filepath.Base(path) != "journal.jsonl" {
			return nil
		}
		replay := exec.Command("orbit", "replay", path)
		replay.Dir, replay.Env = env.Getenv("HOME"), env.Vars
		if out, err := replay.CombinedOutput(); err != nil {
			env.T().Fatal(fmt.Sprintf("%s does not replay: %v\n%s", path, err, out))
		}
		return nil
	})
}

func checkExit(ts *testscript.TestScript, err error, want string) {
	got := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != want {
		ts.Fatalf("exit code %d, want %s", got, want)
	}
}

func exitsCmd(ts *testscript.TestScript, _ bool, args []string) {
	checkExit(ts, ts.Exec(args[1], args[2:]...), args[0])
}

func jsonCmd(ts *testscript.TestScript, _ bool, args []string) {
	var object map[string]any
	if err := json.Unmarshal([]byte(ts.ReadFile("stdout")), &object); err != nil {
		ts.Fatalf("standard output is not exactly one object: %v", err)
	}
	for _, arg := range args {
		path, want, _ := strings.Cut(arg, "=")
		var value any = object
		for key := range strings.SplitSeq(path, ".") {
			list, _ := value.([]any)
			if i, err := strconv.Atoi(key); err == nil && i < len(list) {
				value = list[i]
			} else {
				fields, _ := value.(map[string]any)
				value = fields[key]
			}
		}
		got := fmt.Sprint(value)
		if name, ok := strings.CutPrefix(want, ">"); ok {
			ts.Setenv(name, got)
		} else if !regexp.MustCompile(`(?s)^(` + want + `)$`).MatchString(got) {
			ts.Fatalf("%s is %s, want %s", path, got, want)
		}
	}
}

// eventually is generous, as its limit only keeps a failure from hanging.
func eventually(holds func() bool) bool {
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func awaitCmd(ts *testscript.TestScript, _ bool, args []string) {
	if !eventually(func() bool { _, err := os.Stat(ts.MkAbs(args[0])); return err == nil }) {
		ts.Fatalf("%s never appeared", args[0])
	}
}

func windowsCmd(ts *testscript.TestScript, _ bool, args []string) {
	encodings := map[string]encoding.Encoding{
		"utf-8": unicode.UTF8BOM, "utf-16": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "gbk": simplifiedchinese.GBK,
	}
	saved, err := encodings[args[0]].NewEncoder().String(strings.ReplaceAll(ts.ReadFile(args[1]), "\n", "\r\n"))
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(saved), 0o600))
}
