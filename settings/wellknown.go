package settings

import (
	"net/url"
	"strings"
)

// Provider says where an OpenAI-compatible service is and how to sign in to it.
type Provider struct {
	Name    string
	BaseURL string
	// APIKeyEnv is the variable that holds the key, or "" if none is needed.
	APIKeyEnv string
	// Dialect names the service's departures from the protocol; "" is generic.
	Dialect string
	// ContextWindow is in tokens; 0 leaves it to the default.
	ContextWindow int
}

// WellKnown returns the providers that need no entry in a settings file.
func WellKnown() []Provider {
	return []Provider{
		{"deepseek", "https://api.deepseek.com", "DEEPSEEK_API_KEY", "deepseek", 1_000_000},
		{"openai", "https://api.openai.com/v1", "OPENAI_API_KEY", "openai", 0},
		{"openrouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "openrouter", 0},
		{"anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY", "", 0},
		{"gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", "gemini", 0},
		{"moonshot", "https://api.moonshot.ai/v1", "MOONSHOT_API_KEY", "moonshot", 0},
		{"moonshot-cn", "https://api.moonshot.cn/v1", "MOONSHOT_API_KEY", "moonshot", 0},
		{"dashscope", "https://dashscope.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_API_KEY", "dashscope", 0},
		{"dashscope-intl", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_API_KEY", "dashscope", 0},
		{"zai", zaiMetered, "ZAI_API_KEY", "zai", 0},
		{"groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY", "", 0},
		{"mistral", "https://api.mistral.ai/v1", "MISTRAL_API_KEY", "", 0},
		{"xai", "https://api.x.ai/v1", "XAI_API_KEY", "", 0},
		{"cerebras", "https://api.cerebras.ai/v1", "CEREBRAS_API_KEY", "", 0},
		{"together", "https://api.together.xyz/v1", "TOGETHER_API_KEY", "", 0},
		{"fireworks", "https://api.fireworks.ai/inference/v1", "FIREWORKS_API_KEY", "", 0},
		{"ollama", "http://127.0.0.1:11434/v1", "", "ollama", 0},
		{"llama.cpp", "http://127.0.0.1:9931/v1", "", "", 0},
		{"lmstudio", "http://127.0.0.1:1234/v1", "", "", 0},
		{"vllm", "http://127.0.0.1:8000/v1", "", "", 0},
	}
}

const (
	// dshDeepSeek is the name under which DSH reaches DeepSeek.
	dshDeepSeek = "deepseek-official"
	zaiMetered  = "https://api.z.ai/api/paas/v4"
)

func builtInProviders() map[string]*provider {
	providers := map[string]*provider{}
	for _, known := range WellKnown() {
		providers[known.Name] = &provider{Provider: known}
	}
	deepSeek := providers["deepseek"]
	deepSeek.textOnly = new(true)
	deepSeek.efforts = map[string]string{"off": "off", "low": "low", "high": "high", "max": "max"}

	// A user who points these clients at a proxy has the proxy's key in the
	// usual variable, and it must not go to the vendor.
	for _, p := range []*provider{deepSeek, providers["openai"]} {
		name := strings.ToUpper(p.Name) + "_BASE_URL"
		if address := variable(name); address != "" {
			p.BaseURL, p.baseURLEnv = address, name
		}
	}
	for alias, name := range map[string]string{dshDeepSeek: "deepseek", "google": "gemini", "moonshotai": "moonshot", "moonshotai-cn": "moonshot-cn"} {
		twin := *providers[name]
		twin.Name = alias
		providers[alias] = &twin
	}
	return providers
}

// dialectAt recognises a well-known service that goes by a name of the user's.
func dialectAt(baseURL string) string {
	u, err := url.Parse(baseURL)
	if err != nil {
		return ""
	}
	origin := strings.ToLower(u.Scheme + "://" + strings.Replace(u.Host, "localhost", "127.0.0.1", 1) + "/")
	for _, known := range WellKnown() {
		if strings.HasPrefix(known.BaseURL+"/", origin) {
			return known.Dialect
		}
	}
	return ""
}
