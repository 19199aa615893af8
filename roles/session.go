package roles

import (
	"context"
	"slices"
	"strings"

	"github.com/orbit/orbit/internal/workspace"
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/kernel/llm"
	"github.com/orbit/orbit/state"
	"github.com/orbit/orbit/tools"
)

const submitPrefix = "submit_"

const (
	maxRejections = 2 // times that a role is asked again after a bad answer
	maxDefects    = 3 // times in a row that a model is asked again after an unusable reply
)

// A Spec describes a session.
type Spec struct {
	Opening
	StallMs int64
	// Check, if set, judges the answer: the arguments of the Submit tool or,
	// without one, the reply's text.
	Check func(answer string) *Rejection
	// Missing is the code of the rejection for an answer that is not a call of Submit.
	Missing string
	// Replies tell the user's words among the Supervisor's messages.
	Replies []state.Reply
}

// OutcomeKind says why a session returned.
type OutcomeKind int

// The kinds of outcome.
const (
	// Done: the role has given its answer.
	Done OutcomeKind = iota
	// Interrupted: the conversation itself has gone wrong.
	Interrupted
	// Blocked: a guard denied a call.
	Blocked
	// Halted: something outside ended the drive. The conversation is untouched,
	// and the next drive tries the same call again.
	Halted
)

// An Outcome is how a session's run ended.
type Outcome struct {
	Kind    OutcomeKind
	Answer  string        // if Done
	Failure *kernel.Error // otherwise
}

// A Session is one conversation of one role.
type Session struct {
	stream *kernel.Stream
	spec   Spec
	opened bool
	tools  []llm.Tool
	conversation

	calls   []llm.ToolCall // of the last reply, not yet answered
	queued  []*llm.Message // for the model, once those are answered
	answer  *string        // a reply with no call, not yet judged
	outcome *Outcome       // stands until the Supervisor says something
	told    int            // how many of the Supervisor's messages are in the conversation

	// cutShort says that a crash ended the stream in the middle of a tool call.
	cutShort bool

	repeats                                    repeats
	rejections, defects, overflows, badRequest int
	notesTaken, jobsStarted, jobsLost          bool

	// Actions, Notes and Spent are what the role has done, heard and used so far.
	Actions []Action
	Notes   []Note
	Spent   state.Usage
}

// Open returns the session of a stream. If earlier drives began it, it goes on
// where they left it, with the opening that they recorded.
func Open(stream *kernel.Stream, spec Spec) (*Session, error) {
	s := &Session{stream: stream, spec: spec}
	for _, record := range stream.Past() {
		if record.Type == kernel.Intent {
			s.cutShort = record.Channel == tools.ChannelName && len(s.calls) > 0
			continue
		}
		if _, err := s.apply(record); err != nil {
			return nil, err
		}
	}
	s.notesTaken, s.jobsLost = false, s.jobsStarted
	return s, nil
}

// Run goes on until there is an outcome. Messages are all that the Supervisor
// has ever had to say; one that the session has not heard yet lifts its last
// outcome. An error means that the gateway cannot go on.
func (s *Session) Run(ctx context.Context, messages ...string) (Outcome, error) {
	for {
		call, outcome := s.next(messages)
		if outcome != nil {
			return *outcome, nil
		}
		record, err := s.stream.Call(ctx, call)
		if err != nil {
			return Outcome{}, err
		}
		if halt, err := s.apply(record); halt != nil || err != nil {
			return Outcome{Kind: Halted, Failure: halt}, err
		}
	}
}

// next picks the call to make, or the outcome to return. It changes nothing.
func (s *Session) next(messages []string) (kernel.Call, *Outcome) {
	switch {
	case !s.opened:
		return own(MethodOpen, s.spec.Opening)
	case s.spec.Role == Executor && len(s.tools) == 0:
		return kernel.Call{}, &Outcome{Kind: Halted, Failure: kernel.Errorf(CodeNoTools, "executorTools leaves this step no tool; add some to that setting, or remove it")}
	case s.cutShort:
		// The gateway knows the call as interrupted only if it is the stream's
		// next. After anything else it would run a second time.
		return s.nextTool(s.calls[0])
	case s.told < len(messages):
		text := messages[s.told]
		fromUser := slices.ContainsFunc(s.spec.Replies, func(r state.Reply) bool { return Tell(TellReply, r.Text) == text })
		return own(MethodSay, Said{Number: s.told + 1, Text: text, FromUser: fromUser})
	case s.outcome != nil:
		return kernel.Call{}, s.outcome
	case len(s.calls) > 0:
		return s.nextTool(s.calls[0])
	case s.answer != nil && s.spec.Submit != nil:
		return own(MethodReject, Rejection{s.spec.Missing, "Text is not read here, only a call of the tool."})
	case s.answer != nil:
		return s.judge(*s.answer)
	case s.repeats.suspect:
		return workspace.TreeCall(), nil
	case s.jobsLost:
		return own(MethodSay, Said{Text: notice("jobs_lost", nil)})
	case s.spec.Role == Executor && !s.notesTaken:
		return own(MethodNotes, nil)
	}
	return kernel.Call{
		Channel: Channel, Method: MethodModel,
		Args:  ModelArgs{Role: s.spec.Role, Route: s.spec.Route, Digest: s.fingerprint(), StallMs: s.spec.StallMs},
		Input: llm.Request{Model: s.spec.Route.Model, Effort: s.spec.Route.ReasoningEffort, Messages: s.messages, Tools: s.tools},
	}, nil
}

func (s *Session) nextTool(call llm.ToolCall) (kernel.Call, *Outcome) {
	submit := s.spec.Submit
	switch {
	case submit != nil && call.Name == submit.Name && call.Malformed != "":
		return own(MethodReject, Rejection{s.spec.Missing, call.Malformed})
	case submit != nil && call.Name == submit.Name:
		return s.judge(call.Arguments)
	case submit != nil && strings.HasPrefix(call.Name, submitPrefix), len(s.tools) == 0 && s.spec.Check != nil:
		// Reaching for any other tool is a slip, not an answer, and the tools explain it.
		return own(MethodReject, Rejection{s.spec.Missing, "You have no tool named " + call.Name + "."})
	}
	return tools.NewCall(tools.Grant{Role: s.spec.Role, Capabilities: s.spec.Capabilities}, call), nil
}

func (s *Session) judge(answer string) (kernel.Call, *Outcome) {
	if s.spec.Check != nil {
		if rejection := s.spec.Check(answer); rejection != nil {
			return own(MethodReject, rejection)
		}
	}
	return kernel.Call{}, &Outcome{Kind: Done, Answer: answer}
}

func own(method string, args any) (kernel.Call, *Outcome) {
	return kernel.Call{Channel: Channel, Method: method, Args: args}, nil
}
