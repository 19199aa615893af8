package mcpserver

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/internal/testenv"
	"github.com/orbit/orbit/kernel/llm/llmtest"
	"github.com/orbit/orbit/state"
)

// The test binary doubles as the server and as its detached driver.
func TestMain(m *testing.M) {
	switch ctx := context.Background(); os.Args[len(os.Args)-1] {
	case controller.DetachedCommand:
		os.Exit(controller.ServeDetached(ctx, os.Stdin, os.Stdout))
	case "serve-mcp":
		c, err := controller.New(controller.Options{Dir: os.Getenv("WORKSPACE")})
		if err != nil {
			panic(err)
		}
		server, err := New(c)
		if err != nil {
			panic(err)
		}
		_ = server.Run(ctx, &mcp.StdioTransport{})
	default:
		m.Run()
	}
}

type client struct {
	*mcp.ClientSession
	t *testing.T
}

func connect(t *testing.T, site *runtest.Site) client {
	t.Setenv("WORKSPACE", site.Dir)
	transport := &mcp.CommandTransport{Command: exec.Command(os.Args[0], "serve-mcp")}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return client{session, t}
}

// call fails the test unless the text holds each of want.
func (c client) call(arguments string, want ...string) (result controller.Result, isError bool) {
	c.t.Helper()
	answer, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: "orbit_controller", Arguments: json.RawMessage(arguments)})
	if err != nil {
		c.t.Fatal(err)
	}
	for _, words := range want {
		if text := answer.Content[0].(*mcp.TextContent).Text; !strings.Contains(text, words) {
			c.t.Fatalf("%s lacks %q:\n%s", arguments, words, text)
		}
	}
	structured, _ := json.Marshal(answer.StructuredContent)
	_ = json.Unmarshal(structured, &result) // a doctor's report has other keys
	return result, answer.IsError
}

const fixIt = `{"action": "run", "goal": "Make it 42", "checks": ["grep -qx 42 answer.txt"]}`

var writes42 = llmtest.Turns(llmtest.Call("write", `{"file_path": "answer.txt", "content": "42\n"}`))

func TestAQuestionIsAnsweredFromTheTextAlone(t *testing.T) {
	site := runtest.New(t, runtest.Script{"executor": writes42, "step_review": llmtest.Sequence(
		llmtest.Call("submit_step_review", `{"decision": "NEEDS_USER", "reason": "Is 42 right?"}`),
		llmtest.Call("submit_step_review", `{"decision": "PASS_CURRENT_STEP"}`),
	)})
	c := connect(t, site)
	if _, isError := c.call(fixIt, "phase=NEEDS_USER", "Is 42 right?", "plan: ", `action "resume" with their reply`); isError {
		t.Error("a pause was reported as a failed call")
	}
	result, _ := c.call(`{"action": "resume", "goal": "It is."}`, "phase=SUCCESS", "check passed: grep", "verified: yes", "answer from test/commander: All done.")
	if !result.Verified || result.Data.Replies[0].Text != "It is." {
		t.Errorf("result = %+v", result)
	}
}

func TestARunOutlivesItsServerAndARepeatedStartJoinsIt(t *testing.T) {
	release := make(chan struct{})
	site := runtest.New(t, runtest.Script{"executor": func(r *llmtest.Request) llmtest.Response {
		<-release
		return writes42(r)
	}})
	start := strings.Replace(fixIt, "{", `{"wait_seconds": 0, `, 1)
	first := connect(t, site)
	started, _ := first.call(start, "status=running", `call action "status"`)
	_ = first.Close()

	second := connect(t, site)
	if again, _ := second.call(start); again.RunID != started.RunID || !again.OK {
		t.Errorf("the second start gave %+v, want run %s", again, started.RunID)
	}
	if _, isError := second.call(`{"action": "run", "goal": "Something else"}`, controller.CodeDriverConflict); !isError {
		t.Error("a refusal was not reported as a failed call")
	}
	close(release)
	second.call(`{"action": "status", "wait_seconds": 60}`, "phase=SUCCESS")
}

func TestStopEndsADetachedDriver(t *testing.T) {
	c := connect(t, runtest.New(t, runtest.Script{"plan": llmtest.Sequence(llmtest.Hang())}))
	c.call(`{"action": "start", "goal": "Wait", "wait_seconds": 0}`, "status=running")
	if result, _ := c.call(`{"action": "stop"}`); result.Phase != state.Stopped || result.DriverAlive {
		t.Errorf("result = %+v", result)
	}
}

func TestBadInputIsExplained(t *testing.T) {
	c := connect(t, runtest.New(t, nil))
	for arguments, want := range map[string]string{
		`{"action": "run"}`: controller.CodeGoalRequired,
		`{"action": "run", "goal": "x", "max_loops": 0}`: controller.CodeLoopBudget,
		`{"action": "status"}`:                           controller.CodeRunNotFound,
		`{"action": "dance"}`:                            "action",
		`{"action": "run", "goal": "x", "check": "ok"}`:  "check",
	} {
		if _, isError := c.call(arguments, want); !isError {
			t.Errorf("%s was accepted", arguments)
		}
	}
	c.call(`{"action": "doctor"}`, "pass role-model-configuration")
}

func TestThePromptPassesTheGoalUnchanged(t *testing.T) {
	c := connect(t, runtest.New(t, nil))
	prompt, err := c.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "agent-orbit", Arguments: map[string]string{"goal": "修复\n<it>"}})
	if err != nil || !strings.HasSuffix(prompt.Messages[0].Content.(*mcp.TextContent).Text, "\n修复\n<it>") {
		t.Errorf("prompt = %+v, %v", prompt, err)
	}
	if _, err := c.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "agent-orbit"}); err == nil {
		t.Error("an empty goal was accepted")
	}
}

func TestTheInspectorDrivesARun(t *testing.T) {
	inspector, _ := filepath.Abs("../../../../node_modules/.bin/mcp-inspector")
	if _, err := os.Stat(inspector); err != nil {
		testenv.Missing(t, "the MCP Inspector: npm install")
	}
	node := testenv.Need(t, "node")
	site := runtest.New(t, runtest.Script{"executor": writes42})
	args := []string{inspector, "--cli", os.Args[0], "serve-mcp", "-e", "WORKSPACE=" + site.Dir, "-e", "ORBIT_SETTINGS=" + site.Settings,
		"--method", "tools/call", "--tool-name", "orbit_controller",
		"--tool-arg", "action=run", "--tool-arg", "goal=Make it 42", "--tool-arg", `checks=["grep -qx 42 answer.txt"]`}
	output, err := exec.CommandContext(t.Context(), node, args...).CombinedOutput()
	if err != nil || !strings.Contains(string(output), `"verified": true`) {
		t.Fatalf("%v\n%s", err, output)
	}
}
