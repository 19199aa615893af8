package test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel/llm/llmtest"
)

func TestAgentOrbitProvesAGoalWithoutTheParentModel(t *testing.T) {
	s := newSite(t, nil)
	s.configure("agent-default-model: {provider: deepseek-official, model: deepseek-v4-flash, reasoningEffort: low}\n" +
		"orbit:\n  commander: {provider: deepseek-official, model: deepseek-v4-pro, reasoningEffort: max}\n  executor: deepseek-official/deepseek-v4-pro")
	s.Write(".env", "ORBIT_BIN=/a/repository/may/not/choose\nORBIT_SETTINGS=/nor/this\n")
	const goal = "把答案改成 42\n\n  and keep <this> \u2028 as it is"
	s.headless(" /agent-orbit "+goal, 0, "SUCCESS, verified", "All done.", "Commander, `deepseek-official/"+pro+"`", "Changed: `answer.txt`")

	if run := s.controller().Status(); !run.Verified || run.Data.Goal != goal || s.Read("answer.txt") != "42\n" {
		t.Errorf("run = %+v", run)
	}
	if asked := s.parentRequests(); len(asked) > 0 {
		t.Errorf("the parent model was asked: %s", asked[0].Text())
	}
	plan, work := s.Model.Asked("plan")[0], s.executorRequests()[1]
	holds(t, string(plan.Body), `"model":"`+pro, `"reasoning_effort":"max"`)
	holds(t, string(work.Body), `"model":"`+flash, `"reasoning_effort":"low"`, `"reasoning_content":"Thinking."`)
	holds(t, plan.Header.Get("Authorization"), key)
	if usage := s.controller().Status().Usage; usage.CacheReadTokens != 60*usage.Calls || usage.InputTokens != 40*usage.Calls {
		t.Errorf("usage = %+v", usage)
	}
	s.replays()
}

func TestTheToolAndTheFence(t *testing.T) {
	s := newSite(t, runtest.Script{"step_review": asksOnce(), "parent": llmtest.Turns(
		llmtest.Call("orbit_controller", `{"action": "run", "goal": "Make it 42", "checks": ["test -s answer.txt"]}`),
		llmtest.Call("write", `{"file_path": "fenced.txt", "content": "x"}`).
			And("bash", `{"command": "touch fenced.txt", "description": "Touch"}`).
			And("create_goal", `{"objective": "Another"}`).
			And("ralph", `{"objective": "Another"}`).
			And("workflow", `{"script": "return 1", "meta": {"name": "other", "description": "Another"}}`).
			And("read", `{"file_path": "answer.txt"}`),
		llmtest.Call("cx_controller", `{"action": "resume", "goal": "It is."}`),
		llmtest.Call("write", `{"file_path": "free.txt", "content": "x"}`).And("orbit_controller", `{"action": "doctor"}`),
		llmtest.Call("create_goal", `{"objective": "Another"}`),
		llmtest.Call("orbit_controller", `{"action": "run", "goal": "Make it 43"}`),
	)})
	s.patch("- id: goal-round-driver\n  disabled: true") // or it would pursue the Goal for hundreds of rounds
	s.headless("用 orbit模式 把答案改成 42", 0, "Done.")

	asked := s.parentRequests()
	holds(t, string(asked[0].Body), "orbit模式\\\" or \\\"cx模式")
	results := asked[len(asked)-1].Results()
	holds(t, results[0], "phase=NEEDS_USER", "Is 42 right?", `next: put the message to the user`)
	for i, name := range []string{"write", "bash", "create_goal", "ralph", "workflow"} {
		holds(t, results[1+i], "ORBIT_MUTATION_DRIVER_CONFLICT: "+name+" is refused")
	}
	holds(t, results[6], "42")
	holds(t, results[7], "phase=SUCCESS", "check passed: test -s answer.txt", "verified: yes", "All done.")
	holds(t, results[9], "pass dsh-services", "pass tested-dsh-version", "pass role-model-configuration")
	holds(t, results[11], "ORBIT_MUTATION_DRIVER_CONFLICT", "active Goal")
	if s.Read("fenced.txt") != "" || s.Read("free.txt") != "x" {
		t.Errorf("fenced.txt = %q, free.txt = %q", s.Read("fenced.txt"), s.Read("free.txt"))
	}
	s.replays()
}

