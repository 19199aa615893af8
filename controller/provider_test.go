package controller_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel/llm/llmtest"
)

func atOnce(status int, message string) llmtest.Response {
	return llmtest.Error(status, message).WithHeader("Retry-After-Ms", "1")
}

// served is a reply that says what gave it, and has no usage.
func served(model, fingerprint string) llmtest.Response {
	return llmtest.SSE(fmt.Sprintf(`data: {"model":%q,"system_fingerprint":%q,"choices":[{"delta":{"content":"Done."}}]}`+"\n\n", model, fingerprint), llmtest.Finish("stop"), llmtest.Done)
}

func TestPassingFaultsAndUnusableRepliesCostNoLoop(t *testing.T) {
	halfACall := llmtest.Delta(`{"tool_calls":[{"index":0,"id":"x","function":{"name":"bash","arguments":"{\"command\":\"echo BAD >> log\"}"}}]}`)
	r := newRig(t, runtest.Script{"executor": llmtest.Sequence(
		atOnce(429, "slow down"), atOnce(503, "busy"), llmtest.SSE(halfACall),
		bash("echo BAD >> log").CutOff(), llmtest.Say(""), llmtest.Say(`<｜DSML｜invoke name="bash">`),
		llmtest.Call("bash", `{"command": echo}`), bash("echo good >> log"), done,
	)})
	var retries int
	r.Controller = r.open(controller.Options{OnEvent: func(event controller.Event) {
		if event.Kind == controller.EventWarning && strings.Contains(event.Title, "trying again") {
			retries++
		}
	}})
	result := r.run(goal, controller.ExitOK)
	equal(t, "log", r.Read("log"), "good\n")
	equal(t, "loops", result.Data.Loop.Used, 1)
	equal(t, "announced retries", retries, 3)
	equal(t, "the Executor's calls", result.Usage.ByRole["executor"].Calls, 6)
	holds(t, r.last("executor").Text(), "output limit", "tool call as plain text")
	equal(t, "a discarded reply is in the history", bytes.Contains(r.last("executor").Body, []byte("BAD")), false)
}

func TestALastingFaultEndsTheDriveAndTheSameConversationGoesOn(t *testing.T) {
	for name, c := range map[string]struct {
		fault llmtest.Response
		times int
		exit  int
		says  string
	}{
		"no money":           {llmtest.Error(402, "Insufficient Balance"), 1, controller.ExitNeedsUser, "ORBIT_PROVIDER_QUOTA"},
		"no money, as a 429": {llmtest.Error(429, "insufficient_quota"), 1, controller.ExitNeedsUser, "ORBIT_PROVIDER_QUOTA"},
		"a wrong key":        {llmtest.Error(401, "invalid key"), 1, controller.ExitNeedsUser, "ORBIT_PROVIDER_AUTH"},
		"a day's wait":       {llmtest.Error(429, "later").WithHeader("Retry-After", "86400"), 1, controller.ExitNeedsUser, "ORBIT_PROVIDER_RATE_LIMIT"},
		"an outage":          {atOnce(502, "down"), 6, controller.ExitFailed, "ORBIT_PROVIDER_ERROR"},
		"a wrong address":    {llmtest.Response{Status: 404, Body: []byte("<html>")}, 1, controller.ExitFailed, "/v1/chat/completions"},
		"a bad request":      {llmtest.Error(400, "no"), 1, controller.ExitFailed, "ORBIT_PROVIDER_BAD_REQUEST"},
	} {
		t.Run(name, func(t *testing.T) {
			replies := []llmtest.Response{write("log", "once\n")}
			for range c.times {
				replies = append(replies, c.fault)
			}
			r := newRig(t, runtest.Script{"executor": llmtest.Sequence(append(replies, done)...)})
			r.run(goal, c.exit, c.says)
			refused := r.last("executor")
			equal(t, "requests", len(r.Model.Asked("executor")), 1+c.times)
			equal(t, "loops", r.run(resume, controller.ExitOK).Data.Loop.Used, 1)
			equal(t, "the resumed request", string(r.last("executor").Body), string(refused.Body))
		})
	}
}

