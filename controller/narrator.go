package controller

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/orbit/orbit/internal/workspace"
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/roles"
	"github.com/orbit/orbit/state"
	"github.com/orbit/orbit/tools"
)

// A narrator turns a journal's records into events.
type narrator struct {
	state  *state.State
	warned []string
}

// tell takes each record in order, with the summary that includes it.
func (n *narrator) tell(record *kernel.Record, sum *summary) []Event {
	var events []Event
	switch {
	case record.Type == kernel.Window:
		events = []Event{{Kind: EventDrive}}
	case isSave(record):
		if saved, err := sum.lastState(); err == nil {
			events = append([]Event{{Kind: EventState, State: saved}}, milestones(n.state, saved)...)
			n.state = saved
		}
	case record.Channel == roles.Channel:
		events = sessionEvents(record, sum)
	case record.Channel == tools.ChannelName:
		events = []Event{toolEvent(record)}
	case record.Channel == workspace.ChannelName:
		events = workspaceEvents(record)
	}
	for _, warning := range sum.Warnings {
		if !slices.Contains(n.warned, warning) {
			n.warned, events = append(n.warned, warning), append(events, Event{Kind: EventWarning, Title: warning})
		}
	}
	for i := range events {
		e := &events[i]
		e.Seq, e.At, e.Stream, e.Millis = record.Seq, record.At, record.Stream, record.Millis
		e.Role, _, _ = strings.Cut(record.Stream, "/")
		if e.Step == "" && n.state != nil && n.state.Current() != nil {
			e.Step = n.state.Current().ID
		}
	}
	return events
}

// decoded is empty where a record has no such part.
func decoded[T any](raw json.RawMessage) (value T) {
	_ = json.Unmarshal(raw, &value)
	return value
}

func sessionEvents(record *kernel.Record, sum *summary) []Event {
	switch {
	case record.Method == roles.MethodModel && record.Type == kernel.Intent:
		return []Event{{Kind: EventAsking, Title: decoded[roles.ModelArgs](record.Args).Route.String()}}
	case record.Method == roles.MethodModel && record.Error != nil:
		return []Event{{Kind: EventReply, Text: record.Error.Error(), Failed: true, Usage: sum.Meter.usage()}}
	case record.Error != nil:
	case record.Method == roles.MethodModel:
		result := decoded[roles.ModelResult](record.Result)
		event := Event{Kind: EventReply, Text: result.Message.Content, Reasoning: result.Message.Reasoning, Usage: sum.Meter.usage()}
		if event.Failed = result.Defect != ""; event.Failed {
			event.Text = "an unusable reply (" + string(result.Defect) + ")"
		}
		for _, call := range result.Message.ToolCalls {
			event.Calls = append(event.Calls, ToolCall{call.Name, call.Arguments})
		}
		return []Event{event}
	case record.Method == roles.MethodOpen:
		opening := decoded[roles.Opening](record.Args)
		return []Event{{Kind: EventPrompt, Title: opening.Route.String(), Text: opening.Prompt}}
	case record.Method == roles.MethodSay:
		return []Event{{Kind: EventTold, Text: decoded[roles.Said](record.Args).Text}}
	case record.Method == roles.MethodReject:
		return []Event{{Kind: EventTold, Text: decoded[roles.Rejection](record.Args).Reason, Failed: true}}
	case record.Method == roles.MethodNotes:
		var events []Event
		for _, note := range decoded[[]roles.Note](record.Result) {
			events = append(events, Event{Kind: EventTold, Title: "note", Text: note.Text})
		}
		return events
	}
	return nil
}

func toolTitle(record *kernel.Record) string {
	args := decoded[tools.CallArgs](record.Args)
	return strings.TrimSpace(cmp.Or(args.Tool, record.Method) + " " + args.Summary)
}

func toolEvent(record *kernel.Record) Event {
	event := Event{Kind: EventTool, Title: toolTitle(record)}
	switch result := decoded[tools.Result](record.Result); {
	case record.Type == kernel.Intent:
		event.Kind = EventWorking
	case record.Error != nil:
		event.Text, event.Failed = record.Error.Error(), true
	default:
		event.Text, event.Failed = result.Text, result.IsError || result.Denial != nil || result.ExitCode != nil && *result.ExitCode != 0
	}
	return event
}

func workspaceEvents(record *kernel.Record) []Event {
	if record.Type != kernel.Intent {
		return nil
	}
	var commands []string
	for _, check := range decoded[workspace.CheckArgs](record.Args).Checks {
		commands = append(commands, check.Command)
	}
	return []Event{{Kind: EventWorking, Title: record.Method + " " + strings.Join(commands, "; ")}}
}
