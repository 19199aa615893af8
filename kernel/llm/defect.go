package llm

import "strings"

// callMarkup opens a tool call in the models' own formats. The server should
// have parsed it; as text it means that nothing was run.
var callMarkup = []string{
	"<｜DSML｜", "<｜｜DSML｜", "</｜DSML｜", "</｜｜DSML｜", "<|DSML|", "<||DSML|", "<｜tool▁call", // DeepSeek
	"<|tool_call",               // Kimi
	"<tool_call>", "<function=", // Qwen, GLM
}

// NewReply makes a Reply of an assistant's message, setting its thinking apart
// and naming its Defect. A defective reply keeps no tool calls. It is for
// Models other than Client, which should judge replies by the same rules.
func NewReply(m Message, cutOff bool) Reply {
	m.Role = RoleAssistant
	m.liftThinking()
	var defect Defect
	switch {
	case cutOff:
		defect, m.ToolCalls = DefectCutOff, nil
	case len(m.ToolCalls) > 0:
	case strings.TrimSpace(m.Content) == "":
		defect = DefectEmpty
	case indexInProse(m.Content, callMarkup...) >= 0:
		defect = DefectMarkup
	}
	return Reply{Message: m, Defect: defect}
}

// indexInProse finds the first of tags, all of which start with "<", outside
// Markdown code: an answer may quote a tag, and a proposed file may hold one.
func indexInProse(s string, tags ...string) int {
	for at := 0; ; {
		next := strings.IndexAny(s[at:], "<`")
		if next < 0 {
			return -1
		}
		if at += next; s[at] == '`' {
			at += codeLength(s[at:])
			continue
		}
		for _, tag := range tags {
			if strings.HasPrefix(s[at:], tag) {
				return at
			}
		}
		at++
	}
}

// codeLength measures the code span or fenced block that s starts with.
func codeLength(s string) int {
	body := strings.TrimLeft(s, "`")
	ticks := s[:len(s)-len(body)]
	if end := strings.IndexAny(body, "`\n"); end >= 0 && strings.HasPrefix(body[end:], ticks) {
		return end + 2*len(ticks)
	}
	length := len(ticks)
	if length < 3 {
		return length
	}
	for line := range strings.Lines(body) {
		if length += len(line); strings.HasPrefix(strings.TrimSpace(line), ticks) {
			break
		}
	}
	return length
}
