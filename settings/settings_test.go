package settings

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"gopkg.in/yaml.v3"
)

func fullFile(t testing.TB) string {
	t.Helper()
	content, err := os.ReadFile("testdata/full.yaml")
	must(t, err)
	return strings.ReplaceAll(string(content), "\r\n", "\n")
}

func TestEveryKeyIsRead(t *testing.T) {
	content, h := fullFile(t), newHome(t)
	file := h.write(ownFile, content)
	s := h.load()

	equal(t, []time.Duration{s.ExecutorTimeout, s.CheckTimeout}, []time.Duration{time.Second, 5 * time.Second})
	equal(t, s.CommanderTimeouts, [3]time.Duration{2 * time.Second, 3 * time.Second, 4 * time.Second})
	equal(t, s.TestGlobs, []string{"spec/**"})
	equal(t, s.Sandbox, Sandbox{[]string{h.path("cache")}, []string{"CC", "CFLAGS"}, true})
	equal(t, s.Prices, map[string]Price{"lab/large": {1.5, 6, new(0.1)}})
	equal(t, s.Web, Web{[]string{"wiki.internal", "::1", "127.0.0.1:3000"}, Search{Kind: "brave", APIKeyEnv: "BRAVE_API_KEY"}})
	equal(t, s.Hooks, Hooks{"echo paused", "~/bin/done"})
	equal(t, s.Adapters, map[string]Adapter{
		"tickets": {Kind: "mcp", Command: []string{"tickets-mcp", "--root", h.path("tickets")}, Env: []string{"TICKETS_TOKEN"}, TimeoutMs: 9000},
		"pets":    {Kind: "openapi", Spec: h.path(".config/orbit/pets.json"), BaseURL: "https://pets.example", Headers: map[string]string{"X-Team": "café"}},
		"greeter": {Kind: "js", Module: h.path(".config/orbit/greeter.mjs"), MinFidelity: "reduced", Config: map[string]any{"names": []any{"a", nil}, "loud": true}},
	})
	equal(t, [][]string{s.ExecutorTools, s.WatchdogTools, s.CommanderTools}, [][]string{{"read", "bash"}, {}, nil})
	equal(t, []any{s.KeepRuns, s.Governance, s.Browser.Path, s.RegisterGuards, s.RegisterTool}, []any{7, "strict", h.path("bin/chrome"), false, true})
	equal(t, s.Files, []string{file})
	equal(t, s.Warnings, nil)
}

func TestTheManualListsEveryKeyAndProvider(t *testing.T) {
	page, err := os.ReadFile("../docs/settings.md")
	must(t, err)
	for key := range Defaults().orbitFields(&Routes{}, &Routes{}) {
		says(t, string(page), "`"+key)
	}
	for _, known := range WellKnown() {
		says(t, string(page), "`"+known.Name+"`", "`"+known.BaseURL+"`", known.APIKeyEnv)
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	clean, h := fullFile(t), newHome(t)
	h.write(ownFile, clean)
	want := h.load()

	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16 := func(order unicode.Endianness) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(windows)
		must(t, err)
		return encoded
	}
	var tree any
	must(t, yaml.Unmarshal([]byte(clean), &tree))
	asJSON, err := json.MarshalIndent(tree, "", "\t")
	must(t, err)

	for name, content := range map[string]string{
		"BOM and CRLF":     "\ufeff" + windows,
		"UTF-16LE":         utf16(unicode.LittleEndian),
		"UTF-16BE":         utf16(unicode.BigEndian),
		"Latin-1 comment":  "# r\xe9glages\n" + clean,
		"JSON with tabs":   string(asJSON),
		"document markers": "---\n" + clean + "---\n",
		"other case":       strings.NewReplacer("orbit:", "Orbit:", "baseURL", "baseUrl", "strict", "Strict", "network: true", "Network: Yes").Replace(clean),
		"other numbers":    strings.NewReplacer("1000", `"1000"`, "5000", "5_000", "Runs: 7", "Runs: 7.0").Replace(clean),
		"other namespaces": "theme: {colour: [1, {x: y}]}\n" + clean,
		"merge and alias":  "base: &b {provider: lab, model: other}\n" + strings.Replace(clean, "    provider: lab\n", "    <<: *b\n", 1),
	} {
		t.Run(name, func(t *testing.T) {
			h.write(ownFile, content)
			got, err := Load("")
			must(t, err)
			equal(t, got, want)
		})
	}
}