func TestModerationPausesAndTheStepStartsAfresh(t *testing.T) {
	r := newRig(t, runtest.Script{"executor": func(r *llmtest.Request) llmtest.Response {
		if strings.Contains(r.Text(), "RISKY") {
			return llmtest.Error(400, "Content Exists Risk")
		} else if strings.Contains(r.Text(), "earlier attempt") {
			return done
		}
		return llmtest.Call("read", `{"file_path": "page.txt"}`)
	}})
	r.Write("page.txt", "RISKY")
	r.run(goal, controller.ExitNeedsUser, "ORBIT_PROVIDER_MODERATION", "result of read", "page.txt")
	r.run(resume, controller.ExitOK)
	equal(t, "requests", len(r.Model.Asked("executor")), 3)
}

func TestAnOverflowCompactsAndKeepsTheUsersWords(t *testing.T) {
	var reads, overflows int
	r := newRig(t, runtest.Script{
		"plan": runtest.Plan(`{"goal": "Read"}, {"goal": "Read on"}`),
		"executor": func(r *llmtest.Request) llmtest.Response {
			if len(r.Body) > 60_000 {
				overflows++
				return llmtest.Error(400, "This model's maximum context length is 15000 tokens.")
			} else if reads++; reads%10 == 0 {
				return done
			}
			return llmtest.Call("read", map[string]any{"file_path": "long.txt", "offset": reads})
		},
	})
	r.Write("long.txt", strings.Repeat("a line of some length\n", 400))
	r.Write("AGENTS.md", "HOUSE-RULES")
	r.run(controller.Request{Text: goal.Text, Constraints: []string{"ONLY-SRC"}}, controller.ExitOK)
	holds(t, r.last("executor").Text(), "Removed to save context", goal.Text, "ONLY-SRC", "HOUSE-RULES")
	equal(t, "overflows, with the limit remembered for the next step", overflows, 1)
}

func TestWhatCannotBeCompactedPauses(t *testing.T) {
	r := newRig(t, runtest.Script{"plan": llmtest.Sequence(llmtest.Error(413, "too large"))})
	r.run(goal, controller.ExitNeedsUser, "ORBIT_CONTEXT_OVERFLOW")
	equal(t, "requests", len(r.Model.Requests()), 1)
}

func TestAModelThatNeverAnswersProperlyMovesNothing(t *testing.T) {
	r := newRig(t, runtest.Script{"final_review": llmtest.Sequence(llmtest.Say(`SUCCESS {"decision": "SUCCESS"}`))})
	r.run(goal, controller.ExitFailed, "STRUCTURED_OUTPUT_MISSING")
	equal(t, "requests", len(r.Model.Asked("final_review")), 3)

	r = newRig(t, runtest.Script{"executor": llmtest.Sequence(llmtest.Say("")), "diagnosis": llmtest.Sequence(decide("diagnosis", "NEEDS_USER"))})
	equal(t, "loops", r.run(goal, controller.ExitNeedsUser, "EXECUTOR_NO_TURN").Data.Loop.Used, 0)
	equal(t, "requests", len(r.Model.Asked("executor")), 4)
}

func TestARouteThatComesToMeanAnotherModelIsFlagged(t *testing.T) {
	for name, c := range map[string]struct {
		second  llmtest.Response
		flagged bool
	}{
		"the same":        {served("flash", "fp1"), false},
		"another name":    {served("flash-2", "fp1"), true},
		"another version": {served("flash", "fp2"), true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, runtest.Script{
				"plan": runtest.Plan(`{"goal": "One"}, {"goal": "Two"}`), "step_review": askThenPass(),
				"executor": llmtest.Sequence(served("flash", "fp1"), c.second),
			})
			r.run(goal, controller.ExitNeedsUser)
			equal(t, "flagged", warned(r.run(reply("Yes"), controller.ExitOK), "test/executor"), c.flagged)
		})
	}
}

func TestAServerThatDropsThePromptEarnsAWarning(t *testing.T) {
	r := newRig(t, nil) // the scripted model reports 100 tokens, whatever it is sent
	r.Write("AGENTS.md", strings.Repeat("A rule of the house. ", 4000))
	warnings := strings.Join(r.run(goal, controller.ExitOK).Warnings, "\n")
	equal(t, "warnings, one for each model", strings.Count(warnings, "contextWindow"), 2)
}
