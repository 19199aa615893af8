package settings

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"
)

// DefaultContextWindow is assumed, in tokens, of a model that nobody has described.
const DefaultContextWindow = 128_000

// Endpoint is all that is needed to call one route.
type Endpoint struct {
	BaseURL       string // without a trailing slash
	APIKey        string `json:"-"`
	APIKeyEnv     string // the variable that holds the key, for messages
	Dialect       string
	ContextWindow int
	MaxTokens     int // 0: the provider's default
	TextOnly      bool
	ExtraBody     map[string]any
	Headers       map[string]string
	IdleTimeout   time.Duration // 0: the client's default

	// MaxTokensField and ThinkingFormat override the dialect when set.
	MaxTokensField, ThinkingFormat string
	// Effort is the wire value of the route's reasoning effort; "" sends none.
	Effort string
}

// Endpoint checks a route's provider, model, effort and key. It makes no request.
func (s *Settings) Endpoint(route Route) (Endpoint, error) {
	endpoint, problem := s.endpoint(route)
	if problem != "" {
		return Endpoint{}, refuse(CodeRouteUnavailable, "%s: %s", route, problem)
	}
	return endpoint, nil
}

func (s *Settings) endpoint(route Route) (_ Endpoint, problem string) {
	p := s.providers[strings.ToLower(route.Provider)]
	if p == nil {
		return Endpoint{}, s.unknownProvider(route.Provider)
	}
	if p.problem != nil {
		return Endpoint{}, reason(p.problem)
	}
	if err := checkURL(p.BaseURL); err != nil {
		return Endpoint{}, fmt.Sprintf("%s %v.", p.baseURLEnv, err)
	}
	if p.listedOnly && p.models[route.Model] == nil {
		return Endpoint{}, "ORBIT_MODEL_UNAVAILABLE: DSH's settings list no such model for this provider. " + suggest(route.Model, slices.Sorted(maps.Keys(p.models)))
	}
	t := p.traitsOf(route.Model)
	endpoint := Endpoint{
		BaseURL:        strings.TrimSuffix(strings.TrimRight(p.BaseURL, "/"), "/chat/completions"),
		APIKeyEnv:      p.APIKeyEnv,
		Dialect:        p.Dialect,
		ContextWindow:  cmp.Or(t.contextWindow, p.ContextWindow, DefaultContextWindow),
		MaxTokens:      t.maxTokens,
		TextOnly:       t.textOnly != nil && *t.textOnly,
		ExtraBody:      t.extraBody,
		Headers:        p.headers,
		IdleTimeout:    p.idleTimeout,
		MaxTokensField: t.maxTokensField,
		ThinkingFormat: t.thinkingFormat,
	}
	if p.Dialect == "" && !p.dialectSet {
		endpoint.Dialect = dialectAt(p.BaseURL)
	}
	if endpoint.Effort, problem = t.wireEffort(route.ReasoningEffort, p.defaultEffort, endpoint.Dialect); problem != "" {
		return Endpoint{}, problem
	}
	// DSH knows more formats. One of those matters only if there is an effort to send.
	if t.thinkingFormat != "" && !slices.Contains(thinkingFormats, t.thinkingFormat) {
		if endpoint.ThinkingFormat = ""; endpoint.Effort != "" {
			return Endpoint{}, fmt.Sprintf("ORBIT_REASONING_EFFORT_UNAVAILABLE: Orbit cannot send an effort in the format %q. Drop the effort, or set `orbit.providers.%s.thinkingFormat` to one of: %s.",
				t.thinkingFormat, p.Name, strings.Join(thinkingFormats, ", "))
		}
	}
	endpoint.APIKey, problem = s.apiKey(p)
	return endpoint, problem
}

