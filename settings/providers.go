package settings

import (
	"strings"
	"time"

	"gopkg.in/yaml.v3"
)

// thinkingFormats are the ways of asking for an effort that the client knows.
var thinkingFormats = []string{"openai", "deepseek", "openrouter", "qwen", "qwen-chat-template", "zai"}

// provider gathers what every source has said about one name.
type provider struct {
	Provider
	traits
	models map[string]*traits

	dialectSet    bool   // the user chose Dialect, even if a blank one
	keyOptional   bool   // a key is sent if there is one
	listedOnly    bool   // models is a catalogue, not a set of exceptions
	baseURLEnv    string // the variable that BaseURL came from
	defaultEffort string
	idleTimeout   time.Duration
	headers       map[string]string
	// problem is why DSH's entry is of no use. It matters only to a route that
	// names this provider.
	problem error
}

// traits can be set for a provider and again for each of its models.
type traits struct {
	contextWindow, maxTokens       int
	textOnly                       *bool
	maxTokensField, thinkingFormat string
	efforts                        map[string]string // level to wire value; nil: any level
	extraBody                      map[string]any
}

// provider returns the named provider, which it adds if it is new.
func (s *Settings) provider(name string) *provider {
	key := strings.ToLower(name)
	if s.providers[key] == nil {
		s.providers[key] = &provider{Name: name}
	}
	return s.providers[key]
}

func (s *Settings) readProviders(v value) {
	for name, entry := range v.entries() {
		if !isWord(name, "._-") {
			entry.fail("is not a usable provider name. Use letters, digits and . _ -")
		}
		s.provider(name).read(entry)
	}
}

func (p *provider) read(v value) {
	known := p.ownFields()
	known["baseURL"] = p.readBaseURL
	known["apiKeyEnv"] = set(&p.APIKeyEnv, asKeyVariable)
	known["headers"] = set(&p.headers, asHeaders)
	known["dialect"] = p.readDialect
	known["idleTimeoutMs"] = set(&p.idleTimeout, asTimeout)
	known["models"] = func(v value) { p.readModels(v, value.fields, (*traits).ownFields) }
	if key, ok := v.lookup("apiKey"); ok {
		key.fail("is an unknown key: keys are not kept in this file. Put the key in an environment variable, and name that with `apiKeyEnv: MY_API_KEY`.")
	}
	v.fields(known)
	p.settleKey(v)
	if p.BaseURL == "" {
		v.fail("needs a baseURL, such as `baseURL: http://127.0.0.1:8080/v1`.")
	}
}

// settleKey makes a key necessary if the entry names one. An entry that only
// moves a known provider still sends its usual key, but does without.
func (p *provider) settleKey(entry value) {
	if named := entry.has("apiKeyEnv"); named || entry.has("baseURL") {
		p.keyOptional = !named
	}
}

func (p *provider) readBaseURL(v value) {
	p.BaseURL, p.baseURLEnv, p.problem = asURL(v), "", nil
}

func (p *provider) readDialect(v value) {
	p.Dialect, p.dialectSet = "", true
	if asText(v) == "" {
		return
	}
	dialect := oneOf("generic", "deepseek", "openai", "openrouter", "ollama", "moonshot", "dashscope", "gemini", "zai")(v)
	if dialect != "generic" {
		p.Dialect = dialect
	}
}

// ownFields are the keys of a provider or model under `orbit`.
func (t *traits) ownFields() fields {
	return fields{
		"contextWindow":    set(&t.contextWindow, asTokens),
		"maxTokens":        set(&t.maxTokens, asTokens),
		"textOnly":         func(v value) { t.textOnly = new(asBool(v)) },
		"maxTokensField":   set(&t.maxTokensField, asMaxTokensField),
		"thinkingFormat":   set(&t.thinkingFormat, oneOf(thinkingFormats...)),
		"reasoningEfforts": set(&t.efforts, asEfforts),
		"extraBody":        set(&t.extraBody, asObject),
	}
}

func asMaxTokensField(v value) string { return oneOf("max_tokens", "max_completion_tokens")(v) }

// asEfforts reads a map of levels to wire values, a list of levels, or false
// for a model that does not reason.
func asEfforts(v value) map[string]string {
	efforts := map[string]string{}
	switch v.node.Kind {
	case yaml.SequenceNode:
		for _, level := range listOf(asText)(v) {
			efforts[strings.ToLower(level)] = level
		}
	case yaml.MappingNode:
		for level, wire := range v.entries() {
			efforts[strings.ToLower(level)] = asText(wire)
		}
	default:
		if !strings.EqualFold(v.node.Value, "false") {
			v.want("a list of levels, a mapping of levels to wire values, or false")
		}
	}
	return efforts
}

// readModels takes a mapping by model id, or a list whose items have an id.
func (p *provider) readModels(v value, read func(value, fields), keys func(*traits) fields) {
	if v.node.Kind == yaml.MappingNode {
		for id, entry := range v.entries() {
			read(entry, keys(p.model(id)))
		}
		return
	}
	for item := range v.items() {
		if item.node.Kind == yaml.ScalarNode {
			p.model(asText(item))
			continue
		}
		var id string
		if item.someFields(fields{"id": set(&id, asText)}); id == "" {
			item.fail("needs an `id`, the model's name at the provider.")
		}
		known := keys(p.model(id))
		known["id"] = func(value) {}
		read(item, known)
	}
}

func (p *provider) model(id string) *traits {
	if p.models == nil {
		p.models = map[string]*traits{}
	}
	if p.models[id] == nil {
		p.models[id] = &traits{}
	}
	return p.models[id]
}
