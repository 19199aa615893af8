package script_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/orbit/orbit/internal/testenv"
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/kernel/channels"
	"github.com/orbit/orbit/kernel/llm/llmtest"
	"github.com/orbit/orbit/kernel/script"
)

type project struct {
	*testing.T
	script.Options
}

func newProject(t *testing.T) *project {
	t.Parallel()
	runtime := script.Runtime{Node: testenv.Need(t, "node"), Launch: channels.Unconfined, Dir: t.TempDir()}
	return &project{t, script.Options{Runtime: runtime, Key: []byte("key")}}
}

func (p *project) put(name, content string) string {
	path := filepath.Join(p.Dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		p.Fatal(err)
	}
	return path
}

func (p *project) get(name string) string {
	data, _ := os.ReadFile(filepath.Join(p.Dir, name))
	return string(data)
}

func (p *project) serve(handler llmtest.Handler) {
	p.Config.LLM.Kind, p.Config.LLM.Model, p.Config.LLM.BaseURL = "openai-compat", "chat", llmtest.New(p, handler).URL
}

func module(body string) string {
	return `export default async function (ctx) {
		const kv = (...args) => ctx.call(ctx.ChannelKind.MEM_KV_STORE, ...args);
		const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
		` + body + `}`
}

func (p *project) record(source string) (script.Result, []*kernel.Record) {
	p.Helper()
	result, err := script.Record(p.Context(), p.put("agent.mjs", source), "trace.jsonl", p.Options)
	if err != nil {
		p.Fatal(err)
	}
	if report := kernel.Audit(strings.NewReader(p.get("trace.jsonl")), p.Key); !report.OK {
		p.Fatal(report.Detail)
	}
	records, _ := kernel.NewReader(strings.NewReader(p.get("trace.jsonl")), kernel.Position{}).Rest()
	return result, records
}

// replay runs in an empty folder, with no configuration.
func (p *project) replay(records []*kernel.Record, via string) (script.Result, error) {
	runtime := p.Runtime
	runtime.Dir = p.TempDir()
	return script.Replay(p.Context(), records, via, runtime)
}

// roundTrip checks that a script ends with want, and again on replay.
func (p *project) roundTrip(source, want string, calls int) []*kernel.Record {
	p.Helper()
	recorded, records := p.record(source)
	replayed, err := p.replay(records, "")
	for _, result := range []script.Result{recorded, replayed} {
		if got := string(result.Value) + result.Failure; err != nil || got != want || result.Calls != calls {
			p.Fatalf("got %s after %d calls (%v), want %s after %d", got, result.Calls, err, want, calls)
		}
	}
	return records
}

func TestScriptsRecordAndReplay(t *testing.T) {
	for name, c := range map[string]struct {
		body, want string
		calls      int
	}{
		"in sequence":      {`await kv("writeEntry", "k", await ctx.llm.chat("é\u2028<")); return (await kv("readEntry", "k")).length`, `10`, 3},
		"nothing returned": {``, `null`, 0},
		"thrown":           {`await kv("readEntry", "k"); throw new RangeError("no")`, `RangeError: no`, 1},
		"refusal caught":   {`return ctx.call(ctx.ChannelKind.FILE_SYSTEM, "listDir").catch((e) => [e.code, /ORBIT_FILE_ROOT/.test(e.message)])`, `["denied",true]`, 1},
		"wrong call": {`return Promise.all([kv("get"), kv("readEntry", 1)].map((call) => call.catch((e) => e.message)))`,
			`["no_method: mem-kv-store has no method \"get\"; it has readEntry, removeEntry, writeEntry","bad_arguments: argument 1 of readEntry has a JSON number in place of a string"]`, 2},
		"not awaited":    {`kv("writeEntry", "k", 1); const v = await kv("readEntry", "k"); kv("removeEntry", "k"); return v`, `1`, 3},
		"never settled":  {`await new Promise(() => {})`, `Error: the script awaits a promise that nothing will settle`, 0},
		"exit":           {`await kv("readEntry", "k"); process.exit(3)`, `the script called process.exit(3)`, 1},
		"timer left":     {`setInterval(() => {}, 1000); return 1`, `1`, 0},
		"no environment": {`return Object.keys(process.env).filter((name) => name[0] != "_")`, `[]`, 0},
		"large value":    {`await kv("writeEntry", "k", "é".repeat(1e5)); return (await kv("readEntry", "k")).length`, `100000`, 2},
		"over the rate": {`const all = await Promise.allSettled(Array.from({length: 1000}, (_, i) => kv("readEntry", "k" + i)));
			return [all[99].status, all[100].reason.code]`, `["fulfilled","rate_limited"]`, 1000},
	} {
		t.Run(name, func(t *testing.T) { newProject(t).roundTrip(module(c.body), c.want, c.calls) })
	}
}

