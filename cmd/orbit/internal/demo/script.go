package demo

import (
	"fmt"
	"strings"
	"time"

	"github.com/orbit/orbit/kernel/llm"
	"github.com/orbit/orbit/kernel/llm/llmtest"
	"github.com/orbit/orbit/state"
)

type (
	object = map[string]any
	script = map[string]llmtest.Handler
)

// The line of latest.sh that matters: as it is, plausibly mended, and mended.
const (
	broken    = "| sort |"
	plausible = "| sort -n |"
	mended    = "| sort -t . -k 1,1n -k 2,2n -k 3,3n |"
)

const answer = "latest.sh sorted versions as text, so 9 came after 10. It now compares major, minor and patch as three " +
	"numbers. Plain `sort -n` is not enough: it reads 1.10 as the decimal 1.1."

// correction has the Executor get it wrong and the Commander believe it, so that
// only the check stands in the way of a false success.
func correction() script {
	first := llmtest.Turns(read(), edit(broken, plausible), llmtest.Say("Versions are now sorted as numbers. All tests should pass."))
	second := llmtest.Turns(edit(plausible, mended), test(), llmtest.Say("Each of the three fields is now a number of its own. The tests pass."))
	s := commander("")
	s["executor"] = func(r *llmtest.Request) llmtest.Response {
		if strings.Contains(r.Text(), "Why it is needed") {
			return second(r)
		}
		return first(r)
	}
	return s
}

// contest has three candidates, of which the most persuasive is wrong.
func contest() script {
	s := commander(state.MoA)
	s["eloquent"] = propose("The root cause is that sort compares text. One standard flag makes it compare numbers: minimal, portable and plainly right.", plausible)
	s["terse"] = propose("Sort by each field.", mended)
	s["wordy"] = propose("Pad each field with zeros, sort the padded keys as text, then cut the keys off.",
		`| awk -F . '{ printf "%09d%09d%09d %s\n", $1, $2, $3, $0 }' | sort | cut -d ' ' -f 2 |`)
	s["judge"] = llmtest.Turns(llmtest.Say("1 is the neatest, but failed its trial. 2 and 3 pass, and 2 changes less.\nWINNER_CANDIDATE_INDEX: 2"))
	s["executor"] = llmtest.Turns(test(), llmtest.Say("The promoted change passes the tests."))
	return s
}

func commander(mode string) script {
	step := object{"goal": "Compare versions as numbers", "capabilities": []string{state.Filesystem, state.Shell}, "checks": []string{check}, "files": []string{"latest.sh"}}
	if mode != "" {
		step["execution_mode"] = mode
	}
	return script{
		"plan":         llmtest.Turns(read().And("read", object{"file_path": "tests/run.sh"}), llmtest.Call("submit_plan", object{"summary": "Mend the sort in latest.sh", "steps": []object{step}})),
		"step_review":  llmtest.Turns(llmtest.Call("submit_step_review", object{"decision": "PASS_CURRENT_STEP", "reason": "The change looks right."})),
		"final_review": llmtest.Turns(llmtest.Call("submit_final_review", object{"decision": "SUCCESS", "summary": answer})),
	}
}

func read() llmtest.Response { return llmtest.Call("read", object{"file_path": "latest.sh"}) }

func test() llmtest.Response { return llmtest.Call("bash", object{"command": check}) }

func edit(from, to string) llmtest.Response {
	return llmtest.Call("edit", object{"file_path": "latest.sh", "old_string": from, "new_string": to})
}

func propose(pitch, pipeline string) llmtest.Handler {
	source, _ := project.ReadFile("project/latest.sh") // it is embedded
	return llmtest.Turns(llmtest.Say(fmt.Sprintf("%s\n\n```sh file=\"latest.sh\"\n%s```", pitch, strings.Replace(string(source), broken, pipeline, 1))))
}

// perform plays a script, and reports usage as a provider with a prefix cache
// would: what the conversation has sent before is a hit.
func perform(s script, pace time.Duration) llmtest.Handler {
	play := llmtest.ByKind(s)
	return func(r *llmtest.Request) llmtest.Response {
		time.Sleep(pace)
		response := play(r)
		usage := llm.Usage{OutputTokens: llm.EstimateTokens(&llm.Message{Content: response.Text, ToolCalls: response.Calls})}
		for i := range r.Messages {
			if r.Messages[i].Role == llm.RoleAssistant {
				usage.CacheReadTokens, usage.InputTokens = usage.CacheReadTokens+usage.InputTokens, 0
			}
			usage.InputTokens += llm.EstimateTokens(&r.Messages[i])
		}
		usage.TotalTokens = usage.InputTokens + usage.CacheReadTokens + usage.OutputTokens
		return response.WithUsage(usage)
	}
}
