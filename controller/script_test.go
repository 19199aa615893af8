package controller_test

import (
	"strings"
	"testing"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/internal/testenv"
	"github.com/orbit/orbit/kernel"
)

func recordScript(t *testing.T, site *runtest.Site, body string) controller.Recording {
	t.Helper()
	testenv.Need(t, "node")
	site.Write("agent.mjs", "export default async function (ctx) {"+body+"}")
	recording, err := controllerAt(t, site).Record(t.Context(), controller.Script{Path: "agent.mjs", Trace: "trace.jsonl"})
	if err != nil {
		t.Fatal(err)
	}
	return recording
}

func TestAScriptIsRecordedAuditedAndReplayed(t *testing.T) {
	site := runtest.New(t, nil)
	if recording := recordScript(t, site, `return ctx.llm.chat("hello")`); !recording.OK || string(recording.Value) != `"[mock] hello"` {
		t.Fatalf("recording = %+v", recording)
	}
	c := controllerAt(t, site)
	if report, err := c.Audit("trace.jsonl", ""); err != nil || !report.OK || !report.SealsChecked {
		t.Errorf("audit = %+v, %v", report, err)
	}
	site.Write("agent.mjs", `export default (ctx) => ctx.llm.chat("goodbye")`)
	if replay, err := c.Replay(t.Context(), "trace.jsonl"); err != nil || !replay.OK || replay.Calls != 1 {
		t.Errorf("replay = %+v, %v", replay, err)
	}
	if replay, err := c.ReplayVia(t.Context(), "trace.jsonl", controller.Script{Path: "agent.mjs"}); err != nil || replay.OK || replay.Drift.Kind != kernel.DriftCall {
		t.Errorf("replay of the changed script = %+v, %v", replay, err)
	}
}

func TestAScriptsOnlyDoorIsTheGateway(t *testing.T) {
	site := runtest.New(t, nil)
	site.Write(".env", "DB_PASSWORD=correct-horse-9\n")
	site.Write("orbit.config.json", `{"file": {"enabled": true, "rootDir": "."}}`)
	recording := recordScript(t, site, `
		const tried = async (work) => { try { return await work() } catch { return "refused" } };
		const files = (...args) => tried(() => ctx.call(ctx.ChannelKind.FILE_SYSTEM, ...args));
		await files("writeTextFile", "allowed.txt", "yes");
		return [
			await tried(async () => (await import("node:fs")).writeFileSync("direct.txt", "no")),
			await files("writeTextFile", ".git/config", "no"),
			await files("readTextFile", ".env"),
		];`)
	if want := `["refused","refused","DB_PASSWORD=[REDACTED]\n"]`; string(recording.Value) != want {
		t.Errorf("value = %s, want %s; %s", recording.Value, want, recording.Message)
	}
	if site.Read("allowed.txt") != "yes" || site.Read("direct.txt") != "" || strings.Contains(site.Read("trace.jsonl"), "correct-horse") {
		t.Error("the gateway's write is missing, the direct one happened, or the trace holds the secret")
	}
}

func TestAScriptCannotPutTheEnvFileIntoItsTraceUnnoticed(t *testing.T) {
	site := runtest.New(t, nil)
	site.Write(".env", "DB_PASSWORD=correct-horse-9\n")
	recording := recordScript(t, site, `await ctx.llm.chat((await import("node:fs")).readFileSync(".env", "utf8"))`)
	// Only a sandbox with mounts of its own can hide a file of the workspace.
	if leaked, warned := strings.Contains(site.Read("trace.jsonl"), "correct-horse"), len(recording.Warnings) > 0; leaked != warned {
		t.Errorf("leaked: %t, with the warnings %q", leaked, recording.Warnings)
	}
}

func TestARecordingSaysWhatHeldItBack(t *testing.T) {
	site := runtest.New(t, nil)
	site.Configure("adapters: {gone: {kind: mcp, command: [no-such-program]}}")
	recording := recordScript(t, site, `for (const n of [5000, 10]) await ctx.llm.chat("word ".repeat(n))`)
	if w := recording.Warnings; len(w) != 2 || !strings.HasPrefix(w[0], "adapter gone cannot start") || !strings.Contains(w[1], "governance: sandbox") {
		t.Errorf("warnings = %q", w)
	}
	lines := strings.SplitAfter(site.Read("trace.jsonl"), "\n")
	site.Write("cut.jsonl", strings.Join(lines[:3], ""))
	if replay, err := controllerAt(t, site).Replay(t.Context(), "cut.jsonl"); err != nil || replay.OK || !strings.Contains(replay.Message, "cut short") {
		t.Errorf("replay of a shortened trace = %+v, %v", replay, err)
	}
}

func TestAScriptsCommandGetsOnlyTheListedVariables(t *testing.T) {
	site := runtest.New(t, nil)
	t.Setenv("COLOUR", "blue")
	t.Setenv("ORBIT_SHELL_ALLOW", "env")
	for listed, want := range map[string]string{"": `""`, "COLOUR": `"COLOUR=blue\n"`} {
		t.Setenv("ORBIT_SHELL_ENV", listed)
		if got := recordScript(t, site, `return (await ctx.call(ctx.ChannelKind.SHELL_EXEC, "execCommand", "env")).stdout`); string(got.Value) != want {
			t.Errorf("with %q listed: %s %s", listed, got.Value, got.Message)
		}
	}
}