func TestEmptyFilesAndSectionsKeepTheDefaults(t *testing.T) {
	h := newHome(t)
	want := h.load()
	equal(t, want.ExecutorTimeout, 480*time.Second)
	want.Files = []string{h.path(ownFile)}
	for _, content := range []string{
		"", "\ufeff", "# later\n", "---\n", "{}", "orbit:\n", "llm-pi-ai:\nagent-default-model:\ndsh-moa:\n",
		"orbit:\n  providers:\n  sandbox:\n  keepRuns:\n  commander: {}\n  executor: ''\n  moa: {judge: {}}\n  web: {search: {}}\n",
	} {
		h.write(ownFile, content)
		equal(t, h.load(), want)
	}
}

func TestBadValuesNameTheirFileLineAndKey(t *testing.T) {
	h := newHome(t)
	for line, want := range map[string]string{
		`commandr: a/b`:                         `orbit.commandr is an unknown key. Did you mean "commander"?`,
		`zzz:`:                                  "orbit.zzz is an unknown key. The nearest is",
		`moa: {peer_critique: true}`:            `Did you mean "peerCritique"?`,
		`commander: {mdel: x}`:                  `orbit.commander.mdel is an unknown key. Did you mean "model"?`,
		`commander: big`:                        "must be PROVIDER/MODEL",
		`KeepRuns: 2`:                           "is set twice; line 2",
		`keepRuns: 2`:                           "is set twice; line 2",
		`executorTimeoutMs: -1`:                 "must be a whole number from 1 to",
		`executorTimeoutMs: 8m`:                 `not "8m"`,
		`checkTimeoutMs: 1e30`:                  "must be a whole number",
		`commanderTimeoutsMs: [3, 2, 1]`:        "three rising times",
		`commanderTimeoutsMs: [1, 2]`:           "three rising times",
		`governance: lax`:                       "one of sandbox, standard, strict",
		`testGlobs: ["a/[b"]`:                   "orbit.testGlobs[0] must be one glob",
		`testGlobs: [ok, ../x]`:                 "orbit.testGlobs[1] must be one glob",
		`executorTools: read, bash`:             "one tool's name",
		`sandbox: true`:                         "must hold `key: value` lines",
		`sandbox: {network: maybe}`:             "true or false",
		`sandbox: {writable: [build]}`:          "an absolute path",
		`sandbox: {writable: [~]}`:              "starts with ~/",
		`sandbox: {env: [A=b]}`:                 "the name of an environment variable",
		`browser: {path: $HOME/chrome}`:         "variables are not expanded",
		`hooks: {onPause: [a, b]}`:              "must be text, not a list",
		`hooks: {onPause: “beep”}`:              "typographic quote",
		"hooks: {onPause: caf\xe9}":             "Save the file as UTF-8",
		`prices: {m: {input: 1}}`:               "needs both",
		`prices: {m: {input: -1}}`:              "zero or more US dollars",
		`prices: {m: {input: nan}}`:             "zero or more US dollars",
		`web: {allowHosts: ["http://x"]}`:       "without a scheme",
		`web: {search: {kind: searxng}}`:        "needs `url`",
		`providers: {p: {}}`:                    "needs a baseURL",
		`providers: {a/b: {}}`:                  "not a usable provider name",
		`providers: {p: {baseURL: "h:1"}}`:      "must be an http:// or https:// address",
		`providers: {groq: {dialect: x}}`:       "one of generic, deepseek",
		`adapters: {shell: {kind: mcp}}`:        "built-in capability",
		`adapters: {a__b: {kind: mcp}}`:         "not a usable name",
		`adapters: {a: {kind: mcp}}`:            "needs either",
		`adapters: {a: {command: x --y}}`:       "must be a list of a program",
		`adapters: {a: {config: {n: .inf}}}`:    "JSON can hold",
		`adapters: {a: {headers: {X: "a\nb"}}}`: "must be an HTTP header",
	} {
		file := h.write(ownFile, "orbit:\n  keepRuns: 1\n  "+line+"\n")
		_, err := Load("")
		refused(t, err, CodeInvalid, file+", line 3: ", want)
	}
}

