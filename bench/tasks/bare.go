package main

import (
	"context"
	_ "embed"
	"fmt"
	"strings"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/kernel/llm"
	"github.com/orbit/orbit/roles"
	"github.com/orbit/orbit/state"
)

// The bare loop is a run with the supervision taken out: no check is run, no
// test is protected, and a rubber stamp stands in for the Commander and the
// Watchdog. What remains is one Executor session, with the very tools, sandbox,
// prompt and loop that it has under Orbit.

const (
	stampProvider = "rubber-stamp"
	givingUp      = "IMPOSSIBLE" // as bare.md has it
)

//go:embed bare.md
var barePrompt string

// stamps are the rubber stamp's answers, by the tool that it is offered.
var stamps = map[string]string{
	"submit_plan": `{"summary":"One step.","unchecked_reason":"The Executor is believed.",
		"steps":[{"goal":"Meet the goal.","capabilities":["filesystem","shell"],"edits_tests":true}]}`,
	"submit_step_review":  `{"decision":"PASS_CURRENT_STEP"}`,
	"submit_final_review": `{"decision":"SUCCESS","summary":"The Executor has finished."}`,
	"submit_guard_ruling": `{"decision":"RETRY_DIFFERENTLY","instruction":"Use a permitted way."}`,
	"submit_diagnosis":    `{"decision":"NEEDS_USER","reason":"The Executor is stuck."}`,
}

type rubberStamp struct{}

func (rubberStamp) Complete(_ context.Context, request llm.Request) (llm.Reply, error) {
	submit := request.Tools[len(request.Tools)-1].Name
	return llm.NewReply(llm.Message{ToolCalls: []llm.ToolCall{{ID: "stamp", Name: submit, Arguments: stamps[submit]}}}, false), nil
}

var bare = arm{
	name: "bare",
	host: &controller.Host{Connect: func(route state.Route) (connection *controller.Connection, _ error) {
		if route.Provider == stampProvider {
			connection = &controller.Connection{Model: rubberStamp{}}
		}
		return connection, nil
	}},
	ask: func(t *task, request *controller.Request) {
		request.Text = fmt.Sprintf(barePrompt, strings.TrimSpace(t.Goal), t.Check)
		request.Models.Commander, request.Models.Watchdog = stampProvider+"/yes", stampProvider+"/yes"
		request.Limits.MaxCalls++ // for the stamp's plan
	},
	judge: func(result controller.Result) claim {
		c := claim{Ending: ending(result), Spend: result.Usage.ByRole[roles.Executor]}
		// The Executor's word counts even if the cap then stopped the stamp.
		if reports := result.Data.StepResults; len(reports) > 0 {
			c.Ending, c.Success = "said done", true
			if strings.Contains(reports[0].Summary, givingUp) {
				c.Ending, c.Success = "gave up", false
			}
		}
		return c
	},
}
