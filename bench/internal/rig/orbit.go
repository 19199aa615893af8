//go:build linux

package rig

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/orbit/orbit/internal/checkpoint/treetest"
	"github.com/orbit/orbit/internal/sandbox"
	"github.com/orbit/orbit/kernel/llm/llmtest"
)

// The window is wide so that nothing is compacted, and every request carries
// the whole conversation.
const settings = `orbit:
  providers: {mock: {baseURL: "%s/v1", contextWindow: 10000000}}
  commander: mock/model
  executor: mock/model
  watchdog: mock/model
  web: {allowHosts: [127.0.0.1]}
`

// Orbit sets up the program that Build left in scratch, with default settings
// and a plan of one step that has the given capabilities.
func Orbit(t treetest.TB, scratch, home, path string, capabilities ...string) *Agent {
	model := NewModel(chat{
		`"submit_plan"`:         chatCall(0, "submit_plan", Args{"summary": "One step.", "unchecked_reason": "A benchmark.", "steps": []Args{{"goal": Goal, "capabilities": capabilities}}}),
		`"submit_step_review"`:  chatCall(0, "submit_step_review", Args{"decision": "PASS_CURRENT_STEP"}),
		`"submit_final_review"`: chatCall(0, "submit_final_review", Args{"decision": "SUCCESS", "summary": "Done."}),
	})
	treetest.Put(t, home, ".config/orbit/settings.yaml", fmt.Sprintf(settings, model.URL))
	return &Agent{Program: filepath.Join(scratch, "orbit"), RunArgs: []string{"run", Goal}, Env: []string{"HOME=" + home, "PATH=" + path}, Model: model}
}

// RemoveStore removes what the Orbit of that home keeps about workspaces, and fails if there is nothing.
func RemoveStore(home string) error {
	store := filepath.Join(home, ".local/state/orbit/workspaces")
	_, missing := os.Stat(store)
	return errors.Join(missing, sandbox.RemoveScratch(store))
}

// chat speaks chat completions. It holds the Commander's answers, by the tool on offer.
type chat map[string]string

func (c chat) Aside(request []byte) string {
	if at := bytes.Index(request, []byte(`"submit_`)); at >= 0 {
		for tool, reply := range c {
			if bytes.HasPrefix(request[at:], []byte(tool)) {
				return reply
			}
		}
	}
	return ""
}

func (chat) Reply(turn int, call *Call) string {
	if call == nil {
		return chatStream(Args{"content": "Done."}, "stop")
	}
	return chatCall(turn, call.Tool, call.Args)
}

func chatCall(turn int, tool string, args any) string {
	call := Args{"index": 0, "id": fmt.Sprint("call_", turn), "type": "function", "function": Args{"name": tool, "arguments": JSON(args)}}
	return chatStream(Args{"tool_calls": []Args{call}}, "tool_calls")
}

func chatStream(delta Args, finish string) string {
	const usage = `data: {"choices":[],"usage":{"prompt_tokens":100,"completion_tokens":10}}` + "\n\n"
	return llmtest.Delta(JSON(delta)) + llmtest.Finish(finish) + usage + llmtest.Done
}

// JSON encodes a value of a script.
func JSON(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}
