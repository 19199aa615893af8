package state

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sample(name string) string { return string(must(os.ReadFile(filepath.Join("testdata", name)))) }

func folder(t *testing.T, content string) *os.Root {
	cx := must(os.OpenRoot(t.TempDir()))
	t.Cleanup(func() { _ = cx.Close() })
	if err := cx.WriteFile(fileName, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return cx
}

func keys(t *testing.T, data []byte) (object map[string]any) {
	if err := json.Unmarshal(data, &object); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestARewriteKeepsWhatDshOrbitWrote(t *testing.T) {
	for _, name := range []string{"schema2.json", "schema3.json"} {
		cx := folder(t, sample(name))
		s := must(Read(cx))
		s.Advance()
		if err := Write(cx, s); err != nil {
			t.Fatal(err)
		}
		written := must(cx.ReadFile(fileName))
		got, want := keys(t, written), keys(t, []byte(sample(name)))
		want["schema_version"], want["state_revision"] = 3.0, want["state_revision"].(float64)+1
		delete(want, "updated_at") // the journal dates a state
		delete(want["routes"].(map[string]any)["commander"].(map[string]any), "maxTokens")
		for key := range want {
			if value, ok := got[key]; !ok || !reflect.DeepEqual(value, want[key]) {
				t.Errorf("%s: %s = %v, want %v", name, key, value, want[key])
			}
		}
		if !bytes.HasPrefix(written, []byte("{\n  \"")) || !bytes.HasSuffix(written, []byte("\n}\n")) || bytes.Contains(written, []byte(`\u003c`)) {
			t.Errorf("%s is written as:\n%s", name, written)
		}
		if mode := must(cx.Stat(fileName)).Mode(); mode != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("mode = %v", mode)
		}
	}
}

func TestAFileIsReadAsEditorsSaveIt(t *testing.T) {
	plain := sample("schema3.json")
	want := string(must(json.Marshal(must(Parse([]byte(plain))))))
	for name, content := range map[string]string{
		"BOM":    "\uFEFF" + plain,
		"CRLF":   strings.ReplaceAll(plain, "\n", "\r\n"),
		"UTF-16": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)),
		"case":   strings.Replace(plain, `"phase"`, `"Phase"`, 1),
	} {
		if s, err := Read(folder(t, content)); err != nil || string(must(json.Marshal(s))) != want {
			t.Errorf("%s: %+v, %v", name, s, err)
		}
	}
}

func TestADamagedOrNewerStateIsRefused(t *testing.T) {
	good := sample("schema3.json")
	with := func(old, replacement string) string { return strings.Replace(good, old, replacement, 1) }
	for _, c := range []struct{ content, code, names string }{
		{"", CodeInvalid, "end of JSON"},
		{good[:len(good)/2], CodeInvalid, ""},
		{strings.Repeat("\x00", 4096), CodeInvalid, ""},
		{good + good, CodeInvalid, ""},
		{"[]", CodeInvalid, "the state cannot be a JSON array"},
		{"{\n\"a\": 1,\n}", CodeInvalid, "line 3"},
		{"null", CodeInvalid, "schema_version"},
		{with(`"schema_version": 3`, `"schema_version": 1`), CodeInvalid, "schema_version"},
		{with(`"mixed-run"`, `"../x"`), CodeInvalid, "run_id"},
		{with(`"mixed-run"`, `".."`), CodeInvalid, "run_id"},
		{with(`"EXECUTE"`, `"FINAL_VERIFY"`), CodeInvalid, "FINAL_VERIFY"},
		{with(`"max": 5`, `"max": 11`), CodeInvalid, "loop"},
		{with(`"used": 0`, `"used": -1`), CodeInvalid, "loop"},
		{with(`"used": 0`, `"used": "0"`), CodeInvalid, "loop.used cannot be a JSON string"},
		{with(`"state_revision": 14`, `"state_revision": 9223372036854775807`), CodeInvalid, "state_revision"},
		{with(`"id": "P0"`, `"id": "P0/.."`), CodeInvalid, "P0/.."},
		{with(`"steps": [`, `"steps": [{"id": "P0"}, `), CodeInvalid, "repeated"},
		{with(`"moa_policy"`, `"gone"`), CodeInvalid, "moa_policy"},
		{with(`"preset"`, `"pause": {"phase": "SUCCESS"}, "preset"`), CodeInvalid, "pause"},
		{with(`"schema_version": 3`, `"schema_version": 4`), CodeUnsupported, "schema 4"},
		{`{"loop": "of another shape", "schema_version": 5}`, CodeUnsupported, "schema 5"},
	} {
		_, err := Read(folder(t, c.content))
		if refusal, ok := errors.AsType[*Error](err); !ok || refusal.Code != c.code || !strings.Contains(refusal.Reason, c.names) {
			t.Errorf("%.40q gave %v, want %s naming %q", c.content, err, c.code, c.names)
		}
	}
}

