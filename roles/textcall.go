package roles

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/orbit/orbit/kernel/llm"
)

// jsonCall opens a tool call that a small model wrote out without its tags.
var jsonCall = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^[ \[]*\{\s*["']name["']: *["']([\w-]+)["'],\s*["'](?:arguments|parameters)["']:`)
})

// callsInText reports whether a reply that looks like a final answer meant to
// call one of the session's tools. Code that follows other text is a quotation.
func (s *Session) callsInText(reply llm.Message) bool {
	if len(reply.ToolCalls) > 0 {
		return false
	}
	const fence = "```"
	text, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(reply.Content), fence), fence)
	match := jsonCall().FindStringSubmatch(text)
	return match != nil && slices.ContainsFunc(s.tools, func(tool llm.Tool) bool { return tool.Name == match[1] })
}
