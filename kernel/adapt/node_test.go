package adapt

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/orbit/orbit/internal/testenv"
	"github.com/orbit/orbit/kernel"
)

func TestJSModule(t *testing.T) {
	t.Parallel()
	e := with(t, unit(t, "js"))
	if tools := toolsOf(t, e); tools["js__shout"].Writes || !tools["js__count"].Writes || tools["js__shout"].Description != "Shouts a word." {
		t.Errorf("tools = %+v", tools)
	}
	returns(t, e, "js__count", "", "1")
	returns(t, e, "js__shout", "{\n\"word\": \"é\u2028\"}", "É\u2028")
	returns(t, e, "js__noisy", "", "clean")
	fails(t, e, "js__shout", `{"word":7}`, kernel.CodeBadArguments, "word")
	fails(t, e, "js__fail", "", CodeToolFailed, "it went wrong")
	fails(t, e, "js__repeat", `{"times":1700000}`, CodeTooLarge, "8 MiB")
	fails(t, e, "js__repeat", `{"times":5100000}`, CodeTooLarge, "8 MiB")
	long := succeeds(t, e, "js__repeat", `{"times":20000}`)
	if len(long.Text) > maxText || !strings.HasSuffix(long.Text, " word\n...[truncated]") || len(long.Value) != 100_002 {
		t.Errorf("a long result has %d bytes of text and %d of value", len(long.Text), len(long.Value))
	}
	if nothing := succeeds(t, e, "js__forget", ""); nothing.Text != "(no output)" || string(nothing.Value) != "null" {
		t.Errorf("a tool that returns nothing gave %+v", nothing)
	}
	returns(t, e, "js__count", "", "2")
	fails(t, e, "js__die", "", CodeDied, "last words")
	returns(t, e, "js__count", "", "1")
}

func TestAdaptersOfOneCommonJSModuleShareNoState(t *testing.T) {
	testenv.Need(t, "node")
	module := tempFile(t, "a b#.cjs", "\ufefflet n = 0;\r\nmodule.exports = { next: () => ++n };\r\n")
	e := open(t, Config{Dir: filepath.Dir(module), Specs: []Spec{
		{Name: "a", Kind: JS, Module: filepath.Base(module)}, {Name: "b", Kind: JS, Module: module},
	}})
	returns(t, e, "a__next", "", "1")
	returns(t, e, "b__next", "", "1")
}

func TestADefaultExportIsAToolIfItHasAName(t *testing.T) {
	testenv.Need(t, "node")
	e := with(t, Spec{Name: "named", Kind: JS, Module: tempFile(t, "a.mjs", "export default function add({ a, b }) { return a + b }")},
		Spec{Name: "none", Kind: JS, Module: tempFile(t, "b.mjs", "export default () => 1")})
	returns(t, e, "named__add", `{"a":1,"b":2}`, "3")
	fails(t, e, "none__default", "", CodeUnavailable, "export a named function")
}

func TestConcurrentCallsGetTheirOwnReplies(t *testing.T) {
	e := with(t, unit(t, "js"), server(t))
	var calls sync.WaitGroup
	for i := range 40 {
		calls.Go(func() {
			args := fmt.Appendf(nil, `{"word":"%s%d"}`, strings.Repeat("a", 5000*i), i)
			result, err := e.Call(t.Context(), []string{"js__shout", "mcp__shout"}[i%2], args)
			if want := fmt.Sprintf(`"%s%d"`, strings.Repeat("A", 5000*i), i); err != nil || string(result.Value) != want {
				t.Errorf("call %d: %.40s, %v", i, result.Value, err)
			}
		})
	}
	calls.Wait()
}