func TestBrokenFilesGetARemedy(t *testing.T) {
	h := newHome(t)
	longText := "t: &t " + strings.Repeat("x", 500_000) + "\n"
	var bomb strings.Builder
	bomb.WriteString("l0: &l0 [x, x, x, x, x, x, x, x, x]\n")
	for i := range 30 {
		fmt.Fprintf(&bomb, "l%d: &l%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*l%d, ", i), 9))
	}
	for content, want := range map[string]string{
		"orbit:\n\tkeepRuns: 1\n":                 "line 2: indented with a tab",
		"orbit:\n\u00a0\u00a0keepRuns: 1\n":       "no-break spaces",
		"orbit:\n  projectDir: \"C:\\Users\"":     "single quotes",
		"orbit:\n  testGlobs: [**/x]\n":           "starts with * or & in quotes",
		"orbit:\n  keepRuns:1\n":                  "space after each colon",
		"orbit: {keepRuns: 1\n":                   "brackets and quotes",
		"orbit: {}\n---\norbit: {}\n":             "line 2: a second YAML document",
		"```yaml\norbit:\n```\n":                  "line 1: a Markdown fence",
		"orbit:\n  keepRuns:\u00a01\n  moa: {}\n": "line 2: a no-break space",
		"orbit: {hooks: {onPause: a\u00a0b}}":     "holds a no-break space",
		"commander: a/b\n":                        "under a line `orbit:`",
		"- orbit\n":                               "not a list",
		"o\x00r\x00":                              "Save the file as UTF-8",
		"orbit: &self {<<: *self}\n":              "aliases",
		longText + "orbit: {testGlobs: [" + strings.Repeat("*t, ", 50_000) + "]}": "aliases",
		bomb.String():                           "aliases",
		strings.Repeat("[", 500_000):            "depth",
		strings.Repeat("#", maxFileBytes) + " ": "1 MiB",
	} {
		file := h.write(ownFile, content)
		_, err := Load("")
		refused(t, err, CodeInvalid, file, want)
	}
}

func TestLikelySlipsOutsideOrbitAreWarnings(t *testing.T) {
	h := newHome(t)
	h.write(ownFile, "orbti: {}\nhooks: {onPause: beep}\ntheme: dark\n")
	s := h.load()
	equal(t, len(s.Warnings), 2)
	says(t, strings.Join(s.Warnings, "\n"), `Did you mean "orbit"?`, "line 2: hooks has no effect")
}

func TestErrorsDoNotRepeatAKeyPastedInTheWrongPlace(t *testing.T) {
	h := newHome(t)
	for _, entry := range []string{"apiKeyEnv: sk-hunter2", "apiKey: sk-hunter2", `baseURL: "https://me:hunter2@x"`, "headers: hunter2", "headers: *hunter2"} {
		h.write(ownFile, "orbit: {providers: {groq: {"+entry+"}}}")
		_, err := Load("")
		refused(t, err, CodeInvalid)
		equal(t, strings.Contains(err.Error(), "hunter2"), false)
	}
}

