package settings

import (
	"os"
	"runtime"
	"strings"
	"testing"
	"time"
)

const dshProviders = `
llm-deepseek:
  baseURL: http://127.0.0.1:9/proxy
  apiKeyEnv: PROXY_KEY
  reasoningEffort: low
  maxTokens: 4000
  streamIdleTimeoutMs: 2000
  retryPolicy: {mode: normal}
  models: [{id: small, contextWindow: 9000}]
llm-pi-ai:
  providers:
    zai: {apiKeyEnv: PROXY_KEY}
    messages: {api: anthropic-messages, baseURL: "https://messages.example"}
    bedrock: {apiKeyEnv: AWS_KEY}
    gateway:
      displayName: Gateway
      api: openai-completions
      baseURL: https://gateway.example/v1
      reasoning: high
      headers: {X-Team: core}
      compat: {thinkingFormat: deepseek, maxTokensField: max_tokens, supportsDeveloperRole: false}
      models:
        - {id: thinker, contextWindow: 5000, maxTokens: 500, input: [text], reasoningEfforts: {off: , high: ultra}}
        - {id: exotic, compat: {thinkingFormat: other}, reasoningEfforts: {low: low}}
        - {id: plain, reasoningEfforts: false}
        - {id: switchless, compat: {thinkingFormat: openai}, reasoningEfforts: {off: , high: high}}
`

func TestWellKnownProvidersNeedOnlyTheirKey(t *testing.T) {
	for _, known := range WellKnown() {
		t.Run(known.Name, func(t *testing.T) {
			h, route, key := newHome(t), Route{strings.ToUpper(known.Name), "m", ""}, ""
			if known.APIKeyEnv != "" {
				h.refuses(route, "export "+known.APIKeyEnv+"=")
				key = "key"
				t.Setenv(known.APIKeyEnv, " key\n")
			}
			endpoint := h.endpoint(route)
			equal(t, []string{endpoint.BaseURL, endpoint.APIKey, endpoint.Dialect, endpoint.Effort}, []string{known.BaseURL, key, known.Dialect, ""})
		})
	}
}

func TestOwnProviders(t *testing.T) {
	content, h := fullFile(t), newHome(t)
	h.write(ownFile, content)
	h.refuses(Route{"lab", "tiny", ""}, "lab/tiny", "export LAB_KEY=")
	h.refuses(Route{"opnai", "m", ""}, "ORBIT_MODEL_UNAVAILABLE", `Did you mean "openai"?`, "opnai: {baseURL:")
	t.Setenv("LAB_KEY", "two\nlines")
	h.refuses(Route{"lab", "tiny", ""}, "LAB_KEY holds a line break")

	t.Setenv("LAB_KEY", "key")
	want := Endpoint{BaseURL: "http://127.0.0.1:9000/v1", APIKey: "key", APIKeyEnv: "LAB_KEY", ContextWindow: 8192, TextOnly: true, ExtraBody: map[string]any{"top_k": 20, "seed": 1}}
	equal(t, h.endpoint(Route{"lab", "tiny", ""}), want)
	want.ContextWindow, want.TextOnly, want.ExtraBody, want.Effort = 65536, false, map[string]any{"top_k": 20}, "any"
	equal(t, h.endpoint(Route{"lab", "unlisted", "any"}), want)
}

func TestAProviderWithoutApiKeyEnvNeedsNoKey(t *testing.T) {
	h := newHome(t)
	h.write(ownFile, `orbit: {providers: {
  mine: {baseURL: "http://localhost:11434/v1/chat/completions"},
  plain: {baseURL: "http://localhost:11434/v1", dialect: generic},
  openai: {baseURL: "https://proxy.example"},
  groq: {contextWindow: 1000}}}`)
	equal(t, h.endpoint(Route{"mine", "m", ""}), Endpoint{BaseURL: "http://localhost:11434/v1", Dialect: "ollama", ContextWindow: DefaultContextWindow})
	equal(t, h.endpoint(Route{"plain", "m", ""}).Dialect, "")
	equal(t, h.endpoint(Route{"openai", "m", ""}).APIKey, "")
	t.Setenv("OPENAI_API_KEY", "key")
	equal(t, h.endpoint(Route{"openai", "m", ""}).APIKey, "key")
	h.refuses(Route{"groq", "m", ""}, "GROQ_API_KEY")
}