func (s *Settings) unknownProvider(name string) string {
	if name == envProvider {
		return "ORBIT_MODEL_UNAVAILABLE: this provider comes from the environment. Set ORBIT_LLM_BASE_URL, and ORBIT_LLM_API_KEY if it needs a key."
	}
	return fmt.Sprintf("ORBIT_MODEL_UNAVAILABLE: there is no provider %q. %s To add it, put this in %s:\n\norbit:\n  providers:\n    %s: {baseURL: \"https://HOST/v1\", apiKeyEnv: MY_API_KEY}",
		name, suggest(name, slices.Sorted(maps.Keys(s.providers))), s.fileToEdit(), name)
}

// traitsOf lays a model's own traits over its provider's.
func (p *provider) traitsOf(model string) traits {
	t := p.traits
	if p.Dialect == "deepseek" && strings.Contains(model, "-vision") {
		t.textOnly = nil
	}
	own := p.models[model]
	if own == nil {
		return t
	}
	t.contextWindow = cmp.Or(own.contextWindow, t.contextWindow)
	t.maxTokens = cmp.Or(own.maxTokens, t.maxTokens)
	t.textOnly = cmp.Or(own.textOnly, t.textOnly)
	t.maxTokensField = cmp.Or(own.maxTokensField, t.maxTokensField)
	t.thinkingFormat = cmp.Or(own.thinkingFormat, t.thinkingFormat)
	if own.efforts != nil {
		t.efforts = own.efforts
	}
	if own.extraBody != nil {
		t.extraBody = map[string]any{}
		maps.Copy(t.extraBody, p.extraBody)
		maps.Copy(t.extraBody, own.extraBody)
	}
	return t
}

// wireEffort translates a level. The provider's default level is skipped for a
// model that lacks it; a level that the route asks for is not.
func (t traits) wireEffort(asked, providerDefault, dialect string) (wire, problem string) {
	level := strings.ToLower(cmp.Or(asked, providerDefault))
	if level == "" || t.efforts == nil {
		return level, ""
	}
	wire, declared := t.efforts[level]
	switch {
	case declared && level == "off" && hasThinkingSwitch(cmp.Or(t.thinkingFormat, dialect)):
		return level, ""
	case declared || asked == "":
		return wire, ""
	case len(t.efforts) == 0:
		return "", "ORBIT_REASONING_EFFORT_UNAVAILABLE: this model takes no reasoning effort. Drop --effort or the route's reasoningEffort."
	}
	return "", fmt.Sprintf("ORBIT_REASONING_EFFORT_UNAVAILABLE: this model has no effort %q. Set --effort or the route's reasoningEffort to one of: %s.",
		asked, strings.Join(slices.Sorted(maps.Keys(t.efforts)), ", "))
}

// hasThinkingSwitch reports whether a format or dialect turns thinking off with
// a field of its own, rather than with a value of reasoning_effort or none.
func hasThinkingSwitch(style string) bool {
	return !slices.Contains([]string{"", "openai", "ollama", "gemini"}, style)
}

func (s *Settings) apiKey(p *provider) (key, problem string) {
	if p.APIKeyEnv == "" {
		return "", ""
	}
	key = cmp.Or(s.providerKey(p.APIKeyEnv), s.credentials.stored[signInPrefix+p.Name])
	switch {
	case key == "" && !p.keyOptional:
		problem = fmt.Sprintf("no API key. Run `export %s=YOUR_KEY`.", p.APIKeyEnv)
		for _, err := range s.credentials.unread {
			problem += " If it is in a file: " + reason(err)
		}
		return "", problem
	case strings.ContainsFunc(key, func(r rune) bool { return r > unicode.MaxASCII || unicode.IsControl(r) }):
		return "", fmt.Sprintf("%s holds a line break or a character outside ASCII, which no key has. Paste the key again.", p.APIKeyEnv)
	}
	return key, ""
}

// CheckProvider refuses a provider that is neither well known nor configured.
// Unlike [Settings.Endpoint], it does not ask for the provider's key.
func (s *Settings) CheckProvider(name string) error {
	if s.providers[strings.ToLower(name)] == nil {
		return refuse(CodeRouteUnavailable, "%s", s.unknownProvider(name))
	}
	return nil
}
