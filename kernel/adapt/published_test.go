package adapt

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orbit/orbit/internal/testenv"
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/kernel/domain"
)

// installed returns the path of a file from the packages in testdata/adapters.
func installed(t *testing.T, file string) string {
	t.Helper()
	testenv.Need(t, "node")
	path, _ := filepath.Abs(filepath.Join("../../testdata/adapters/node_modules", file))
	if _, err := os.Stat(path); err != nil {
		testenv.Missing(t, "the packages from `npm install --prefix testdata/adapters`")
	}
	return path
}

const everything = "@modelcontextprotocol/server-everything/dist/index.js"

func TestServerEverything(t *testing.T) {
	t.Parallel()
	e := with(t, Spec{Name: "all", Kind: MCP, Command: []string{"node", installed(t, everything), "stdio"}})
	if listed := e.Adapters(t.Context())[0]; len(listed.Tools) < 10 || listed.Warnings != nil {
		t.Fatalf("%d tools, warnings %q, error %v", len(listed.Tools), listed.Warnings, listed.Err)
	}
	returns(t, e, "all__echo", `{"message":"hi"}`, "Echo: hi")
	fails(t, e, "all__get-sum", `{"a":1,"b":"two"}`, kernel.CodeBadArguments, `argument "b"`)
	if images := succeeds(t, e, "all__get-tiny-image", "").Images; len(images) != 1 || !strings.HasPrefix(images[0], "data:image/png;base64,iVBOR") {
		t.Errorf("images = %.60q", images)
	}
	if value := succeeds(t, e, "all__get-structured-content", `{"location":"Chicago"}`).Value; !bytes.Contains(value, []byte(`"temperature":`)) {
		t.Errorf("value = %s", value)
	}
}

func TestServerFilesystemIsRecordedAndReplaysWithoutIt(t *testing.T) {
	t.Parallel()
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	e := with(t, Spec{Name: "fs", Kind: MCP, Command: []string{"node", installed(t, "@modelcontextprotocol/server-filesystem/dist/index.js"), dir}})
	channel := e.Channel(t.Context())
	if !channel.Methods["fs__write_file"].Writes || channel.Methods["fs__read_text_file"].Writes {
		t.Error("writing and reading are mixed up")
	}
	file := filepath.Join(dir, "note.txt")
	program := func(gateway *kernel.Gateway) (outcomes []string) {
		for _, call := range []kernel.Call{
			{Method: "fs__write_file", Args: []any{map[string]string{"path": file, "content": "kept"}}},
			{Method: "fs__read_text_file", Args: map[string]string{"path": file}},
			{Method: "fs__read_text_file", Args: map[string]string{"path": file + ".absent"}},
			{Method: "fs__read_text_file", Args: []any{}},
		} {
			call.Channel = ChannelName
			value, err := gateway.Stream("script").Invoke[json.RawMessage](t.Context(), call)
			outcomes = append(outcomes, fmt.Sprintf("%s %v", value, err))
		}
		return outcomes
	}
	var journal bytes.Buffer
	live := program(kernel.New(kernel.Config{Journal: kernel.NewJournal(&journal), Channels: []kernel.Channel{channel}}))
	if written, _ := os.ReadFile(file); string(written) != "kept" || !strings.Contains(live[1], "kept") {
		t.Errorf("file %q, outcomes %q", written, live)
	}
	e.Close()

	records, err := kernel.NewReader(&journal, kernel.Position{}).Rest()
	if err != nil {
		t.Fatal(err)
	}
	replay := kernel.New(kernel.Config{})
	replay.Expect(records)
	if replayed := program(replay); fmt.Sprint(replayed) != fmt.Sprint(live) {
		t.Errorf("replayed %q, want %q", replayed, live)
	}
	r := domain.ReadLedger(records, e.Plan()).Reconcile()
	if !r.Balanced || len(r.Accounts) != 1 || r.Accounts[0].Target != "iso:fs" || fmt.Sprint(r.Accounts[0].States) != "map[failed:1 refused:1 settled:2]" {
		t.Errorf("ledger = %+v", r)
	}
}

func TestPublishedCordisPlugin(t *testing.T) {
	t.Parallel()
	spec := Spec{Name: "dsh", Kind: Cordis, Module: "@deepseek-ai/dsh-mcp-client", Config: map[string]any{
		"transport": "stdio", "serverName": "all", "command": "node", "args": []string{installed(t, everything), "stdio"},
	}}
	// The plugin needs Promise.withResolvers, which Node has only from version 22.
	spec.Command = []string{"node", "--require", script(t, "resolvers.cjs")}
	invalid := spec
	invalid.Name, invalid.Config = "invalid", map[string]any{"transport": "pigeon"}
	e := open(t, Config{Specs: []Spec{spec, invalid}, Dir: installed(t, "..")})
	returns(t, e, "dsh__mcp__all__echo", `{"message":"hi"}`, "Echo: hi")
	// Only the real Cordis checks a plugin's configuration against its schema.
	fails(t, e, "invalid__x", "", CodeUnavailable, "pigeon")
}
