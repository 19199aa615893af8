package controller_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel/llm/llmtest"
)

func TestSecretsInAnAdaptersListsAndFlagsAreMasked(t *testing.T) {
	site := runtest.New(t, runtest.Script{"executor": llmtest.Turns(llmtest.Call("read", `{"file_path": "notes.txt"}`))})
	site.Write("notes.txt", "listed-value-77 nested-value-77 joined-value-77 spaced-value-77 plain-words\n")
	site.Configure(fmt.Sprintf("adapters: {own: {kind: mcp, command: %s, config: %s}}",
		"[no-such-program, --token=joined-value-77, --api-key, spaced-value-77, --title, plain-words]",
		"{apiKeys: [listed-value-77], servers: [{password: nested-value-77}]}"))
	result := controllerAt(t, site).Run(t.Context(), controller.Request{Text: "Read the notes"})
	asked := site.Model.Asked("executor")
	if len(asked) != 2 {
		t.Fatal(result.Text())
	}
	if told := asked[1].Results()[0]; strings.Contains(told, "-value-77") || !strings.Contains(told, "plain-words") {
		t.Errorf("the model was told %q", told)
	}
}
