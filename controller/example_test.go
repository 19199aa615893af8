package controller_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/kernel/llm"
	"github.com/orbit/orbit/settings"
	"github.com/orbit/orbit/state"
)

// An eagerModel plans one step, writes one file, and approves of its own work.
type eagerModel struct{}

func (eagerModel) Complete(_ context.Context, request llm.Request) (llm.Reply, error) {
	answers := map[string]string{
		"submit_plan":         `{"summary": "Write it down.", "steps": [{"goal": "Write answer.txt", "capabilities": ["filesystem"]}], "unchecked_reason": "An example."}`,
		"write":               `{"file_path": "answer.txt", "content": "42\n"}`,
		"submit_step_review":  `{"decision": "PASS_CURRENT_STEP"}`,
		"submit_final_review": `{"decision": "SUCCESS", "summary": "The answer is 42."}`,
	}
	message := llm.Message{Role: llm.RoleAssistant, Content: "Done."}
	for _, tool := range request.Tools {
		if arguments := answers[tool.Name]; arguments != "" && request.Messages[len(request.Messages)-1].Role != llm.RoleTool {
			message.ToolCalls = []llm.ToolCall{{ID: "call", Name: tool.Name, Arguments: arguments}}
		}
	}
	return llm.Reply{Message: message}, nil
}

// A program drives a run with a model of its own, and then replays it. With no
// Host, the models are those of the user's settings.
func Example() {
	// The example keeps to a scratch folder, apart from the user's settings and history.
	scratch, err := os.MkdirTemp("", "orbit-example")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(scratch)
	for _, name := range []string{"XDG_STATE_HOME", "XDG_CONFIG_HOME", "DSH_HOME"} {
		defer os.Setenv(name, os.Getenv(name))
		_ = os.Setenv(name, filepath.Join(scratch, name))
	}
	project, err := os.MkdirTemp(scratch, "project")
	if err != nil {
		log.Panic(err)
	}

	orbit, err := controller.New(controller.Options{
		Dir: project,
		Host: &controller.Host{Connect: func(state.Route) (*controller.Connection, error) {
			return &controller.Connection{Model: eagerModel{}}, nil
		}},
		OnEvent: func(event controller.Event) {
			if event.Kind == controller.EventProgress {
				fmt.Println(event.Title)
			}
		},
	})
	if err != nil {
		log.Panic(err)
	}
	ctx := context.Background()
	result := orbit.Run(ctx, controller.Request{Text: "Write down the answer", Models: settings.Choice{Model: "mine/eager"}})
	if !result.OK {
		log.Panic(result.Message)
	}
	fmt.Println(result.Phase, result.FinalOutput.Text, result.Data.ChangedFiles)
	fmt.Println("proven by a check:", result.Verified)

	replay, err := orbit.Replay(ctx, result.RunID)
	fmt.Println("replays:", err == nil && replay.OK)
	// Output:
	// Planning
	// Plan: Write it down.
	// Step P0: Write answer.txt
	// Step P0 passed
	// Final review
	// SUCCESS The answer is 42. [answer.txt]
	// proven by a check: false
	// replays: true
}
