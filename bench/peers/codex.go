//go:build linux

package main

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/orbit/orbit/bench/internal/rig"
	"github.com/orbit/orbit/internal/checkpoint/treetest"
)

//go:embed codex.toml
var codexConfig string

// codex sets up the native program under an npm prefix. The Node launcher in
// front of it would only add time.
func codex(t treetest.TB, prefix, home string) *rig.Agent {
	prefix, err := filepath.Abs(prefix)
	treetest.Must(t, err)
	programs, _ := filepath.Glob(filepath.Join(prefix, "node_modules/@openai/codex-linux-*/vendor/*/bin/codex"))
	if len(programs) == 0 {
		t.Fatalf("Codex is not there; install it with: npm install --ignore-scripts --prefix %s @openai/codex", prefix)
	}
	model := rig.NewModel(responses{})
	treetest.Put(t, home, ".codex/config.toml", strings.Replace(codexConfig, "MODEL_URL", model.URL, 1))
	return &rig.Agent{
		Program: programs[0], RunArgs: []string{"exec", "--sandbox", "workspace-write", rig.Goal},
		Env: []string{"HOME=" + home, "PATH=" + os.Getenv("PATH")}, Model: model,
	}
}

// responses speaks OpenAI's Responses API.
type responses struct{}

func (responses) Aside([]byte) string { return "" }

func (responses) Reply(turn int, call *rig.Call) string {
	item := rig.Args{"type": "message", "role": "assistant", "content": []rig.Args{{"type": "output_text", "text": "Done."}}}
	if call != nil {
		item = rig.Args{"call_id": fmt.Sprint("call_", turn), "name": call.Tool}
		if input, freeForm := call.Args.(string); freeForm {
			item["type"], item["input"] = "custom_tool_call", input
		} else {
			item["type"], item["arguments"] = "function_call", rig.JSON(call.Args)
		}
	}
	response := rig.Args{"id": fmt.Sprint("response_", turn), "usage": rig.Args{"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}}
	return fmt.Sprintf("data: %s\n\ndata: %s\n\n",
		rig.JSON(rig.Args{"type": "response.output_item.done", "item": item}), rig.JSON(rig.Args{"type": "response.completed", "response": response}))
}