func TestAChildGetsOnlyWhatItIsGiven(t *testing.T) {
	t.Setenv("NAMED", "passed")
	t.Setenv("UNNAMED", "kept back")
	spec, dir := unit(t, "js"), t.TempDir()
	spec.Command, spec.Env, spec.Config = []string{"chosen-node"}, []string{"NAMED", "SET=here"}, map[string]int{"n": 1}
	e := open(t, Config{Specs: []Spec{spec, unit(t, "other")}, Dir: dir, FindProgram: func(name string) (string, error) {
		return exec.LookPath(strings.TrimPrefix(name, "chosen-"))
	}})
	var seen, neighbour struct {
		Env    map[string]string
		Cwd    string
		Config struct{ N int }
	}
	if json.Unmarshal(succeeds(t, e, "js__surroundings", "").Value, &seen) != nil ||
		json.Unmarshal(succeeds(t, e, "other__surroundings", "").Value, &neighbour) != nil {
		t.Fatal("the result is not JSON")
	}
	dir, _ = filepath.EvalSymlinks(dir)
	if seen.Env["NAMED"] != "passed" || seen.Env["SET"] != "here" || seen.Env["UNNAMED"] != "" || seen.Cwd != dir || seen.Config.N != 1 {
		t.Errorf("the child saw %+v", seen)
	}
	if neighbour.Env["NAMED"] != "" {
		t.Error("another adapter saw the variable")
	}
}

func TestATimeoutKillsOnlyAStuckModule(t *testing.T) {
	t.Parallel()
	spec := unit(t, "js")
	spec.Timeout = time.Second
	e := with(t, spec)
	returns(t, e, "js__count", "", "1")
	fails(t, e, "js__wait", "", kernel.CodeTimeout, "1s")
	returns(t, e, "js__wasAborted", "", "true")
	fails(t, e, "js__spin", "", kernel.CodeTimeout, "1s")
	returns(t, e, "js__count", "", "1")
}

func TestCordisPluginWithoutCordis(t *testing.T) {
	source, err := os.ReadFile(script(t, "plugin.mjs"))
	if err != nil {
		t.Fatal(err)
	}
	e := with(t,
		Spec{Name: "p", Kind: Cordis, Module: tempFile(t, "p.mjs", string(source)), Config: map[string]string{"word": "Hello"}},
		Spec{Name: "needy", Kind: Cordis, Module: tempFile(t, "p.mjs", `export const inject = ["tools", "llm"]; export function apply() {}`)},
		Spec{Name: "plain", Kind: Cordis, Module: script(t, "unit.mjs")},
	)
	if got := succeeds(t, e, "p__greet", `{"who":"you"}`); got.Text != "Hello, you!" || string(got.Value) != `{"greeting":"Hello, you"}` {
		t.Errorf("got %q and %s", got.Text, got.Value)
	}
	fails(t, e, "needy__x", "", CodeUnavailable, "has: llm")
	fails(t, e, "plain__x", "", CodeUnavailable, "not a Cordis plugin")
}

// outlives starts a grandchild through start, calls what that returns, and
// waits for the grandchild's connection to drop.
func outlives(t *testing.T, start func(args string) (end func())) bool {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	end := start(fmt.Sprintf(`{"port":%d}`, listener.Addr().(*net.TCPAddr).Port))
	_ = listener.SetDeadline(time.Now().Add(time.Minute))
	connection, err := listener.Accept()
	end()
	if err != nil {
		t.Fatal(err)
	}
	defer connection.Close()
	_ = connection.SetDeadline(time.Now().Add(30 * time.Second))
	_, err = io.Copy(io.Discard, connection)
	return os.IsTimeout(err)
}

func TestGrandchildrenEndWithTheEngine(t *testing.T) {
	e := with(t, unit(t, "js"))
	if outlives(t, func(args string) func() {
		succeeds(t, e, "js__linger", args)
		return func() { e.Close() }
	}) {
		t.Error("a grandchild outlived Close")
	}
}

func TestGrandchildrenEndWhenTheParentIsKilled(t *testing.T) {
	spec := unit(t, "js")
	if args := os.Getenv("ADAPT_TEST_PARENT"); args != "" {
		succeeds(t, with(t, spec), "js__linger", args)
		time.Sleep(time.Minute)
		return
	}
	if outlives(t, func(args string) func() {
		parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		parent.Env = append(os.Environ(), "ADAPT_TEST_PARENT="+args)
		if err := parent.Start(); err != nil {
			t.Fatal(err)
		}
		return func() {
			_ = parent.Process.Kill()
			_ = parent.Wait()
		}
	}) {
		t.Error("a grandchild outlived its killed grandparent")
	}
}
