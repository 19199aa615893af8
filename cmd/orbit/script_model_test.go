//go:build unix

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync/atomic"

	"github.com/rogpeppe/go-internal/testscript"
	"gopkg.in/yaml.v3"

	"github.com/orbit/orbit/kernel/llm/llmtest"
)

// usualScript is what the model does wherever a scenario does not say.
const usualScript = `
plan:
- submit_plan: {summary: Write it down, steps: [{goal: Write the answer, capabilities: [filesystem, shell], checks: [grep -q 42 answer.txt]}]}
executor:
- write: {file_path: answer.txt, content: "42\n"}
- say: Written.
step_review:
- submit_step_review: {decision: PASS_CURRENT_STEP}
final_review:
- submit_final_review: {decision: SUCCESS, summary: The answer is 42.}
challenge:
- submit_challenge: {question: "Is there another way?"}
strategy:
- submit_strategy: {decision: KEEP_APPROACH}
`

type scriptedModel struct {
	*llmtest.Server
	handler atomic.Value
}

type scriptedReply struct {
	Say, After string
	Status     int
	Hang       bool
	Calls      map[string]any `yaml:",inline"`
}

func modelCmd(ts *testscript.TestScript, _ bool, args []string) {
	script, work := map[string][]scriptedReply{}, ts.Getenv("WORK")
	ts.Check(yaml.Unmarshal([]byte(usualScript), script))
	for _, file := range args {
		ts.Check(yaml.Unmarshal([]byte(ts.ReadFile(filepath.Join(work, file))), script))
	}
	handlers := map[string]llmtest.Handler{}
	for kind, replies := range script {
		var asked atomic.Int64
		handlers[kind] = func(*llmtest.Request) llmtest.Response {
			return replies[min(int(asked.Add(1)), len(replies))-1].response(work)
		}
	}
	s := scenarioOf(ts)
	if s.model == nil {
		s.model = startModel(ts)
	}
	s.model.handler.Store(llmtest.ByKind(handlers))
}

func startModel(ts *testscript.TestScript) *scriptedModel {
	m := new(scriptedModel)
	var err error
	m.Server, err = llmtest.Start(func(r *llmtest.Request) llmtest.Response { return m.handler.Load().(llmtest.Handler)(r) })
	ts.Check(err)
	ts.Defer(m.Close)
	ts.Setenv("ORBIT_LLM_BASE_URL", m.URL)
	ts.Setenv("ORBIT_LLM_MODEL", "scripted")
	return m
}

func (r scriptedReply) response(work string) llmtest.Response {
	eventually(func() bool { _, err := os.Stat(filepath.Join(work, r.After)); return err == nil })
	switch {
	case r.Hang:
		return llmtest.Hang()
	case r.Status != 0:
		return llmtest.Error(r.Status, r.Say).WithHeader("Retry-After-Ms", "1")
	}
	response := llmtest.Say(r.Say)
	for name, arguments := range r.Calls {
		response = response.And(name, arguments)
	}
	return response
}

func askedCmd(ts *testscript.TestScript, negated bool, args []string) {
	pattern := regexp.MustCompile(append(args, "")[1])
	asked := func() bool {
		return slices.ContainsFunc(scenarioOf(ts).model.Asked(args[0]), func(r *llmtest.Request) bool { return pattern.MatchString(r.Text()) })
	}
	if negated && asked() {
		ts.Fatalf("the model was asked %q", args)
	} else if !negated && !eventually(asked) {
		ts.Fatalf("the model was never asked %q", args)
	}
}