func TestOnlyARegularFileIsAState(t *testing.T) {
	cx := folder(t, sample("schema3.json"))
	if err := cx.Rename(fileName, "elsewhere"); err != nil {
		t.Fatal(err)
	}
	if s, err := Read(cx); s != nil || err != nil {
		t.Errorf("with no file: %v, %v", s, err)
	}
	if err := cx.Symlink("elsewhere", fileName); err != nil {
		t.Skip(err)
	}
	if _, err := Read(cx); err == nil {
		t.Error("a link was followed")
	}
}

func TestMirrorsFollowTheState(t *testing.T) {
	for _, c := range []struct {
		phase                         Phase
		goal, hash, status, ownership string
	}{
		{Recovering, "fix a bug", "gb68d6e6a", "running", "ACTIVE"},
		{NeedsUser, "修复登录", "g25b28359", "needs_user", "AWAITING_USER"},
		{Exhausted, "ship 🚀", "g7afab247", "budget_exhausted", "CLOSED"},
	} {
		s := &State{RunID: "run", Phase: c.phase, Goal: c.goal, Loop: Loop{Used: 2, Max: 7}}
		if s.Advance(); s.Mirrors != (Mirrors{"run", c.status, c.ownership, c.hash, 7, 2, 5}) {
			t.Errorf("%s: %+v", c.phase, s.Mirrors)
		}
		for key, value := range keys(t, must(json.Marshal(s))) {
			if value == nil && key != "last_error" && key != "pending_user_reply" {
				t.Errorf("%s is null", key)
			}
		}
	}
}

func TestThePriceIsThatOfTheMostExactKey(t *testing.T) {
	order := []string{"acme/big", "big", "acme/*", "*"}
	brief, route := Brief{Prices: map[string]Price{}}, Route{Provider: "Acme", Model: "BIG"}
	for i, key := range order {
		brief.Prices[key] = Price{Input: float64(i)}
	}
	for i, key := range order {
		if price, ok := brief.Price(route); !ok || price.Input != float64(i) {
			t.Errorf("got %v, want the price of %s", price, key)
		}
		delete(brief.Prices, key)
	}
	if _, ok := brief.Price(route); ok {
		t.Error("a price came from nowhere")
	}
}

func TestCost(t *testing.T) {
	usage := Usage{InputTokens: 1000, CacheWriteTokens: 100, CacheReadTokens: 10_000, OutputTokens: 10}
	if cost := (Price{Input: 0.3, Output: 7, CacheHit: new(0.01)}).Cost(usage); cost != 0.0005 {
		t.Errorf("cost = %v", cost)
	}
	if cost := (Price{Input: 1}).Cost(usage); cost != 0.0111 {
		t.Errorf("with no price for cache hits, cost = %v", cost)
	}
	priced := Usage{InputTokens: 1, CostUSD: new(0.1)}
	if sum := (Usage{}).Plus(priced).Plus(priced).Plus(priced).Plus(Usage{}); *sum.CostUSD != 0.3 || sum.InputTokens != 3 {
		t.Errorf("sum = %+v, costing %v", sum, *sum.CostUSD)
	}
	if sum := priced.Plus(usage).Plus(priced); sum.CostUSD != nil {
		t.Errorf("a part of unknown cost was counted as free: %v", *sum.CostUSD)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample("schema2.json")))
	f.Add([]byte(sample("schema3.json")))
	f.Add([]byte(`{"schema_version":3,"run_id":"r","phase":"PLAN","loop":{"max":1},"RUN_ID":"s","\"":null}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := Parse(data)
		if err != nil {
			if _, explained := errors.AsType[*Error](err); !explained {
				t.Fatalf("an error with no code: %v", err)
			}
			return
		}
		s.DueResults()
		revision := s.Revision
		s.Advance()
		first := must(json.Marshal(s))
		again, err := Parse(first)
		if err != nil && revision < maxRevision || s.Revision <= revision {
			t.Fatalf("revision %d became %d, and reading it back gave %v", revision, s.Revision, err)
		}
		if err == nil && !bytes.Equal(must(json.Marshal(again)), first) {
			t.Fatalf("a second rewrite changed %s", first)
		}
	})
}
