package roles

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/kernel/llm"
	"github.com/orbit/orbit/tools"
)

// An Action is a tool call as the Supervisor saw it end.
type Action struct {
	Tool, Subject string
	Status        string // "ok", "exit 1", "failed", "denied" or "interrupted"
}

func (a Action) String() string { return fmt.Sprintf("%s %s: %s", a.Tool, a.Subject, a.Status) }

// apply folds the record that ended a call into the session. It returns the
// record's error if that ends the drive.
func (s *Session) apply(record *kernel.Record) (halt *kernel.Error, err error) {
	s.cutShort = false
	switch {
	case record.Channel == tools.ChannelName:
		halt, err = s.applyTool(record)
	case record.Error != nil && record.Method == MethodModel:
		halt = s.applyModelFailure(record.Error)
	case record.Error != nil:
		halt = record.Error
	case record.Channel != Channel:
		err = s.applyTree(record)
	default:
		err = s.applyOwn(record)
	}
	if err != nil {
		return nil, fmt.Errorf("journal record %d does not fit its conversation: %w", record.Seq, err)
	}
	if s.opened && len(s.calls) == 0 {
		// A provider refuses any message between a call and its result.
		s.add(s.queued...)
		s.queued = nil
		s.fit()
	}
	return halt, nil
}

func (s *Session) applyOwn(record *kernel.Record) error {
	switch record.Method {
	case MethodOpen:
		return s.applyOpening(record)
	case MethodModel:
		return with(record.Result, s.applyReply)
	case MethodNotes:
		return with(record.Result, s.applyNotes)
	case MethodSay:
		return with(record.Args, s.applySaid)
	case MethodReject:
		return with(record.Args, s.applyRejection)
	}
	return fmt.Errorf("unknown method %q", record.Method)
}

func with[T any](raw json.RawMessage, apply func(T)) error {
	var value T
	err := json.Unmarshal(raw, &value)
	if err == nil {
		apply(value)
	}
	return err
}

func (s *Session) applyOpening(record *kernel.Record) error {
	if err := with(record.Args, func(opening Opening) { s.spec.Opening = opening }); err != nil {
		return err
	}
	return with(record.Result, func(setup Setup) {
		if s.tools = setup.Tools; s.spec.Submit != nil {
			s.tools = append(s.tools, *s.spec.Submit)
		}
		s.opened = true
		s.begin(setup.ContextWindow, s.tools, s.spec.System, s.spec.Prompt)
	})
}

func (s *Session) applyReply(result ModelResult) {
	s.notesTaken, s.overflows, s.badRequest = false, 0, 0
	if result.Estimated {
		result.Spent.CostUSD = nil // good enough for a cap, but not to report
	} else {
		s.calibrate(result.Spent.InputTokens + result.Spent.CacheReadTokens + result.Spent.CacheWriteTokens)
	}
	s.Spent = s.Spent.Plus(result.Spent)
	if result.Defect == "" && s.callsInText(result.Message) {
		result.Defect = llm.DefectMarkup
	}
	if result.Defect != "" {
		if s.defects++; s.defects > maxDefects {
			s.interrupt(CodeNoReply, "%d replies in a row were unusable (%s)", s.defects, result.Defect)
		} else if result.Defect != llm.DefectEmpty {
			s.queue(notice(string(result.Defect), nil))
		}
		return
	}
	s.defects = 0
	s.add(&result.Message)
	if s.calls = result.Message.ToolCalls; len(s.calls) == 0 {
		s.answer = &result.Message.Content
	}
}

func (s *Session) applyModelFailure(failure *kernel.Error) (halt *kernel.Error) {
	switch failure.Code {
	case CodeStalled:
		s.outcome = &Outcome{Kind: Interrupted, Failure: failure}
		return nil
	case CodeContextOverflow:
		var fault llm.Fault
		_ = json.Unmarshal(failure.Data, &fault) // without a reported limit, one is guessed
		if s.overflows++; s.overflows <= 2 && s.shrink(fault.ContextLimit) {
			return nil
		}
	case CodeBadRequest:
		// Refused in two drives running, the conversation is probably the cause.
		if s.badRequest++; s.badRequest > 1 {
			s.outcome = &Outcome{Kind: Interrupted, Failure: failure}
			return nil
		}
	}
	return failure
}

func (s *Session) applyNotes(notes []Note) {
	s.notesTaken = true
	for _, note := range notes {
		if !slices.Contains(s.Notes, note) { // a crash can leave a recorded note in the inbox
			s.Notes = append(s.Notes, note)
			s.queue(notice("note", note.Text))
		}
	}
}