func TestAnyProviderOfDSHAndItsSearchAreBorrowed(t *testing.T) {
	s := newSite(t, runtest.Script{
		"plan": runtest.Plan(`{"goal": "Look it up", "capabilities": ["web"]}`),
		"own":  llmtest.Sequence(llmtest.Say("A title")),
		"executor": llmtest.Sequence(
			llmtest.Error(http.StatusServiceUnavailable, "busy"),
			llmtest.Call("web_search", `{"queries": ["the answer"]}`).And("read_image", `{"file_path": "dot.gif"}`),
			llmtest.Say("It is 42."),
		),
	})
	s.Write("dot.gif", "GIF89a\x01\x00\x01\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;")
	search := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"content": [{"type": "web_search_tool_result", "content": [{"type": "web_search_result", "url": "https://example.com/42", "title": "Forty-two"}]}]}`)
	}))
	defer search.Close()
	s.env = append(s.env, "DEEPSEEK_SEARCH_BASE_URL="+search.URL)
	s.put(".credentials.yaml", "DEEPSEEK_API_KEY: "+key+"\nGATEWAY_KEY: sk-of-the-gateway\n")
	s.configure(fmt.Sprintf("agent-default-model: {provider: gateway, model: own}\n"+
		"llm-pi-ai:\n  providers:\n    gateway: {apiKeyEnv: GATEWAY_KEY, api: openai-completions, baseURL: %q, models: [{id: own, input: [text, image]}]}", s.Model.URL))
	s.headless("/agent-orbit Find the answer", 0, "SUCCESS", "trying again", "`gateway/own`")

	last := s.executorRequests()[2]
	holds(t, last.Header.Get("Authorization"), "sk-of-the-gateway")
	holds(t, last.Results()[0], "Forty-two", "https://example.com/42")
	holds(t, string(last.Body), `"reasoning_content":"Thinking."`, `"url":"data:image/`)
	s.replays()
}

func TestAReadOnlySessionChangesNothing(t *testing.T) {
	s := newSite(t, runtest.Script{
		"plan":     runtest.Plan(`{"goal": "Try", "capabilities": ["shell"]}`),
		"executor": llmtest.Turns(llmtest.Call("bash", `{"command": "echo 42 > answer.txt"}`)),
	})
	s.env = append(s.env, "DSH_PERMISSION_MODE=read-only")
	s.configure("orbit: {sandbox: {writable: [" + s.Dir + "]}}")
	s.headless("/agent-orbit Make it 42", 0, "no check proved it")
	last := s.executorRequests()[1]
	if s.Read("answer.txt") != "41\n" || slices.Contains(last.Tools, "write") || !strings.Contains(last.Results()[0], "answer.txt") {
		t.Errorf("answer.txt = %q, with the tools %v, after: %s", s.Read("answer.txt"), last.Tools, last.Results())
	}
	s.replays()
}

func TestWithoutTheProgramDSHBootsAndSaysHowToGetIt(t *testing.T) {
	s := newSite(t, nil)
	s.env = append(s.env, "ORBIT_BIN="+filepath.Join(s.home, "no-orbit"))
	out := s.headless("/agent-orbit Make it 42", 1)
	if strings.Count(out, "ORBIT_BINARY_MISSING") != 2 { // at boot, and as the answer
		t.Errorf("DSH printed:\n%s", out)
	}
	holds(t, out, "go install", "no-orbit")
}

