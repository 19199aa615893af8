package controller

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/orbit/orbit/state"
	"github.com/orbit/orbit/supervisor"
)

// Exit codes, which are also a [Result]'s.
const (
	ExitOK          = 0
	ExitFailed      = 1 // and can be resumed
	ExitRefused     = 2 // before anything happened
	ExitNeedsUser   = 3
	ExitExhausted   = 4
	ExitStopped     = 5
	ExitInterrupted = 130
)

// A Result is how a run stands after an action, or why the action was refused.
type Result struct {
	OK     bool        `json:"ok"`
	Action string      `json:"action"`
	RunID  string      `json:"run_id,omitempty"`
	Phase  state.Phase `json:"phase,omitempty"`
	Status string      `json:"status,omitempty"`
	// Message starts with the error code, if there is one.
	Message string `json:"message,omitempty"`
	// Next says what the user can do now.
	Next        string              `json:"next,omitempty"`
	FinalOutput *Answer             `json:"final_output,omitempty"`
	Verified    bool                `json:"verified"`
	Checks      []state.CheckResult `json:"checks"`
	Usage       *Usage              `json:"usage,omitempty"`
	Warnings    []string            `json:"warnings,omitempty"`
	DriverAlive bool                `json:"driver_alive"`
	ExitCode    int                 `json:"exit_code"`
	Data        *state.State        `json:"data,omitempty"`
}

// An Answer is the Commander's last word, and which model it was.
type Answer struct {
	Text     string `json:"text"`
	Provider string `json:"provider"`
	Model    string `json:"model"`
}

// Refused is the result of an action that did not happen.
func Refused(action string, err error) Result {
	return Result{Action: action, Message: err.Error(), Checks: []state.CheckResult{}, ExitCode: ExitRefused}
}

var startsWithCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Z]+(_[A-Z]+)+(:|$)`) })

func (c current) result() Result {
	s := *c.state
	s.Evidence = nil // the diff is large, and `changes` has all of it
	r := Result{
		RunID: s.RunID, Phase: s.Phase, Status: s.Status, Message: s.Problem(), Verified: s.Verified,
		Checks: append([]state.CheckResult{}, s.CheckResults...), Usage: c.summary.Meter.usage(),
		Warnings: c.summary.Warnings, DriverAlive: c.alive, Data: &s,
	}
	switch {
	case s.Phase == state.Success:
		r.OK, r.FinalOutput = true, &Answer{s.Commander.Summary, s.Routes.Commander.Provider, s.Routes.Commander.Model}
	case s.Phase == state.Stopped:
		r.ExitCode = ExitStopped
	case s.Phase == state.Exhausted:
		r.ExitCode, r.Next = ExitExhausted, "Start a new run for what is left."
		if reopenable(&s) {
			r.Next = fmt.Sprintf("Allow more loops with: orbit resume --loops %d", min(s.Loop.Used+3, state.MaxLoops))
		}
	case s.Phase == state.NeedsUser:
		if r.ExitCode, r.Next = ExitNeedsUser, afterPause(&s); !startsWithCode().MatchString(r.Message) {
			r.Message = CodeAwaitingUser + ": " + r.Message
		}
	case c.alive:
		r.OK, r.Next = true, "It is running. Watch it with: orbit status --follow"
	case strings.HasPrefix(r.Message, supervisor.CodeAborted):
		r.ExitCode, r.Next = ExitInterrupted, "Nothing is lost. Go on with: orbit resume"
	default:
		r.ExitCode, r.Next = ExitFailed, "Nothing is driving it. Go on with: orbit resume"
	}
	return r
}

func afterPause(s *state.State) string {
	switch {
	case s.Pause == nil || s.Pause.Kind == state.Question:
		return `Answer with: orbit resume "REPLY"`
	case s.Pause.Kind == state.Approval:
		return `Approve the plan with "orbit resume", or ask for another with: orbit resume "WHAT TO CHANGE"`
	case s.Pause.Kind == state.Obstacle:
		return "Once that is mended, go on with: orbit resume"
	case s.Loop.Remaining() == 0 && s.Loop.Max < state.MaxLoops || strings.HasPrefix(s.Problem(), supervisor.CodeLoopsReserved):
		return fmt.Sprintf(`Allow one more try with: orbit resume --loops %d "ADVICE"`, min(s.Loop.Max+2, state.MaxLoops))
	}
	return `Allow one more try with: orbit resume "ADVICE"`
}
