package llm

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	openai "github.com/sashabaranov/go-openai"
)

// A chunk is one event of a stream, or a whole reply that was not streamed.
type chunk struct {
	Model       string     `json:"model"`
	Fingerprint string     `json:"system_fingerprint"`
	Usage       *wireUsage `json:"usage"`
	Error       any        `json:"error"`
	Choices     []struct {
		Delta        *delta     `json:"delta"`
		Message      *delta     `json:"message"`
		FinishReason string     `json:"finish_reason"`
		Usage        *wireUsage `json:"usage"` // Moonshot
		Error        any        `json:"error"` // OpenRouter
	} `json:"choices"`
}

type delta struct {
	Content          content           `json:"content"`
	Refusal          string            `json:"refusal"`
	ReasoningContent *string           `json:"reasoning_content"`
	Reasoning        string            `json:"reasoning"`
	ReasoningDetails []json.RawMessage `json:"reasoning_details"`
	ToolCalls        []callPiece       `json:"tool_calls"`
}

// content is text that comes as a string or as a list of parts.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []openai.ChatMessagePart
	err := json.Unmarshal(data, &parts)
	var joined strings.Builder
	for _, part := range parts {
		joined.WriteString(part.Text)
	}
	*c = content(joined.String())
	return err
}

// A draft gathers chunks. Nothing leaves it until the stream has ended well.
type draft struct {
	content            strings.Builder
	reasoning          reasoningDraft
	calls              callDrafts
	usage              *Usage
	model, fingerprint string
	finish             string
	size               int // bytes of the model's own output
}

// read takes in a whole stream, calling onProgress whenever the reply grows.
func (d *draft) read(chunks interface{ RecvRaw() ([]byte, error) }, onProgress func()) error {
	for {
		raw, err := chunks.RecvRaw()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		before := d.size
		if err := d.add(raw); err != nil {
			return err
		}
		if d.size > maxReplyBytes || len(d.calls) > maxToolCalls {
			return errTooLong
		}
		if d.size > before {
			onProgress()
		}
	}
}

func (d *draft) add(raw []byte) error {
	var c chunk
	if err := json.Unmarshal(raw, &c); err != nil {
		return &Fault{Kind: FaultInvalid, Message: fmt.Sprintf("unreadable event (%v): %s", err, oneLine(string(raw)))}
	}
	if c.Error != nil && c.Error != "" {
		return streamFault(raw)
	}
	d.model, d.fingerprint = cmp.Or(c.Model, d.model), cmp.Or(c.Fingerprint, d.fingerprint)
	d.usage = cmp.Or(c.Usage.normalized(), d.usage)
	if len(c.Choices) == 0 {
		return nil
	}
	choice := c.Choices[0]
	if choice.Error != nil {
		return streamFault(raw)
	}
	d.usage = cmp.Or(c.Usage.normalized(), choice.Usage.normalized(), d.usage)
	d.finish = cmp.Or(choice.FinishReason, d.finish)
	if piece := cmp.Or(choice.Delta, choice.Message); piece != nil {
		n, _ := d.content.WriteString(string(piece.Content) + piece.Refusal)
		d.size += n + d.reasoning.add(piece)
		for _, call := range piece.ToolCalls {
			if len(d.calls) <= maxToolCalls {
				d.size += d.calls.add(call)
			}
		}
	}
	return nil
}

// reply commits the draft. Position, the length of the conversation so far,
// names the calls that came without an id.
func (d *draft) reply(position, outputLimit int) (Reply, *Fault) {
	cutOff, fault := d.ending()
	if fault != nil {
		return Reply{}, fault
	}
	// Some servers close a call that ran into the limit and call that success.
	if len(d.calls) > 0 && outputLimit > 0 && d.usage != nil && d.usage.OutputTokens == outputLimit {
		cutOff = true
	}
	m := Message{Content: d.content.String(), ToolCalls: d.calls.finish(position)}
	d.reasoning.finish(&m)
	reply := NewReply(m, cutOff)
	reply.Usage, reply.Model, reply.Fingerprint = d.usage, d.model, d.fingerprint
	return reply, nil
}

// ending accepts only the finish reasons known to mean that the model, rather
// than something between it and us, ended the reply.
func (d *draft) ending() (cutOff bool, fault *Fault) {
	switch strings.ToLower(d.finish) {
	case "stop", "tool_calls", "function_call", "end_turn", "tool_use", "stop_sequence", "eos", "eos_token":
		return false, nil
	case "length", "max_tokens", "model_length":
		return true, nil
	case "model_context_window_exceeded":
		return false, &Fault{Kind: FaultContextOverflow, Message: "the reply ran into the end of the context window"}
	case "":
		if d.size == 0 {
			return false, &Fault{Kind: FaultEmpty, Message: "the response held no reply"}
		}
		return false, &Fault{Kind: FaultNetwork, Message: "the stream ended before the reply did"}
	default:
		return false, &Fault{Kind: FaultServer, Message: fmt.Sprintf("the provider broke off the reply (finish reason %q)", oneLine(d.finish))}
	}
}