func TestConcurrentCallsReplayInTheOrderThatTheyFinished(t *testing.T) {
	p := newProject(t)
	// The first question is answered only once the second branch has moved on.
	second := make(chan struct{})
	release := sync.OnceFunc(func() { close(second) })
	defer release()
	p.serve(func(r *llmtest.Request) llmtest.Response {
		switch question := strings.TrimSpace(r.Text()); question {
		case "slow":
			<-second
		case "after quick":
			release()
		}
		return llmtest.Say(strings.TrimSpace(r.Text()))
	})
	p.roundTrip(module(`const seen = [];
		await Promise.all(["slow", "quick"].map(async (q) => {
			seen.push(await ctx.llm.chat(q));
			await kv("writeEntry", q, seen.length);
			await ctx.llm.chat("after " + q);
		}));
		return seen`), `["quick","slow"]`, 6)
}

func TestATimerThatWonARaceWinsAgain(t *testing.T) {
	p := newProject(t)
	p.serve(llmtest.Sequence(llmtest.Hang()))
	p.roundTrip(module(`const won = await Promise.race([ctx.llm.chat("q"), sleep(200).then(() => "timer")]);
		await kv("writeEntry", "won", won); return won`), `"timer"`, 2)
}

func TestImportedFilesTravelInTheTrace(t *testing.T) {
	p := newProject(t)
	p.put("lib/a.mjs", "\ufeffimport { b } from '../b.mjs';\r\nexport const a = 'a' + b;")
	p.put("b.mjs", "export const b = 'b'")
	p.put("c.mjs", "export default 'c'")
	p.roundTrip("#!/usr/bin/env node\nimport { a } from './lib/a.mjs'; import { basename } from 'node:path';\n"+
		module(`return basename("/x/" + a) + (await import("./c.mjs")).default`), `"abc"`, 0)
}

func TestPackagesAreFoundBesideTheScript(t *testing.T) {
	p := newProject(t)
	p.put("sub/node_modules/one/package.json", `{"exports": {"import": "./one.mjs"}}`)
	p.put("sub/node_modules/one/one.mjs", "export default 1")
	recorded, err := script.Record(t.Context(), p.put("sub/a.mjs", "import one from 'one';"+module("return one")), "trace.jsonl", p.Options)
	records, _ := kernel.NewReader(strings.NewReader(p.get("trace.jsonl")), kernel.Position{}).Rest()
	if _, replayErr := script.Replay(t.Context(), records, "", p.Runtime); errors.Join(err, replayErr) != nil || string(recorded.Value) != "1" {
		t.Errorf("%+v, %v, %v", recorded, err, replayErr)
	}
}

func TestAnotherScriptDrifts(t *testing.T) {
	p := newProject(t)
	const chat, read = `await ctx.llm.chat("q");`, `await kv("readEntry", "k");`
	_, records := p.record(module(chat + read))
	for body, want := range map[string]string{
		`await ctx.llm.chat("other").catch(() => {})`: `script #0: the arguments of llm-access.chatRound differ`,
		read + chat:        "script #0: recorded llm-access.chatRound",
		chat:               "script #1: the recorded call of mem-kv-store.readEntry was never made",
		chat + read + read: "script #2: called mem-kv-store.readEntry, which was not recorded",
	} {
		_, err := p.replay(records, p.put("other.mjs", module(body)))
		if drift, ok := errors.AsType[*kernel.Drift](err); !ok || drift.Kind != kernel.DriftCall || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", body, err, want)
		}
	}
	if result, err := p.replay(records, p.put("other.mjs", module(chat+read+"return 2"))); err != nil || !result.Changed {
		t.Errorf("the same calls with another ending: %+v, %v", result, err)
	}
	if _, err := p.replay(records[:len(records)-2], ""); err == nil || !strings.Contains(err.Error(), "cut short") {
		t.Errorf("a shortened trace: %v", err)
	}
	records[0].Args = bytes.Replace(records[0].Args, []byte(`"kernel":"`), []byte(`"kernel":"0`), 1)
	if _, err := p.replay(records, ""); err == nil || !strings.Contains(err.Error(), "config drift: kernel") {
		t.Errorf("another kernel: %v", err)
	}
}

func TestAnUnrepeatableEndingDrifts(t *testing.T) {
	p := newProject(t)
	_, records := p.record(module(`return Math.random()`))
	if _, err := p.replay(records, ""); err == nil || !strings.Contains(err.Error(), "random numbers") {
		t.Fatal(err)
	}
}