func TestDeepSeek(t *testing.T) {
	h := newHome(t)
	t.Setenv("DEEPSEEK_API_KEY", "key")
	route := Route{"deepseek-official", "deepseek-v4-pro", "Max"}
	equal(t, h.endpoint(route), Endpoint{
		BaseURL: "https://api.deepseek.com", APIKey: "key", APIKeyEnv: "DEEPSEEK_API_KEY", Dialect: "deepseek", ContextWindow: 1_000_000, TextOnly: true, Effort: "max",
	})
	equal(t, h.endpoint(Route{"deepseek", "deepseek-v4-flash-vision-exp", ""}).TextOnly, false)
	h.refuses(Route{"deepseek", "m", "huge"}, "ORBIT_REASONING_EFFORT_UNAVAILABLE", "high, low, max, off")

	t.Setenv("DEEPSEEK_BASE_URL", "proxy.example")
	h.refuses(route, "DEEPSEEK_BASE_URL must be an http")
	t.Setenv("DEEPSEEK_BASE_URL", "https://proxy.example")
	equal(t, h.endpoint(route).BaseURL, "https://proxy.example")

	h.write(dshFile, "llm-deepseek: {thinking: disabled, reasoningEffort: high}")
	equal(t, h.endpoint(Route{"deepseek", "m", ""}).Effort, "off")
	h.write(dshFile, "llm-deepseek: {maxTokens: many}\nllm-pi-ai: {providers: {deepseek: {}}}")
	h.refuses(Route{"deepseek", "m", ""}, "line 1: llm-deepseek.maxTokens")
}

func TestDSHProviders(t *testing.T) {
	h := newHome(t)
	h.write(dshFile, dshProviders)
	t.Setenv("PROXY_KEY", "key")
	t.Setenv("DEEPSEEK_BASE_URL", "https://outranked.example")
	equal(t, h.endpoint(Route{"deepseek-official", "small", ""}), Endpoint{
		BaseURL: "http://127.0.0.1:9/proxy", APIKey: "key", APIKeyEnv: "PROXY_KEY", Dialect: "deepseek",
		ContextWindow: 9000, MaxTokens: 4000, TextOnly: true, IdleTimeout: 2 * time.Second, Effort: "low",
	})
	equal(t, h.endpoint(Route{"deepseek", "unlisted", ""}).ContextWindow, 1_000_000)
	equal(t, h.endpoint(Route{"zai", "m", ""}).BaseURL, "https://api.z.ai/api/coding/paas/v4")
	equal(t, h.endpoint(Route{"gateway", "thinker", ""}), Endpoint{
		BaseURL: "https://gateway.example/v1", ContextWindow: 5000, MaxTokens: 500, TextOnly: true,
		Headers: map[string]string{"X-Team": "core"}, MaxTokensField: "max_tokens", ThinkingFormat: "deepseek", Effort: "ultra",
	})
	equal(t, h.endpoint(Route{"gateway", "thinker", "off"}).Effort, "off")
	equal(t, h.endpoint(Route{"gateway", "switchless", "off"}).Effort, "")
	equal(t, h.endpoint(Route{"gateway", "plain", ""}).Effort, "")

	equal(t, h.endpoint(Route{"gateway", "exotic", ""}).ThinkingFormat, "")
	h.refuses(Route{"gateway", "exotic", "low"}, `the format "other"`)
	h.refuses(Route{"gateway", "plain", "high"}, "takes no reasoning effort")
	h.refuses(Route{"gateway", "thinkr", ""}, "ORBIT_MODEL_UNAVAILABLE", `"thinker"`)
	h.refuses(Route{"bedrock", "m", ""}, "has no baseURL")
	h.refuses(Route{"messages", "m", ""}, "anthropic-messages", "orbit.providers.messages.baseURL")
	h.write(ownFile, "orbit: {providers: {messages: {baseURL: 'https://messages.example/v1'}}}")
	equal(t, h.endpoint(Route{"messages", "m", ""}).BaseURL, "https://messages.example/v1")
}

