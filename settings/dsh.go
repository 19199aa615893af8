package settings

import (
	"cmp"
	"slices"
	"strings"
)

// The readers here are for namespaces that DSH and its plugins own. They take
// what Orbit can use and skip the rest.

func (s *Settings) readDefaultModel(v value) {
	var route Route
	v.someFields(route.fields())
	// DSH's file holds only overrides, so a model alone is one of its own provider.
	if route.Model != "" {
		route.Provider = cmp.Or(route.Provider, s.defaultRoute.Provider, dshDeepSeek)
	}
	s.defaultRoute = s.defaultRoute.with(route)
}

// readDeepSeek applies to both of DeepSeek's names, since they share one key.
func (s *Settings) readDeepSeek(v value) {
	for _, p := range []*provider{s.provider("deepseek"), s.provider(dshDeepSeek)} {
		var thinking string
		known := p.dshFields()
		known["maxTokens"] = set(&p.maxTokens, asTokens)
		known["reasoningEffort"] = set(&p.defaultEffort, asText)
		known["thinking"] = set(&thinking, asText)
		p.readLeniently(v, func(v value) { v.someFields(known) })
		if thinking == "disabled" {
			p.defaultEffort = "off"
		}
	}
}

func (s *Settings) readPiProviders(v value) {
	v.someFields(fields{"providers": func(v value) {
		for name, entry := range v.entries() {
			p := s.provider(name)
			p.readLeniently(entry, p.readPi)
		}
	}})
}

// readLeniently keeps a complaint for the day that a route names this provider.
func (p *provider) readLeniently(v value, read reader) {
	if err := v.try(read); err != nil {
		p.problem = err
	}
}

func (p *provider) readPi(v value) {
	var api string
	// In DSH's catalogue, zai is the subscription endpoint, which bills differently.
	if p.BaseURL == zaiMetered {
		p.BaseURL = "https://api.z.ai/api/coding/paas/v4"
	}
	known := p.dshFields()
	readModels := known["models"]
	known["models"] = func(v value) { readModels(v); p.listedOnly = len(p.models) > 0 }
	known["modelOverrides"] = readModels
	known["headers"] = set(&p.headers, asHeaders)
	known["api"] = set(&api, asText)
	known["compat"] = p.readCompat
	known["reasoning"] = set(&p.defaultEffort, asText)
	known["defaultInput"] = p.readModalities
	v.someFields(known)
	p.settleKey(v)
	switch {
	case p.BaseURL == "":
		v.fail("has no baseURL, and Orbit does not know this provider. Add its OpenAI-compatible address as `baseURL`.")
	case v.has("baseURL") && api != "" && api != "openai-completions":
		v.fail("uses the API %q, but Orbit speaks only openai-completions. Give the provider's OpenAI-compatible address as `orbit.providers.%s.baseURL`.", api, p.Name)
	}
}

// dshFields are the keys that DSH's two model plugins share.
func (p *provider) dshFields() fields {
	return fields{
		"baseURL":              p.readBaseURL,
		"apiKeyEnv":            set(&p.APIKeyEnv, asKeyVariable),
		"defaultContextWindow": set(&p.contextWindow, asTokens),
		"streamIdleTimeoutMs":  set(&p.idleTimeout, asTimeout),
		"models":               func(v value) { p.readModels(v, value.someFields, (*traits).dshModelFields) },
	}
}

func (t *traits) dshModelFields() fields {
	return fields{
		"contextWindow":    set(&t.contextWindow, asTokens),
		"maxTokens":        set(&t.maxTokens, asTokens),
		"reasoningEfforts": set(&t.efforts, asEfforts),
		"compat":           t.readCompat,
		"input":            t.readModalities,
		"inputModalities":  t.readModalities,
	}
}

func (t *traits) readCompat(v value) {
	v.someFields(fields{
		"thinkingFormat": set(&t.thinkingFormat, asText),
		"maxTokensField": set(&t.maxTokensField, asMaxTokensField),
	})
}

func (t *traits) readModalities(v value) {
	if kinds := listOf(asText)(v); len(kinds) > 0 {
		t.textOnly = new(!slices.Contains(kinds, "image"))
	}
}

// readMoAPrices drops a bad row, as the dsh-moa plugin does, but says so.
func (s *Settings) readMoAPrices(v value) {
	s.warn(v.try(func(v value) {
		v.someFields(fields{"prices": func(v value) {
			for key, row := range v.entries() {
				var price Price
				err := row.try(func(v value) { price = asPrice(v, value.someFields) })
				if s.warn(err); err == nil {
					s.Prices[strings.ToLower(key)] = price
				}
			}
		}})
	}))
}

func (s *Settings) warn(err error) {
	if err != nil {
		s.Warnings = append(s.Warnings, reason(err))
	}
}

// reason is an error's message without its code.
func reason(err error) string { return strings.TrimPrefix(err.Error(), CodeInvalid+": ") }
