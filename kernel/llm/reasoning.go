package llm

import (
	"cmp"
	"encoding/json"
	"strings"
)

// The values of Message.ReasoningForm.
const (
	formReasoning = "reasoning"
	formTags      = "think_tags"
	// formBlank records an empty reasoning_content: the server thinks, and
	// will want the field back, although this turn has nothing in it.
	formBlank = "blank"
)

const (
	thinkOpen  = "<think>"
	thinkClose = "</think>"
)

func (m *Message) hasReasoning() bool {
	return m.Reasoning != "" || m.ReasoningForm != "" || len(m.ReasoningDetails) > 0
}

type reasoningDraft struct {
	text    strings.Builder
	form    string
	details []*detailDraft
}

// A detailDraft is one block of OpenRouter's reasoning_details. Its text comes
// in fragments, but its signature is valid only for the whole.
type detailDraft struct {
	fields map[string]any
	text   strings.Builder
}

// add takes the reasoning out of d and returns its size in bytes.
func (r *reasoningDraft) add(d *delta) int {
	before := r.text.Len()
	switch {
	case d.ReasoningContent != nil && *d.ReasoningContent != "":
		// A server that sends both fields puts the same text in each.
		r.text.WriteString(*d.ReasoningContent)
		r.form = ""
	case d.Reasoning != "":
		r.text.WriteString(d.Reasoning)
		r.form = formReasoning
	case d.ReasoningContent != nil && before == 0:
		r.form = formBlank
	}
	size := r.text.Len() - before
	for _, raw := range d.ReasoningDetails {
		var fields map[string]any
		if json.Unmarshal(raw, &fields) == nil && len(fields) > 0 {
			size += r.addDetail(fields, len(raw))
		}
	}
	return size
}

func (r *reasoningDraft) addDetail(fields map[string]any, size int) int {
	if len(r.details) == 0 || !r.details[len(r.details)-1].isContinuedBy(fields) {
		r.details = append(r.details, &detailDraft{fields: map[string]any{}})
		size += 512 // roughly what a block costs in memory, however small
	}
	block, textField := r.details[len(r.details)-1], detailTextField(fields)
	for name, value := range fields {
		if text, ok := value.(string); ok && name == textField {
			block.text.WriteString(text)
			value = block.text.String()
		}
		if _, known := block.fields[name]; !known || (value != nil && value != "") {
			block.fields[name] = value
		}
	}
	return size
}

func (block *detailDraft) isContinuedBy(fields map[string]any) bool {
	index, _ := fields["index"].(float64)
	blockIndex, _ := block.fields["index"].(float64)
	field := detailTextField(fields)
	return field != "" && field == detailTextField(block.fields) && index == blockIndex
}

func detailTextField(fields map[string]any) string {
	switch fields["type"] {
	case "reasoning.text":
		return "text"
	case "reasoning.summary":
		return "summary"
	default:
		return ""
	}
}

func (r *reasoningDraft) finish(m *Message) {
	m.Reasoning, m.ReasoningForm = r.text.String(), r.form
	if len(r.details) == 0 {
		return
	}
	blocks := make([]map[string]any, len(r.details))
	for i, block := range r.details {
		blocks[i] = block.fields
	}
	m.ReasoningDetails, _ = marshal(blocks) // decoded from JSON, so it encodes
}

// liftThinking moves <think> blocks out of the text, so that a draft of a
// decision is never read as the decision.
func (m *Message) liftThinking() {
	var answer, thinking strings.Builder
	rest := m.Content
	for {
		at := indexInProse(rest, thinkOpen, thinkClose)
		if at < 0 {
			break
		}
		before, after := rest[:at], rest[at:]
		if inside, opens := strings.CutPrefix(after, thinkOpen); opens {
			thought, tail, closed := strings.Cut(inside, thinkClose)
			if !closed && strings.TrimSpace(before) != "" {
				break // a mention of the tag
			}
			answer.WriteString(before)
			thinking.WriteString(thought)
			rest = tail
			continue
		}
		if m.Reasoning != "" || len(rest) < len(m.Content) || strings.HasSuffix(before, " ") {
			break // a mention of the tag
		}
		// The chat template opened the block as part of the prompt.
		thinking.WriteString(before)
		rest = after[len(thinkClose):]
	}
	if len(rest) == len(m.Content) {
		return
	}
	if m.Reasoning == "" {
		m.ReasoningForm = formTags
	}
	m.Content, m.Reasoning = strings.TrimSpace(answer.String()+rest), cmp.Or(m.Reasoning, thinking.String())
}
