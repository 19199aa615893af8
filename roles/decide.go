package roles

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/kernel/llm"
	"github.com/orbit/orbit/state"
)

// A Failure is a session that ended without an answer.
type Failure struct {
	Code, Message string
	// Spoilt says that the conversation itself failed, so that asking again
	// takes a new one.
	Spoilt bool
}

func (f *Failure) Error() string { return f.Code + ": " + f.Message }

// Err is nil if the session is done, and otherwise a [*Failure].
func (o Outcome) Err() error {
	if o.Kind == Done {
		return nil
	}
	return &Failure{Code: o.Failure.Code, Message: o.Failure.Message, Spoilt: o.Kind != Halted}
}

// A question is put to the Commander or the Watchdog in a conversation of its own.
type question struct {
	role    string
	name    string // of its prompt, and of its tool after "submit_"
	mode    string // starts the codes of a missing answer
	invalid string // the code of an answer that does not fit the schema
	schema  object
	data    any // for the prompt
	stallMs int64
}

// ask returns the first answer that decodes strictly and passes check.
func ask[T any](ctx context.Context, stream *kernel.Stream, run Run, q question, check func(*T) *Rejection) (T, error) {
	var answer T
	spec := Spec{
		StallMs: q.stallMs, Missing: q.mode + "_STRUCTURED_OUTPUT_MISSING",
		Role: q.role, Route: run.Routes.Watchdog,
		System: prompts.Render("prompts/"+q.role+".md", nil),
		Prompt: run.Briefing() + "\n\n" + prompts.Render("prompts/"+q.name+".md", q.data),
		Submit: &llm.Tool{Name: submitPrefix + q.name, Description: "Give your answer. Call it once, last.", Parameters: q.schema.json()},
	}
	if q.role == Commander {
		if spec.Route = run.Routes.Commander; !slices.Contains(run.Deny, state.Web) {
			spec.Capabilities = []string{state.Web}
		}
	}
	spec.Check = func(arguments string) *Rejection {
		answer = *new(T)
		if err := decodeStrictly([]byte(arguments), &answer); err != nil {
			return &Rejection{q.invalid, strings.TrimPrefix(err.Error(), "json: ")}
		}
		return check(&answer)
	}
	session, err := Open(stream, spec)
	if err != nil {
		return answer, err
	}
	outcome, err := session.Run(ctx)
	if err != nil {
		return answer, err
	}
	if outcome.Kind == Interrupted && strings.HasPrefix(outcome.Failure.Code, "ORBIT_") && outcome.Failure.Code != CodeMoABudget {
		outcome.Failure = kernel.Errorf(q.mode+"_INTERRUPTED", "%v", outcome.Failure)
	}
	return answer, outcome.Err()
}

func decodeStrictly(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

func reject(code, format string, args ...any) *Rejection {
	return &Rejection{code, fmt.Sprintf(format, args...)}
}

// oneOf checks a decision, forgiving its case.
func oneOf(decision *string, code string, allowed ...string) *Rejection {
	if *decision = strings.ToUpper(strings.TrimSpace(*decision)); !slices.Contains(allowed, *decision) {
		return reject(code, "decision is %q, but must be one of %s.", *decision, strings.Join(allowed, ", "))
	}
	return nil
}

func blank(s string) bool { return strings.TrimSpace(s) == "" }
