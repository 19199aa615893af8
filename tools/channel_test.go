package tools

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/kernel/llm"
)

func added(name, capability string, writes bool) Tool {
	return Define(Tool{Name: name, Capability: capability, Writes: writes}, func(_ context.Context, args struct {
		Words []string `json:"words,omitempty"`
	}) (Result, error) {
		return Result{Text: strings.Join(args.Words, "+")}, nil
	})
}

func TestOfferFollowsRoleAndCapabilities(t *testing.T) {
	b := newBench(t, func(c *Config) { c.Narrow = map[string][]string{RoleWatchdog: {"read", "bash", "web_fetch"}} })
	b.set.Add(added("web_fetch", CapabilityWeb, false), added("db__query", "db", false))
	everything := []string{"db", CapabilityShell, CapabilityWeb, CapabilityFilesystem}
	for _, c := range []struct {
		grant Grant
		want  string
	}{
		{Grant{RoleExecutor, nil}, "read glob grep read_image"},
		{Grant{RoleExecutor, everything}, "read glob grep read_image write edit bash job_output job_kill web_fetch db__query"},
		{Grant{RoleCommander, nil}, "read glob grep read_image"},
		{Grant{RoleCommander, everything}, "read glob grep read_image web_fetch"},
		{Grant{RoleWatchdog, everything}, "read"},
	} {
		var names []string
		for _, tool := range b.set.Offer(c.grant) {
			names = append(names, tool.Name)
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("%v is offered %s; want %s", c.grant, got, c.want)
		}
	}
	if got := b.set.Capabilities(); !slices.Equal(got, []string{"filesystem", "shell", "web", "db"}) {
		t.Errorf("capabilities %v", got)
	}
}

func TestSchemasAreFlatTypedAndSmall(t *testing.T) {
	var wire []any
	for _, tool := range newBench(t).set.Offer(executor) {
		wire = append(wire, args{"type": "function", "function": tool})
		var shape schema
		must(t, json.Unmarshal(tool.Parameters, &shape))
		for name, property := range shape.Properties {
			if !slices.Contains([]string{"string", "integer", "boolean"}, property.Type) {
				t.Errorf("%s.%s has type %q", tool.Name, name, property.Type)
			}
		}
		if text := string(tool.Parameters); strings.Index(text, "new_string") < strings.Index(text, "old_string") {
			t.Errorf("the properties are out of order: %s", text)
		}
		if shape.Type != "object" || len(shape.Required) == 0 || tool.Description == "" {
			t.Errorf("%s: %s", tool.Name, tool.Parameters)
		}
	}
	encoded, err := json.Marshal(wire)
	t.Logf("%d tools take %d bytes", len(wire), len(encoded))
	if err != nil || len(wire) != 9 || len(encoded) >= 4000 {
		t.Errorf("too large, or %v", err)
	}
}

func TestWhatWritesRunsAtMostOnce(t *testing.T) {
	set := newBench(t).set
	set.Add(added("db__drop", "db", true))
	for _, tool := range set.all() {
		method := set.Channel().Methods[NewCall(executor, llm.ToolCall{Name: tool.Name}).Method]
		if method.Writes != tool.Writes || (method.Effect == kernel.AtMostOnce) != tool.Writes {
			t.Errorf("%s: writes %v, effect %v", tool.Name, method.Writes, method.Effect)
		}
	}
}

func TestAMistakeIsAHelpfulResult(t *testing.T) {
	b := newBench(t)
	b.put("a", "1\n2\n3\n")
	b.fails("cat", nil, `no tool named "cat"`, "You have: read, glob")
	b.fails(MethodOther, nil, "no tool named")
	b.fails("web_search", nil, "no tool named")
	b.fails("", nil, "no tool named")
	b.fails("read", args{"path": "a"}, `"file_path" is missing`, `"path" is unknown`, "offset (optional)")
	b.fails("read", args{"file_path": []string{"a"}}, `"file_path" must be of type string`)
	b.fails("read", args{"file_path": "a", "limit": "many"}, `"limit" must be of type integer`)
	b.fails("read", args{"file_path": "a", "offset": -1}, "negative")
	b.fails("write", args{"file_path": "a", "content": nil}, `"content" is missing`)
	b.expect(b.callAs(executor, llm.ToolCall{Name: "write", Arguments: "{}", Malformed: "a string is not closed"}), true, "a string is not closed")

	overwrite := toolCall("write", args{"file_path": "a", "content": "x"})
	b.expect(b.callAs(Grant{RoleExecutor, []string{CapabilityShell}}, overwrite), true, `"filesystem"`, "not granted")
	b.expect(b.callAs(Grant{RoleCommander, executor.Capabilities}, overwrite), true, "not available in your role")
	b.holds("a", "1\n2\n3\n")
}

func TestWhatAModelPlainlyMeantIsAccepted(t *testing.T) {
	b := newBench(t)
	b.put("a", "1\n2\n2\n")
	b.ok("read", args{"file_path": "a", "offset": "2", "limit": json.Number("1.0"), "description": "look"}, "2\t2\n[")
	b.ok("read", args{"file_path": "a", "offset": nil, "limit": ""}, "1\t1")
	b.ok("edit", args{"file_path": "a", "old_string": 2, "new_string": "", "replace_all": "true"})
	b.holds("a", "1\n\n\n")

	b.set.Add(added("join", "", false))
	b.exactly("join", args{"words": `["a","b"]`}, "a+b")
	b.exactly("join", args{"words": "a"}, "a")
	b.exactly("join", args{}, noOutput)
}

func TestACallRecordsASummaryAndNotItsArguments(t *testing.T) {
	record := func(name string, arguments args) CallArgs {
		return NewCall(executor, toolCall(name, arguments)).Args.(CallArgs)
	}
	one, other := record("write", args{"file_path": "a", "content": "1"}), record("write", args{"file_path": "a", "content": "2"})
	if one.Summary != "a" || one.Digest == other.Digest {
		t.Errorf("%+v and %+v", one, other)
	}
	if got := record("bash", args{"command": strings.Repeat("échec\n", 100)}).Summary; len([]rune(got)) > 200 || !strings.HasPrefix(got, "échec échec") {
		t.Errorf("summary %q", got)
	}
	if got := record("db__query", nil); got.Tool != "db__query" {
		t.Errorf("%+v", got)
	}
}

func FuzzArguments(f *testing.F) {
	f.Add(`{"words":["a",1]}`)
	f.Add(`{"words":"[null]","x":{}}`)
	tool := added("join", "", false)
	f.Fuzz(func(t *testing.T, raw string) {
		if _, err := tool.Run(t.Context(), json.RawMessage(raw)); err != nil && len(err.Error()) > 2000 {
			t.Errorf("an explanation of %d bytes", len(err.Error()))
		}
	})
}