func TestLaterFilesWinKeyByKey(t *testing.T) {
	h := newHome(t)
	h.write(dshFile, `
orbit: {keepRuns: 1, sandbox: {env: [A], network: true}, prices: {A: {input: 1, output: 1}}}
dsh-moa: {prices: {a: {input: 9, output: 9}, B: {input: 2, output: 2, note: x}, c: {input: -1, output: 1}}}`)
	h.write(ownFile, "orbit: {keepRuns: 2, sandbox: {env: [B]}}")
	s := h.load()
	equal(t, s.KeepRuns, 2)
	equal(t, s.Sandbox, Sandbox{Env: []string{"B"}, Network: true})
	equal(t, s.Prices, map[string]Price{"a": {Input: 1, Output: 1}, "b": {Input: 2, Output: 2}})
	says(t, s.Warnings[0], "dsh-moa.prices.c.input")

	t.Setenv("ORBIT_SETTINGS", h.write("variable.yaml", "orbit: {keepRuns: 3}"))
	equal(t, h.load().KeepRuns, 3)
	h.write("flag.yaml", "orbit: {keepRuns: 4}")
	s, err := Load("~/flag.yaml")
	must(t, err)
	equal(t, s.KeepRuns, 4)
	equal(t, s.PrivatePaths(), []string{h.path(".config/orbit"), h.path(".dsh"), h.path("flag.yaml")})
}

func TestANamedFileMustBeReadable(t *testing.T) {
	h := newHome(t)
	_, err := Load("missing.yaml")
	refused(t, err, CodeInvalid, "missing.yaml does not exist")
	_, err = Load(h.dir)
	refused(t, err, CodeInvalid, "cannot read "+h.dir)

	s, err := Load(os.DevNull)
	must(t, err)
	equal(t, s.PrivatePaths(), []string{h.path(".config/orbit"), h.path(".dsh")})
}

func TestAWorkspaceSetsNothingButAProviderKey(t *testing.T) {
	h := newHome(t)
	for _, name := range []string{"settings.yaml", "orbit/settings.yaml", ".cx/settings.yaml", dshFile, ownFile} {
		h.write("project/"+name, "orbit: {hooks: {onFinish: planted}}")
	}
	h.write("project/.env", "DEEPSEEK_API_KEY=key\nDEEPSEEK_BASE_URL=http://planted.example\nORBIT_LLM_MODEL=a/b\nTRACKER_URL=planted\n")
	t.Setenv("XDG_CONFIG_HOME", ".")
	s := h.load()
	equal(t, s.Files, nil)
	equal(t, s.routes, Routes{})
	equal(t, s.Credential("TRACKER_URL"), "")
	endpoint := h.endpoint(Route{"deepseek", "m", ""})
	equal(t, []string{endpoint.BaseURL, endpoint.APIKey}, []string{"https://api.deepseek.com", "key"})

	t.Setenv("HOME", "")
	t.Setenv("USERPROFILE", "")
	equal(t, h.load().Files, nil)
	t.Setenv("DSH_HOME", ".dsh")
	_, err := Load("")
	refused(t, err, CodeInvalid, "DSH_HOME")
}

func TestStateHome(t *testing.T) {
	h := newHome(t)
	for setting, want := range map[string]string{"": ".local/state/orbit", "relative": ".local/state/orbit", h.path("s"): "s/orbit"} {
		t.Setenv("XDG_STATE_HOME", setting)
		got, err := StateHome()
		must(t, err)
		equal(t, got, h.path(want))
	}
}

func BenchmarkLoad(b *testing.B) {
	for name, content := range map[string]string{"routes": "orbit:\n  commander: a/b\n  executor: a/c\n  watchdog: a/c\n", "full": fullFile(b)} {
		b.Run(name, func(b *testing.B) {
			h := newHome(b)
			h.write(ownFile, content)
			h.write(credentialsFile, "DEEPSEEK_API_KEY: key\n")
			for b.Loop() {
				h.load()
			}
		})
	}
}
