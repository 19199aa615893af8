package llm

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A dialect is everything that differs between providers. The zero value is
// the generic one.
type dialect struct {
	maxTokensField string
	thinkingFormat string
	noUsageOption  bool
	history        historyStyle
}

// A historyStyle says how past assistant turns are written.
type historyStyle struct {
	reasoning reasoningRule
	// filler stands in for the reasoning of a turn that had none.
	filler string
	// omitEmptyContent leaves out "content":"" beside tool calls.
	omitEmptyContent bool
}

// A reasoningRule says which assistant turns carry reasoning_content.
type reasoningRule int

const (
	reasoningOnceSeen reasoningRule = iota // from the first turn that had reasoning
	reasoningAlways
	reasoningNever
)

const (
	maxTokens           = "max_tokens"
	maxCompletionTokens = "max_completion_tokens"
)

var dialects = map[string]dialect{
	"":           {},
	"dashscope":  {thinkingFormat: "qwen"},
	"deepseek":   {thinkingFormat: "deepseek", history: historyStyle{reasoning: reasoningAlways}},
	"gemini":     {history: historyStyle{reasoning: reasoningNever}},
	"moonshot":   {thinkingFormat: "zai", history: historyStyle{reasoning: reasoningAlways, filler: " ", omitEmptyContent: true}},
	"ollama":     {},
	"openai":     {maxTokensField: maxCompletionTokens, history: historyStyle{reasoning: reasoningNever}},
	"openrouter": {thinkingFormat: "openrouter"},
	"zai":        {thinkingFormat: "zai"},
}

// A thinkingFormat holds the JSON fields that turn thinking on and off.
// EFFORT stands for the effort, as a JSON string.
type thinkingFormat struct{ on, off string }

var thinkingFormats = map[string]thinkingFormat{
	"deepseek":           {`{"thinking":{"type":"enabled"},"reasoning_effort":EFFORT}`, `{"thinking":{"type":"disabled"}}`},
	"openai":             {`{"reasoning_effort":EFFORT}`, `{"reasoning_effort":"none"}`},
	"openrouter":         {`{"reasoning":{"effort":EFFORT}}`, `{"reasoning":{"effort":"none"}}`},
	"qwen":               {`{"enable_thinking":true}`, `{"enable_thinking":false}`},
	"qwen-chat-template": {`{"chat_template_kwargs":{"enable_thinking":true}}`, `{"chat_template_kwargs":{"enable_thinking":false}}`},
	"zai":                {`{"thinking":{"type":"enabled"}}`, `{"thinking":{"type":"disabled"}}`},
}

func dialectOf(e Endpoint) (dialect, error) {
	d, err := lookUp(dialects, "dialect", e.Dialect)
	d.maxTokensField = cmp.Or(e.MaxTokensField, d.maxTokensField, maxTokens)
	d.thinkingFormat = cmp.Or(e.ThinkingFormat, d.thinkingFormat, "openai")
	return d, err
}

func lookUp[T any](table map[string]T, what, name string) (T, error) {
	value, ok := table[name]
	if !ok {
		return value, fmt.Errorf("unknown %s %q; use one of %q", what, name, slices.Sorted(maps.Keys(table)))
	}
	return value, nil
}

// corrected returns the dialect that a server's refusal asks for, or d itself.
// It lets a gateway to an unknown provider work with no settings.
func (d dialect) corrected(refusal string) dialect {
	refusal = strings.ToLower(refusal)
	unwanted := containsAny(refusal, "unsupported", "not supported", "not permitted", "not allowed", "unknown", "unrecognized", "extra_forbidden")
	aboutReasoning := strings.Contains(refusal, "reasoning_content")
	switch {
	case aboutReasoning && containsAny(refusal, "passed back", "missing"):
		if d.history.reasoning == reasoningAlways {
			d.history.filler = " "
		}
		d.history.reasoning = reasoningAlways
	case aboutReasoning && unwanted:
		d.history.reasoning = reasoningNever
	case unwanted && strings.Contains(refusal, maxTokens) && strings.Contains(refusal, maxCompletionTokens):
		d.maxTokensField = maxCompletionTokens
	case unwanted && strings.Contains(refusal, "stream_options"):
		d.noUsageOption = true
	case strings.Contains(refusal, "text content is empty"):
		d.history.omitEmptyContent = true
	}
	return d
}

func containsAny(s string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(s, phrase) })
}
