package roles_test

import (
	"strings"
	"testing"

	"github.com/orbit/orbit/internal/drivetest"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel/llm/llmtest"
)

func TestACallWrittenAsJSONIsNoReport(t *testing.T) {
	const call = `{"name": "read", "arguments": {"file_path": "a"}}`
	for name, c := range map[string]struct {
		reply    string
		isReport bool
	}{
		"alone":           {call, false},
		"fenced":          {"```json\n" + call + "\n```", false},
		"as Python":       {"# Step\n" + strings.ReplaceAll(call, `"`, "'"), false},
		"as a list":       {"[" + strings.Replace(call, "arguments", "parameters", 1) + "]", false},
		"quoted":          {"The log holds:\n```\n" + call + "\n```", true},
		"of another tool": {strings.Replace(call, "read", "weather", 1), true},
	} {
		t.Run(name, func(t *testing.T) {
			site := drivetest.New(t, runtest.Script{"executor": llmtest.Sequence(llmtest.Say(c.reply), llmtest.Say("Asked again."))})
			if report := site.Run(0).Data.StepResults[0].Summary; (report == c.reply) != c.isReport {
				t.Errorf("the report is %q", report)
			}
		})
	}
}
