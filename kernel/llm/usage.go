package llm

import (
	"cmp"
	"fmt"
)

type wireUsage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
	Details    struct {
		Cached     int `json:"cached_tokens"`
		CacheWrite int `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
	CacheHit int `json:"prompt_cache_hit_tokens"` // DeepSeek
	Cached   int `json:"cached_tokens"`           // Moonshot
}

// normalized returns nil for the zeros that some servers send in place of a
// count, since no request is free.
func (w *wireUsage) normalized() *Usage {
	if w == nil || (w.Prompt <= 0 && w.Completion <= 0) {
		return nil
	}
	const most = 1 << 29 // keeps the sums from overflowing
	prompt := clamp(w.Prompt, most)
	read := clamp(cmp.Or(w.Details.Cached, w.CacheHit, w.Cached), prompt)
	written := clamp(w.Details.CacheWrite, prompt-read)
	// Some providers bill thinking as output but count it only in the total.
	output := max(clamp(w.Completion, most), clamp(w.Total, most)-prompt)
	return &Usage{
		InputTokens: prompt - read - written, CacheReadTokens: read, CacheWriteTokens: written,
		OutputTokens: output, TotalTokens: prompt + output,
	}
}

func clamp(n, most int) int { return min(max(n, 0), most) }

const smallWindowHint = "raise the server's context length (for Ollama, OLLAMA_CONTEXT_LENGTH) and set contextWindow to match"

// shortfallWarning notices a server that drops the start of a long prompt and
// answers as if nothing had happened.
func shortfallWarning(req Request, usage *Usage) string {
	if usage == nil {
		return ""
	}
	estimate := 0
	for _, m := range req.Messages {
		// Servers may rightly drop old reasoning, and count images their own way.
		estimate += EstimateTokens(&Message{Content: m.Content, ToolCalls: m.ToolCalls})
	}
	counted := usage.TotalTokens - usage.OutputTokens
	if estimate < 4096 || counted == 0 || counted > estimate/3 {
		return ""
	}
	// With no figures in it, each turn's warning is the same one.
	return fmt.Sprintf("%s counted under a third of the prompt's tokens, so it may have dropped the goal and constraints; %s", req.Model, smallWindowHint)
}
