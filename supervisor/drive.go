package supervisor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/roles"
	"github.com/orbit/orbit/state"
)

// Channel is the kernel channel of the Supervisor's own effects.
const Channel = "run"

// The methods of [Channel].
const (
	MethodSave = "save" // state.State; its record is the state, and must be durable
	MethodWait = "wait" // WaitArgs, with a <-chan struct{} as input -> Waited
)

// Input is everything that a drive depends on beside the state and its calls.
// It is recorded when the drive starts.
type Input struct {
	Drive int `json:"drive"` // counted from 1 in each journal

	Adopt   bool    `json:"adopt,omitempty"`
	Resumed Resumed `json:"resumed,omitzero"`
	Stop    bool    `json:"stop,omitempty"`
	Undone  *Undone `json:"undone,omitempty"`

	Instructions        string            `json:"instructions,omitempty"`
	Capabilities        []string          `json:"capabilities,omitempty"`
	Adapters            map[string]string `json:"adapters,omitempty"` // what each offers
	StallMs             int64             `json:"stall_ms,omitempty"`
	CommanderTimeoutsMs [3]int64          `json:"commander_timeouts_ms,omitzero"`
}

// A driver performs one drive.
type driver struct {
	Input
	state   *state.State
	gateway *kernel.Gateway
	// stream is new in each drive. The Supervisor's calls are all repeatable, and
	// what it must remember is in the state, so it never trusts an old result.
	stream *kernel.Stream

	begun    begun
	executor *roles.Session
}

// Drive runs until the run pauses, closes or fails, changing s as it goes. After
// a failure s is still running, and holds the reason. Cancel ctx with a
// [*kernel.Error] whose code is [CodeStopped] or [CodeAborted]. An error means
// that the gateway could not go on, and s may then be ahead of the journal.
func Drive(ctx context.Context, gateway *kernel.Gateway, s *state.State, input Input) error {
	d := &driver{Input: input, state: s, gateway: gateway, stream: gateway.Stream(fmt.Sprint("supervisor/", input.Drive))}
	if input.Adopt {
		Adopted{}.apply(s)
	}
	switch {
	case input.Undone != nil:
		return d.commit(ctx, *input.Undone)
	case input.Stop:
		return d.leave(ctx, Stopped{})
	}
	err := d.commit(ctx, input.Resumed)
	for err == nil && Next(s) != Rest {
		err = d.perform(ctx, Next(s))
	}
	if failure, ok := errors.AsType[*roles.Failure](err); ok {
		return d.leave(ctx, Failed(*failure))
	}
	if failure, ok := errors.AsType[*kernel.Error](err); ok {
		failed := Failed{Code: failure.Code, Message: failure.Message}
		if kernel.IsFault(failure) {
			failed.Code = CodeWorkspace
		}
		return d.leave(ctx, failed)
	}
	if err == nil && d.begun != (begun{}) {
		return d.leave(ctx)
	}
	return err
}

func (d *driver) perform(ctx context.Context, action Action) error {
	if (action == Mix || action == Execute) && slices.Contains(d.state.Current().Capabilities, state.Browser) && !slices.Contains(d.Capabilities, state.Browser) {
		return d.commit(ctx, BrowserMissing{})
	}
	switch action {
	case Plan:
		return d.plan(ctx)
	case Mix:
		return d.mix(ctx)
	case Execute:
		return d.execute(ctx)
	case ReviewStep:
		return d.reviewStep(ctx)
	case ReviewRun:
		return d.reviewRun(ctx)
	case Challenge:
		return d.challenge(ctx)
	case Reconsider:
		return d.reconsider(ctx)
	case Diagnose:
		return d.diagnose(ctx)
	default:
		return d.ruleOnGuard(ctx)
	}
}

// commit applies events and saves the state, even if the drive is being ended.
func (d *driver) commit(ctx context.Context, events ...Event) error {
	for _, event := range events {
		Apply(d.state, event)
	}
	d.state.Advance()
	record, err := d.stream.Call(context.WithoutCancel(ctx), kernel.Call{Channel: Channel, Method: MethodSave, Args: d.state})
	if err == nil && record.Error != nil {
		err = errors.New("save the state: " + record.Error.Error())
	}
	return err
}

// leave ends a drive that may be in the middle of a step. The step's processes
// end and scope is applied, so that the user finds the tree as the state says.
func (d *driver) leave(ctx context.Context, events ...Event) error {
	if step := d.state.Current(); d.Stop && !d.Adopt && step != nil && d.state.Child.Status != state.ChildCompleted {
		d.begun.step = step.ID // its driver died
	}
	if d.begun.step != "" {
		changes, err := d.finish(context.WithoutCancel(ctx))
		if _, recorded := errors.AsType[*kernel.Error](err); err == nil {
			Changed(changes.Run).apply(d.state)
		} else if !recorded {
			return err
		}
	}
	return d.commit(ctx, events...)
}

func (d *driver) run() roles.Run {
	return roles.Run{State: d.state, Instructions: d.Instructions, Capabilities: d.Capabilities, Adapters: d.Adapters}
}

// decision names the stream of the next decision. It keeps its name until the
// decision is made or given up, so a later drive finds the same conversation.
func (d *driver) decision(role, task string) *kernel.Stream {
	return d.gateway.Stream(fmt.Sprintf("%s/%s/%d", role, task, d.state.Decisions+1))
}