func TestEveryChannelIsReachedOnceAndGoverned(t *testing.T) {
	p := newProject(t)
	testenv.Need(t, "echo")
	var printed bytes.Buffer
	p.Runtime.Output = &printed
	p.Config.File.Enabled, p.Config.File.RootDir = true, "data"
	p.Config.Shell.Enabled, p.Config.Shell.AllowedCommands = true, []string{"echo"}
	p.Adapters = []kernel.Channel{{Name: "pae-tool", Methods: map[string]kernel.Method{
		"twice": {Run: kernel.Handle(func(_ context.Context, args []struct{ N int }) (int, error) { return 2 * args[0].N, nil })},
	}}}
	source := module(`const { FILE_SYSTEM, SHELL_EXEC, PAE_TOOL } = ctx.ChannelKind;
		console.log("working");
		await ctx.call(FILE_SYSTEM, "appendTextFile", "log", "x");
		return [(await ctx.call(SHELL_EXEC, "execCommand", "echo", ["$HOME"])).stdout,
			await ctx.call(PAE_TOOL, "twice", {n: 21}).catch((e) => e.code)]`)
	records := p.roundTrip(source, `["$HOME\n",42]`, 3)
	if p.get("data/log") != "x" || printed.String() != "working\nworking\n" {
		t.Errorf("the file holds %q, and the output is %q", p.get("data/log"), &printed)
	}
	for _, record := range (kernel.Filter{Stream: "script"}).Select(records) {
		if record.Ends() && record.Decision == nil {
			t.Errorf("no decision in %+v", record)
		}
	}
	if !script.IsTrace(records[:1]) || script.IsTrace([]*kernel.Record{{Type: kernel.Window, Args: []byte(`{"goal":"g"}`)}}) {
		t.Error("a script's trace is not told from another")
	}
	p.Tier = kernel.Strict()
	p.roundTrip(source, `["$HOME\n","denied"]`, 3)
}

func TestNoSecretIsSaved(t *testing.T) {
	p := newProject(t)
	p.serve(llmtest.Sequence(llmtest.Say("model-key-123 hunter2")))
	p.Config.LLM.APIKey = "model-key-123"
	p.Config.LLM.BaseURL = strings.Replace(p.Config.LLM.BaseURL, "//", "//me:url-password@", 1)
	p.Mask = strings.NewReplacer("hunter2", "***").Replace
	p.roundTrip(module(`return [await ctx.llm.chat("q"), "hunter" + 2]`), `["[REDACTED] ***","***"]`, 1)
	for _, secret := range []string{"model-key-123", "hunter2", "url-password"} {
		if strings.Contains(p.get("trace.jsonl")+p.get("trace.jsonl.meta.json"), secret) {
			t.Errorf("%s was saved", secret)
		}
	}
	for source, exposed := range map[string]bool{
		module(`return "hunter" + 2`): false, module(`/* hunter2 */`): true, module(`await kv("readEntry", "hunter" + 2)`): true,
	} {
		if result, err := script.Record(t.Context(), p.put("other.mjs", source), "other.jsonl", p.Options); err != nil || result.Exposed != exposed {
			t.Errorf("%s: %+v, %v", source, result, err)
		}
	}
	var meta struct {
		RecordCount int
		Config      script.Config
	}
	if err := json.Unmarshal([]byte(p.get("trace.jsonl.meta.json")), &meta); err != nil || meta.RecordCount != 1 || meta.Config.LLM.Model != "chat" {
		t.Errorf("meta: %+v, %v", meta, err)
	}
}

func TestAFailedRecordingKeepsTheOldTrace(t *testing.T) {
	for want, source := range map[string]string{
		"at agent.mjs:2":      "export default async () => {\n let x = ;\n}",
		"must export default": "export const x = 1",
		"missing.mjs":         "import './missing.mjs'",
		"before the script":   module(`await kv("readEntry", "k"); process.kill(process.pid, "SIGKILL")`),
		"stopped after 300ms": module(`await sleep(1e6)`),
	} {
		t.Run(want, func(t *testing.T) {
			p := newProject(t)
			if strings.Contains(source, "1e6") {
				p.Timeout = 300 * time.Millisecond
			}
			p.put("trace.jsonl", "old")
			result, err := script.Record(t.Context(), p.put("agent.mjs", source), "trace.jsonl", p.Options)
			partial, _ := filepath.Glob(filepath.Join(p.Dir, "*.partial"))
			if err == nil || !strings.Contains(err.Error(), want) || p.get("trace.jsonl") != "old" || len(partial) != result.Calls {
				t.Fatalf("error %v, trace %q, left %v", err, p.get("trace.jsonl"), partial)
			}
		})
	}
}

func TestTheTraceNeverReplacesItsScript(t *testing.T) {
	p := newProject(t)
	if _, err := script.Record(t.Context(), p.put("a.mjs", module("")), "a.mjs", p.Options); err == nil || p.get("a.mjs") != module("") {
		t.Fatal(err)
	}
}
