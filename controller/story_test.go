package controller_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel/llm/llmtest"
)

// A story is a run whose outcome no single fault may change.
type story struct {
	request controller.Request
	begin   func(testing.TB) *rig
	check   func(*rig, controller.Result)
}

// plain runs two commands and writes the answer. In corrected, the answer comes
// only after the check has vetoed a success.
var plain, corrected = logAndAnswer(1), logAndAnswer(2)

func logAndAnswer(loops int) story {
	executor := func(r *llmtest.Request) llmtest.Response {
		switch mending, results := contains(r, "Fix what makes this fail"), r.Results(); {
		case !mending && r.Turn == 0:
			return bash("echo A >> log").And("bash", `{"command": "echo B >> log"}`)
		case !mending && loops == 2:
		case r.Turn == 0, !mending && r.Turn == 1, failed(results[len(results)-1]):
			return write("answer.txt", "42\n")
		}
		return done
	}
	return story{
		request: controller.Request{Text: goal.Text, Checks: []string{answerIs42}},
		begin:   func(t testing.TB) *rig { return newRig(t, runtest.Script{"executor": executor}) },
		check: func(r *rig, result controller.Result) {
			equal(r.t, "verified", result.Verified, true)
			equal(r.t, "loops", result.Data.Loop.Used, loops)
			equal(r.t, "answer.txt", r.Read("answer.txt"), "42\n")
			told := r.Model.Asked("executor")
			results := told[slices.IndexFunc(told, func(r *llmtest.Request) bool { return r.Turn == 1 })].Results()
			for i, line := range []string{"A\n", "B\n"} {
				if n := strings.Count(r.Read("log"), line); n > 1 || n == 0 && !failed(results[i]) {
					r.t.Fatalf("the log is %q, and the model was told %q", r.Read("log"), results)
				}
			}
			// A fault costs the request in flight, and one for each write that it spoilt.
			rewrites := max(0, r.last("executor").Turn-(3-loops))
			most, asked := 3*loops+3+1+rewrites, len(r.Model.Requests())
			if result.Usage.Calls < asked || result.Usage.Calls > most {
				r.t.Fatalf("%d requests and %d counted calls, want %d at most", asked, result.Usage.Calls, most)
			}
			_, err := r.Undo(r.t.Context(), "", false)
			equal(r.t, "the files after an undo", fmt.Sprint(r.Read("answer.txt"), r.Read("log"), err), "41\n<nil>")
		},
	}
}

func failed(result string) bool {
	return strings.Contains(result, "interrupted") || strings.Contains(strings.ToLower(result), "no space left")
}

const moaSettings = "moa: {enabled: true, candidateCount: 2, candidates: [test/wrong, test/right], judge: test/judge}"

func proposal(answer string) llmtest.Handler {
	return llmtest.Sequence(llmtest.Say("```text file=\"answer.txt\"\n" + answer + "\n```\n```text file=\"new/why.txt\"\nBecause.\n```"))
}

// mixed promotes the two files of the candidate that passes its trial.
var mixed = story{
	request: goal,
	begin: func(t testing.TB) *rig {
		r := newRig(t, runtest.Script{
			"plan":  runtest.Plan(`{"goal": "Compete", "execution_mode": "MOA", "capabilities": ["filesystem"], "checks": ["` + answerIs42 + `"]}`),
			"wrong": proposal("43"), "right": proposal("42"), "judge": llmtest.Sequence(llmtest.Say("WINNER_CANDIDATE_INDEX: 2")),
		})
		r.Configure(moaSettings)
		return r
	},
	check: func(r *rig, result controller.Result) {
		equal(r.t, "verified", result.Verified, true)
		equal(r.t, "loops", result.Data.Loop.Used, 1)
		equal(r.t, "the promoted files", r.Read("answer.txt")+r.Read("new/why.txt"), "42\nBecause.\n")
		equal(r.t, "files in the receipt", len(result.Data.MoAStep.PromotionReceipt.Files), 2)
		// A call is made again only if its reply never reached the journal.
		replies := map[string]int{}
		r.must(r.Log(r.t.Context(), "", false, func(event controller.Event) error {
			if event.Kind == controller.EventReply && !event.Failed {
				replies[event.Stream]++
			}
			return nil
		}))
		equal(r.t, "conversations", len(replies), 7)
		for stream, count := range replies {
			equal(r.t, "replies in "+stream, count, 1)
		}
		if asked := len(r.Model.Requests()); asked > 7+2 {
			r.t.Fatalf("%d requests, though only the two candidates can be in flight together", asked)
		}
	},
}
