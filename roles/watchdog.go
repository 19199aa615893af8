package roles

import (
	"context"

	"github.com/orbit/orbit/kernel"
)

// The Watchdog's decisions, beside [NeedsUser].
const (
	ResumeChild      = "RESUME_CHILD"
	RestartStep      = "RESTART_STEP"
	RuntimeBug       = "RUNTIME_BUG"
	RetryDifferently = "RETRY_DIFFERENTLY"
	Extend           = "EXTEND"
	Interrupt        = "INTERRUPT"
)

const watchdogLimitMs = 120_000

// A Verdict is a decision of the Watchdog.
type Verdict struct{ Decision, Reason, Instruction string }

// AskDiagnosis asks what to do about an Executor that was interrupted.
func AskDiagnosis(ctx context.Context, stream *kernel.Stream, run Run) (Verdict, error) {
	q := question{name: "diagnosis", mode: "RUNTIME_DIAGNOSE", invalid: "SMART_WATCHDOG_RUNTIME_DECISION_INVALID", data: run}
	return askVerdict(ctx, stream, run, q, "reason?", ResumeChild, RestartStep, NeedsUser, RuntimeBug)
}

// AskGuardRuling asks what to do about an Executor that a guard keeps denying.
func AskGuardRuling(ctx context.Context, stream *kernel.Stream, run Run) (Verdict, error) {
	q := question{name: "guard_ruling", mode: "GUARD_ESCALATION", invalid: "SMART_WATCHDOG_GUARD_DECISION_INVALID", data: run}
	return askVerdict(ctx, stream, run, q, "instruction?", RetryDifferently, NeedsUser)
}

// A Slow Commander is what a timeout review is about.
type Slow struct {
	Task                string
	Seconds, MaxSeconds int64
	Activity            []string
}

// AskTimeoutReview asks whether a slow Commander should be given longer. The
// Watchdog has at most limitMs to say.
func AskTimeoutReview(ctx context.Context, stream *kernel.Stream, run Run, slow Slow, limitMs int64) (Verdict, error) {
	q := question{
		name: "timeout_review", mode: "COMMANDER_TIMEOUT_REVIEW", invalid: "COMMANDER_TIMEOUT_WATCHDOG_DECISION_INVALID",
		data: slow, stallMs: min(limitMs, watchdogLimitMs),
	}
	return askVerdict(ctx, stream, run, q, "reason?", Extend, Interrupt, NeedsUser)
}

func askVerdict(ctx context.Context, stream *kernel.Stream, run Run, q question, words string, decisions ...string) (Verdict, error) {
	q.role, q.schema = Watchdog, object{{words, aString}, {"decision", choice(decisions...)}}
	if q.stallMs <= 0 {
		q.stallMs = watchdogLimitMs
	}
	return ask(ctx, stream, run, q, func(v *Verdict) *Rejection { return oneOf(&v.Decision, q.invalid, decisions...) })
}

// AskChallenge asks for the question that the Commander should face before it
// corrects a step for the second time.
func AskChallenge(ctx context.Context, stream *kernel.Stream, run Run) (string, error) {
	type answer struct{ Question string }
	q := question{
		role: Watchdog, name: "challenge", mode: "SMART_WATCHDOG_STRATEGY", invalid: "SMART_WATCHDOG_STRATEGY_OUTPUT_INVALID",
		schema: object{{"question", aString}}, data: run, stallMs: watchdogLimitMs,
	}
	a, err := ask(ctx, stream, run, q, func(a *answer) *Rejection {
		if blank(a.Question) {
			return reject(q.invalid, "question is empty.")
		}
		return nil
	})
	return a.Question, err
}
