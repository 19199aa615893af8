package hostlink

import (
	"reflect"
	"slices"

	"github.com/orbit/orbit/kernel/llm"
)

// mirrorSlots is above the number of conversations that a run has going at once.
const mirrorSlots = 8

// A mirror knows the conversations that the host holds, so that a message
// crosses the link once and a turn costs only what is new.
type mirror struct {
	held []*mirrored // least recently used first
}

type mirrored struct {
	slot     int
	provider string
	request  llm.Request
}

// A continuation is a request, told as a change to the conversation in a slot.
type continuation struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
	Effort   string `json:"effort,omitempty"`
	Slot     int    `json:"slot"`
	// Keep counts the slot's messages that stay. At 0 it begins anew, with Tools.
	Keep     int            `json:"keep"`
	Messages []*llm.Message `json:"messages"`
	Tools    []llm.Tool     `json:"tools,omitempty"`
}

// advance must be called in the order in which the host reads its results.
func (m *mirror) advance(provider string, request llm.Request) continuation {
	at, keep := 0, 0
	for i, held := range m.held {
		if shared := held.shares(provider, request); shared > keep {
			at, keep = i, shared
		}
	}
	used := &mirrored{slot: len(m.held)}
	if keep > 0 || len(m.held) == mirrorSlots {
		used = m.held[at]
		m.held = slices.Delete(m.held, at, at+1)
	}
	m.held = append(m.held, used)

	next := continuation{Provider: provider, Model: request.Model, Effort: request.Effort, Slot: used.slot, Keep: keep, Messages: request.Messages[keep:]}
	if keep == 0 {
		next.Tools = request.Tools
	}
	request.Messages = used.request.Messages[:keep] // the caller may rewrite its own slice
	request.Messages = append(request.Messages, next.Messages...)
	used.provider, used.request = provider, request
	return next
}

// shares compares messages by address, since one that was sent never changes.
func (h *mirrored) shares(provider string, request llm.Request) int {
	count := 0
	for count < min(len(h.request.Messages), len(request.Messages)) && h.request.Messages[count] == request.Messages[count] {
		count++
	}
	if count == 0 || h.provider != provider || h.request.Model != request.Model || !reflect.DeepEqual(h.request.Tools, request.Tools) {
		return 0
	}
	return count
}
