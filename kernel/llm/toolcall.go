package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

const maxToolCalls = 1024

// NewToolCall makes a ToolCall from the arguments as a model wrote them.
// Broken JSON is never repaired: closing its brackets would write half a file.
func NewToolCall(id, name, arguments string) ToolCall {
	call := ToolCall{ID: id, Name: name}
	if name == "" {
		// Providers refuse a history that holds a nameless call.
		return ToolCall{ID: id, Name: "unnamed", Arguments: "{}", Malformed: "the call names no tool"}
	}
	call.Arguments, call.Malformed = checkArguments(arguments)
	return call
}

// checkArguments returns a JSON object, which is {} if there is a problem.
func checkArguments(arguments string) (object, problem string) {
	trimmed := strings.Trim(arguments, " \t\r\n")
	if trimmed == "" || trimmed == "null" {
		return "{}", ""
	}
	if trimmed[0] == '{' && json.Valid([]byte(trimmed)) {
		return arguments, ""
	}
	decoder := json.NewDecoder(strings.NewReader(trimmed))
	err := decoder.Decode(new(json.RawMessage))
	syntax, isSyntax := errors.AsType[*json.SyntaxError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return "{}", "the arguments are not valid JSON: they end early, as if cut off; if they were long, work in smaller pieces"
	case isSyntax:
		return "{}", fmt.Sprintf("the arguments are not valid JSON: %v at byte %d", err, syntax.Offset)
	case trimmed[0] != '{':
		return "{}", "the arguments must be a JSON object"
	default:
		return "{}", "the arguments are not valid JSON: more follows the first object; give each call exactly one"
	}
}

// A callPiece is a fragment of a streamed call. Any field may be missing, and
// an empty one counts as missing.
type callPiece struct {
	index               *int
	id, name, arguments string
	extra               map[string]json.RawMessage
}

func (p *callPiece) UnmarshalJSON(data []byte) error {
	var known struct {
		Index    *int   `json:"index"`
		ID       string `json:"id"`
		Function struct {
			Name      string          `json:"name"`
			Arguments json.RawMessage `json:"arguments"`
		} `json:"function"`
	}
	if err := cmp.Or(json.Unmarshal(data, &known), json.Unmarshal(data, &p.extra)); err != nil {
		return err
	}
	for name, value := range p.extra {
		if name == "index" || name == "id" || name == "type" || name == "function" || string(value) == "null" {
			delete(p.extra, name)
		}
	}
	p.index, p.id, p.name = known.Index, known.ID, known.Function.Name
	if json.Unmarshal(known.Function.Arguments, &p.arguments) != nil {
		p.arguments = string(known.Function.Arguments) // the object itself, not a string that holds it
	}
	return nil
}

type callDraft struct {
	index     *int
	id, name  string
	arguments []byte
	extra     map[string]json.RawMessage
}

type callDrafts []*callDraft

// add joins p to its call and returns the number of bytes that it brought.
func (calls *callDrafts) add(p callPiece) int {
	call := calls.continuedBy(p)
	if call == nil {
		call = &callDraft{index: p.index}
		*calls = append(*calls, call)
	}
	size := len(p.arguments) - len(call.id) - len(call.name)
	call.id, call.name = cmp.Or(call.id, p.id), cmp.Or(call.name, p.name)
	call.arguments = append(call.arguments, p.arguments...)
	for name, value := range p.extra {
		if call.extra == nil {
			call.extra = map[string]json.RawMessage{}
		}
		call.extra[name] = value
		size += len(name) + len(value)
	}
	return size + len(call.id) + len(call.name)
}

// continuedBy returns the call that p belongs to, or nil if p starts one.
func (calls callDrafts) continuedBy(p callPiece) *callDraft {
	for _, call := range slices.Backward(calls) {
		sameIndex := p.index == nil || call.index == nil || *p.index == *call.index
		sameID := p.id == "" || call.id == "" || p.id == call.id
		if sameIndex && sameID {
			if call.isFollowedBy(p) {
				return nil
			}
			return call
		}
	}
	// A gateway may number the fragments rather than the calls.
	if last := len(calls) - 1; last >= 0 && p.name == "" && (p.id == "" || p.id == calls[last].id) {
		return calls[last]
	}
	return nil
}

// isFollowedBy recognises a second whole call from a server that gives its
// calls neither ids nor distinct indexes.
func (call *callDraft) isFollowedBy(p callPiece) bool {
	return p.id == "" && p.name != "" && (p.index == nil || p.name != call.name) &&
		strings.HasPrefix(p.arguments, "{") && bytes.HasSuffix(call.arguments, []byte("}")) && json.Valid([]byte(p.arguments))
}

func (calls callDrafts) finish(position int) []ToolCall {
	var finished []ToolCall
	taken := map[string]bool{"": true}
	for _, draft := range calls {
		if draft.name == "" && len(draft.arguments) == 0 {
			continue
		}
		id := draft.id
		for n := len(finished); taken[id]; n++ {
			id = fmt.Sprintf("call_%d_%d", position, n)
		}
		taken[id] = true
		call := NewToolCall(id, draft.name, string(draft.arguments))
		call.Extra = draft.extra
		finished = append(finished, call)
	}
	return finished
}
