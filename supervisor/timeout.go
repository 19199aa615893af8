package supervisor

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/roles"
)

// WaitArgs race a stream's work against a deadline, measured from the drive's
// first wait for that stream.
type WaitArgs struct {
	For     string `json:"for"`
	UntilMs int64  `json:"until_ms"`
}

// Waited names the winner of that race.
type Waited struct {
	Late     bool     `json:"late,omitempty"`
	Activity []string `json:"activity,omitempty"` // of the late stream
}

// command asks the Commander under the adaptive timeout. However the race goes,
// the result is whatever the Commander's own records say.
func command[T any](ctx context.Context, d *driver, task string, ask func(context.Context, *kernel.Stream, roles.Run) (T, error)) (T, error) {
	var (
		answer T
		err    error
	)
	stream, done := d.decision(roles.Commander, task), make(chan struct{})
	asking, cancel := context.WithCancelCause(ctx)
	go func() {
		defer close(done)
		answer, err = ask(asking, stream, d.run())
	}()
	cause, raceErr := d.outwait(ctx, task, stream.Name(), done)
	cancel(cause)
	<-done
	// In a replay, a drift explains why a recording ends early.
	if _, drifted := errors.AsType[*kernel.Drift](err); raceErr != nil && !drifted {
		err = raceErr
	}
	return answer, err
}

// outwait returns when the Commander is done, or with the cause to end it for.
func (d *driver) outwait(ctx context.Context, task, stream string, done <-chan struct{}) (cause, err error) {
	limits := d.CommanderTimeoutsMs
	hard := limits[len(limits)-1]
	for round, limit := range limits {
		call := kernel.Call{Channel: Channel, Method: MethodWait, Args: WaitArgs{For: stream, UntilMs: limit}, Input: done}
		waited, err := d.stream.Invoke[Waited](ctx, call)
		if failure, ok := errors.AsType[*kernel.Error](err); ok {
			return failure, nil
		} else if err != nil || !waited.Late {
			return nil, err
		} else if round == len(limits)-1 {
			break
		}

		slow := roles.Slow{Task: strings.ReplaceAll(task, "_", " "), Seconds: limit / 1000, MaxSeconds: hard / 1000, Activity: waited.Activity}
		review := d.gateway.Stream(fmt.Sprintf("%s/timeout_review/%d.%d.%d", roles.Watchdog, d.state.Decisions+1, d.Drive, round+1))
		verdict, err := roles.AskTimeoutReview(ctx, review, d.run(), slow, limits[round+1]-limit)
		if _, failed := errors.AsType[*roles.Failure](err); failed {
			verdict = roles.Verdict{Decision: []string{roles.Extend, roles.Interrupt}[round]}
		} else if err != nil {
			return nil, err
		}
		why := withOpinion(fmt.Sprintf("the Commander had not answered after %d s", slow.Seconds), verdict.Reason)
		switch verdict.Decision {
		case roles.Interrupt:
			return &kernel.Error{Code: codeCommanderInterrupted, Message: why}, nil
		case roles.NeedsUser:
			return &kernel.Error{Code: codeCommanderTooSlow, Message: why}, nil
		}
	}
	return kernel.Errorf(codeCommanderHardTimeout, "the Commander had not answered after %d s; commanderTimeoutsMs sets the limit", hard/1000), nil
}