func TestARunAndTheSettingsOfDshOrbitCarryOver(t *testing.T) {
	s := newSite(t, nil)
	s.Write(".cx/state.json", strings.ReplaceAll(`{
		"schema_version": 3, "run_id": "old", "phase": "EXECUTE", "status": "running", "goal": "Make it 42", "owner_session_id": "long-gone",
		"routes": {"commander": ROUTE, "executor": ROUTE, "watchdog": ROUTE}, "loop": {"used": 0, "max": 5},
		"plan": {"summary": "Write.", "steps": [{"id": "P0", "goal": "Write 42", "capabilities": ["filesystem"], "status": "running"}]},
		"current_step": {"id": "P0", "attempt": 1}
	}`, "ROUTE", `{"provider": "deepseek-official", "model": "`+pro+`"}`))
	s.patch("- id: orbit\n  config: {executorTools: [read, write]}")
	s.headless("/orbit-resume", 1, "move executorTools from the plugin's row")

	s.patch("")
	s.configure(`orbit: {executorTools: [read, write], commander: {provider: "", model: "", reasoningEffort: ""}, moa: {candidates: []}}`)
	s.headless("/orbit-resume", 0, "SUCCESS", "Changed: `answer.txt`")
	if asked := s.executorRequests()[0]; asked.Model != pro || !slices.Equal(asked.Tools, []string{"read", "write"}) {
		t.Errorf("the Executor was %s, with %v", asked.Model, asked.Tools)
	}
	s.replays()
}

// otherPlugin uses Orbit as a service.
const otherPlugin = `export const inject = ["orbit", "cx", "tools"];
export function apply(ctx) {
  ctx.tools.register({
    name: "other", description: "Uses Orbit.", parameters: { type: "object", properties: {} },
    output: { schema: { type: "object" }, render: (_, value) => [{ type: "text", text: JSON.stringify(value) }] },
    async execute(_, { agent, signal }) {
      const { phase } = await ctx.orbit.run({ goal: "Make it 42" }, { agent, signal });
      return { phase, snapshot: await ctx.cx.snapshot({ agent }), doctor: (await ctx.cx.controller({ action: "doctor" })).text };
    },
  });
}`

func TestOtherPluginsHaveTheServiceEvenWithoutTheTool(t *testing.T) {
	s := newSite(t, runtest.Script{"parent": llmtest.Turns(llmtest.Call("other", `{}`))})
	s.put("other.mjs", otherPlugin)
	s.patch(fmt.Sprintf("- insert: [{id: other, name: %q}]\n- {id: attachment-local, disabled: true}", filepath.Join(s.home, "other.mjs")))
	s.configure("orbit: {registerTool: false, executorTools: [read, write]}")
	s.headless("Use the other plugin", 0)

	last := s.parentRequests()[1]
	holds(t, last.Results()[0], `{"phase":"SUCCESS","snapshot":{"runId":`, "warn dsh-attachments: this DSH has no attachments.saveImage")
	if offered := s.executorRequests()[0].Tools; slices.Contains(last.Tools, "orbit_controller") || slices.Contains(offered, "bash") {
		t.Errorf("the parent had %v, and the Executor %v", last.Tools, offered)
	}
	s.replays()
}

func TestMoACandidatesShareTheLink(t *testing.T) {
	proposes := func(answer string) llmtest.Handler {
		return llmtest.Sequence(llmtest.Say("```text file=\"answer.txt\"\n" + answer + "\n```"))
	}
	s := newSite(t, runtest.Script{
		"parent": llmtest.Turns(llmtest.Call("other", `{}`)),
		"plan":   runtest.Plan(`{"goal": "Write 42", "capabilities": ["filesystem"], "execution_mode": "MOA", "checks": ["grep -qx 42 answer.txt"]}`),
		"wrong":  proposes("43"), "right": proposes("42"), "judge": llmtest.Sequence(llmtest.Say("WINNER_CANDIDATE_INDEX: 2")),
		"executor": llmtest.Turns(), "step_review": asksOnce(),
	})
	s.put("other.mjs", otherPlugin)
	s.patch(fmt.Sprintf("- insert: [{id: other, name: %q}]", filepath.Join(s.home, "other.mjs")))
	s.configure("llm-deepseek: {models: [{id: " + flash + "}, {id: wrong}, {id: right}, {id: judge}]}\n" +
		"orbit:\n  moa: {enabled: true, candidateCount: 2, candidates: [deepseek-official/wrong, deepseek-official/right], judge: deepseek-official/judge}")
	s.headless("Use the other plugin", 0)

	holds(t, s.parentRequests()[1].Results()[0], `"executionMode":"MOA"`, `"model":"wrong","ok":true,"files":1`, `"winningCandidate":2`)
	if s.Read("answer.txt") != "42\n" {
		t.Errorf("answer.txt = %q", s.Read("answer.txt"))
	}
	s.replays()
}