func TestKeysAreLookedUpInDSHsOrder(t *testing.T) {
	h := newHome(t)
	key := func() string { return h.endpoint(Route{"groq", "m", ""}).APIKey }
	h.write(credentialsFile, "version: 1\nrecords: {llm-pi-ai/groq: {kind: api-key, key: record}}\n")
	equal(t, key(), "record")
	h.write(".dsh/.env", "\ufeffexport GROQ_API_KEY=\"home\"\r\n")
	equal(t, key(), "home")
	h.write("project/.env", "GROQ_API_KEY=launch\nPORT=8080\n")
	equal(t, key(), "launch")
	h.write(credentialsFile, "GROQ_API_KEY: flat\n")
	equal(t, key(), "flat")
	h.write(credentialsFile, "version: 1\nrefs: {GROQ_API_KEY: versioned, OTHER: other}\nrecords: {llm-pi-ai/x: {kind: api-key, key: record}}\n")
	equal(t, key(), "versioned")
	t.Setenv("GROQ_API_KEY", "variable")
	equal(t, key(), "variable")

	s := h.load()
	equal(t, s.Credential("OTHER"), "other")
	values, names := s.Secrets()
	equal(t, values, []string{"home", "launch", "other", "record", "variable", "versioned"})
	says(t, strings.Join(names, " "), "GROQ_API_KEY", "OPENAI_API_KEY", "ORBIT_LLM_API_KEY", "OTHER")
}

func TestABrokenKeyFileMattersOnlyWhenAKeyIsMissing(t *testing.T) {
	h, route := newHome(t), Route{"groq", "m", ""}
	h.write(credentialsFile, "version: 2\nrefs: {GROQ_API_KEY: hunter2}\n")
	h.write("project/.env", "GROQ_API_KEY='hunter2\n")
	h.write(".dsh/.env/pyvenv.cfg", "")
	_, err := h.load().Endpoint(route)
	refused(t, err, CodeRouteUnavailable, "version is not 1", ".env, line 1 is not NAME=value")
	equal(t, strings.Contains(err.Error(), "hunter2"), false)

	t.Setenv("GROQ_API_KEY", "key")
	equal(t, h.endpoint(route).APIKey, "key")
}

func TestAKeyFileThatOthersCanReadIsAWarning(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no permission bits")
	}
	h := newHome(t)
	file := h.write(credentialsFile, "GROQ_API_KEY: key\n")
	equal(t, h.load().Warnings, nil)
	must(t, os.Chmod(file, 0o644))
	says(t, strings.Join(h.load().Warnings, ""), file, "chmod 600")
}

func TestADotEnvCannotMultiplyOrHideAKey(t *testing.T) {
	h := newHome(t)
	h.write("project/.env", "A=xx\n"+strings.Repeat("A=${A}${A}\n", 64)+"not a line\nGROQ_API_KEY=key\n")
	equal(t, h.endpoint(Route{"groq", "m", ""}).APIKey, "key")
}

// FuzzDotEnv covers the one file that a repository gets to supply.
func FuzzDotEnv(f *testing.F) {
	f.Add("export A='b' # c\r\nD: \"e\\n$A\"\nF=\n")
	f.Fuzz(func(t *testing.T, content string) {
		keys, _ := parseDotEnv(".env", content)
		for _, key := range keys {
			equal(t, len(key) <= 3*len(content), true)
		}
	})
}