func (s *Session) applySaid(said Said) {
	for said.FromUser && len(s.calls) > 0 {
		s.respond("Not run: the user has spoken since you made this call. Make it again if it still fits.")
	}
	s.queue(said.Text)
	if said.Number == 0 {
		s.jobsStarted, s.jobsLost = false, false
		return
	}
	if s.outcome != nil && s.outcome.Kind == Interrupted {
		s.repeats, s.defects, s.badRequest = repeats{}, 0, 0
	}
	s.told, s.outcome, s.answer = said.Number, nil, nil
}

func (s *Session) applyRejection(rejection Rejection) {
	message := notice("rejected", map[string]any{"Reason": rejection.Reason, "Submit": s.spec.Submit})
	if s.answer = nil; len(s.calls) > 0 {
		s.respond(message)
	} else {
		s.queue(message)
	}
	if s.rejections++; s.rejections > maxRejections {
		s.interrupt(rejection.Code, "the %s gave no usable answer in %d tries: %s", s.spec.Role, s.rejections, rejection.Reason)
	}
}

func (s *Session) applyTool(record *kernel.Record) (halt *kernel.Error, err error) {
	if len(s.calls) == 0 {
		return nil, fmt.Errorf("nobody called %s", record.Method)
	}
	var result tools.Result
	status := "ok"
	switch failure := record.Error; {
	case failure == nil:
		if err := json.Unmarshal(record.Result, &result); err != nil {
			return nil, err
		}
	case endsDrive(failure) && record.Type == kernel.Refusal:
		return failure, nil // it never started, so the next drive runs it
	case endsDrive(failure) || failure.Code == kernel.CodeInterrupted:
		result.Text, status, s.jobsStarted, s.jobsLost = notice("interrupted_call", nil), "interrupted", false, false
		if endsDrive(failure) {
			halt = failure
		}
	default:
		result = tools.Result{Text: "Error: " + failure.Message, IsError: true}
	}
	switch {
	case result.Denial != nil && result.Denial.Code != guards.CodeUnreadable: // a typo is no offence
		status = "denied"
		s.outcome = &Outcome{Kind: Blocked, Failure: &kernel.Error{Code: result.Denial.Code, Message: result.Denial.Reason}}
	case result.ExitCode != nil:
		status = fmt.Sprintf("exit %d", *result.ExitCode)
	case result.IsError:
		status = "failed"
	}

	call := s.calls[0]
	var args tools.CallArgs
	err = json.Unmarshal(record.Args, &args)
	s.Actions = append(s.Actions, Action{Tool: call.Name, Subject: args.Summary, Status: status})
	s.jobsStarted = s.jobsStarted || status == "ok" && startsJob(call)
	if result.Image != "" {
		s.queued = append(s.queued, &llm.Message{Role: llm.RoleUser, Content: notice("image", args.Summary), Images: []string{result.Image}})
	}
	s.repeats.note(call, result.Text)
	if s.respond(result.Text); len(s.calls) == 0 {
		s.repeats.endTurn()
	}
	return halt, err
}

func startsJob(call llm.ToolCall) bool {
	var args struct {
		Background any `json:"run_in_background"` // the tool also takes "true"
	}
	return call.Name == "bash" && json.Unmarshal([]byte(call.Arguments), &args) == nil && fmt.Sprint(args.Background) == "true"
}

// endsDrive tells Orbit's own reasons to stop from a tool's failure, by their codes.
func endsDrive(failure *kernel.Error) bool {
	return failure.Code == kernel.CodeCancelled || strings.HasPrefix(failure.Code, "ORBIT_") || strings.HasPrefix(failure.Code, "COMMANDER_")
}

func (s *Session) applyTree(record *kernel.Record) error {
	return with(record.Result, func(tree string) {
		switch rounds := s.repeats.settle(tree); {
		case rounds >= repeatsToInterrupt:
			s.interrupt(CodeRepeating, "the same calls gave the same results %d times, and no file changed", rounds)
		case rounds == repeatsToWarn:
			s.queue(notice("repeating", rounds))
		}
	})
}

// respond answers the first open call.
func (s *Session) respond(text string) {
	s.add(&llm.Message{Role: llm.RoleTool, ToolCallID: s.calls[0].ID, Content: text})
	s.calls = s.calls[1:]
}

func (s *Session) queue(text string) {
	s.queued = append(s.queued, &llm.Message{Role: llm.RoleUser, Content: text})
}

func (s *Session) interrupt(code, format string, args ...any) {
	s.outcome = &Outcome{Kind: Interrupted, Failure: kernel.Errorf(code, format, args...)}
}
