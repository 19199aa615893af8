package roles_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/orbit/orbit/internal/drivetest"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel/llm"
	"github.com/orbit/orbit/kernel/llm/llmtest"
)

func bash(command string) llmtest.Response {
	return llmtest.Call("bash", map[string]string{"command": command})
}

func read(file string) llmtest.Response {
	return llmtest.Call("read", map[string]string{"file_path": file})
}

func diagnosis(decision string) llmtest.Handler {
	return llmtest.Sequence(llmtest.Call("submit_diagnosis", map[string]string{"decision": decision}))
}

func extends(after, before *llmtest.Request) bool {
	n := len(before.Messages)
	return len(after.Messages) >= n && reflect.DeepEqual(after.Messages[:n], before.Messages) && slices.Equal(after.Tools, before.Tools)
}

// interjections counts what a conversation has been told since its opening.
func interjections(r *llmtest.Request) int {
	return len(slices.DeleteFunc(slices.Clone(r.Messages[2:]), func(m llm.Message) bool { return m.Role != llm.RoleUser }))
}

func TestTheExecutorsFirstRequestIsSmall(t *testing.T) {
	site := drivetest.New(t, nil)
	site.Run(0, "true")
	first := site.Asked("executor", 1)[0]
	if t.Logf("%d bytes", len(first.Body)); len(first.Body) >= 8000 || !slices.Contains(first.Tools, "bash") || !slices.Contains(first.Tools, "edit") {
		t.Errorf("%d bytes, with the tools %v", len(first.Body), first.Tools)
	}
}

func TestAnExecutorWithNoToolPauses(t *testing.T) {
	site := drivetest.New(t, nil)
	site.Configure("executorTools: []")
	drivetest.Contains(t, site.Run(3).Message, "ORBIT_TOOL_FILTER_EMPTY", "executorTools")
	site.Configure("")
	site.Resume(0, "")
	site.Asked("executor", 1)
}

var unusable = []llmtest.Response{
	llmtest.Say(" \n"),
	llmtest.Call("write", `{"file_path": "ran", "content": "DISCARDED"}`).CutOff(),
	llmtest.Say(`<｜DSML｜tool_calls><｜DSML｜invoke name="bash"><｜DSML｜parameter name="command">touch ran DISCARDED`),
}

func TestUnusableRepliesRunNothingAndEndNothing(t *testing.T) {
	replies := slices.Concat(unusable, []llmtest.Response{read("answer.txt")}, unusable, []llmtest.Response{llmtest.Say("THE-REPORT")})
	site := drivetest.New(t, runtest.Script{"executor": llmtest.Sequence(replies...)})
	result := site.Run(0)
	asked := site.Asked("executor", 8)
	drivetest.Contains(t, string(asked[7].Body), "!DISCARDED")
	if site.Read("ran") != "" || asked[7].Turn != 1 || result.Data.StepResults[0].Summary != "THE-REPORT" || result.Usage.Calls != 11 {
		t.Errorf("%d turns were kept:\n%s", asked[7].Turn, result.Text())
	}
	for i := 1; i < len(asked); i++ {
		if !extends(asked[i], asked[i-1]) {
			t.Errorf("request %d does not extend the one before", i)
		}
	}
}

func TestAFourthUnusableReplyInterrupts(t *testing.T) {
	for i, reply := range unusable {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			site := drivetest.New(t, runtest.Script{"executor": llmtest.Sequence(reply), "diagnosis": diagnosis("NEEDS_USER")})
			result := site.Run(3)
			if site.Asked("executor", 4); !strings.HasPrefix(result.Message, "EXECUTOR_NO_TURN") || result.Data.Loop.Used != 0 {
				t.Error(result.Text())
			}
		})
	}
}

func TestACycleIsWarnedOfAtFourRoundsAndInterruptedAtEight(t *testing.T) {
	for period := 1; period <= 4; period++ {
		t.Run(fmt.Sprint(period), func(t *testing.T) {
			site := drivetest.New(t, runtest.Script{"diagnosis": diagnosis("NEEDS_USER"), "executor": func(r *llmtest.Request) llmtest.Response {
				if strings.Contains(r.Text(), "STOP-THAT") {
					return llmtest.Say("Done.")
				}
				return read(fmt.Sprint("file", r.Turn%period))
			}})
			drivetest.Contains(t, site.Run(3).Message, "EXECUTOR_REPEATING")
			asked := site.Asked("executor", 8*period)
			if warned := slices.IndexFunc(asked, func(r *llmtest.Request) bool { return interjections(r) > 0 }); warned != 4*period {
				t.Errorf("warned after %d turns", warned)
			}
			drivetest.Contains(t, site.Asked("diagnosis", 1)[0].Text(), "read file0")

			site.Resume(0, "STOP-THAT")
			if !extends(site.Asked("executor", 8*period+1)[8*period], asked[len(asked)-1]) {
				t.Error("the reply went to another conversation")
			}
		})
	}
}

func TestAChangedResultOrTreeIsProgress(t *testing.T) {
	for name, command := range map[string]string{"result": "echo x >> /tmp/count; wc -l < /tmp/count", "tree": "echo x >> log"} {
		t.Run(name, func(t *testing.T) {
			site := drivetest.New(t, runtest.Script{"executor": llmtest.Turns(slices.Repeat([]llmtest.Response{bash(command)}, 10)...)})
			if site.Run(0); interjections(site.Asked("executor", 11)[10]) > 0 {
				t.Error("it was warned")
			}
		})
	}
}

func TestACommanderInACycleEndsTheDrive(t *testing.T) {
	site := drivetest.New(t, runtest.Script{"plan": llmtest.Sequence(read("answer.txt"))})
	drivetest.Contains(t, site.Run(1).Message, "PLAN_INTERRUPTED")
	site.Asked("plan", 8)
}

func TestANoteArrivesOnceAfterTheOpenCallsAndReachesLaterRoles(t *testing.T) {
	var site *drivetest.Site
	site = drivetest.New(t, runtest.Script{"executor": func(r *llmtest.Request) llmtest.Response {
		if r.Turn == 0 && !site.Controller.Note("THE-NOTE").OK {
			t.Error("the note was refused")
		}
		return llmtest.Turns(read("a").And("read", `{"file_path": "b"}`), read("c"))(r)
	}})
	site.Run(0)
	asked := site.Asked("executor", 3)
	drivetest.Contains(t, lastMessage(asked[1]), "THE-NOTE")
	if n := strings.Count(asked[2].Text(), "THE-NOTE"); n != 1 {
		t.Errorf("the note came %d times", n)
	}
	drivetest.Contains(t, site.Asked("step_review", 1)[0].Text(), "THE-NOTE")
}

func TestAReplyCancelsTheCallsThatHaveNotBegun(t *testing.T) {
	reply := llmtest.Response{}
	for range 5 { // the fifth denial pauses the run
		reply = reply.And("write", map[string]string{"file_path": ".cx/mine", "content": "x"})
	}
	site := drivetest.New(t, runtest.Script{
		"executor":     llmtest.Turns(reply.And("write", map[string]string{"file_path": "answer.txt", "content": "UNWANTED"}), llmtest.Say("Done.")),
		"guard_ruling": llmtest.Sequence(llmtest.Call("submit_guard_ruling", `{"decision": "RETRY_DIFFERENTLY"}`)),
	})
	site.Run(3)
	site.Resume(0, "LEAVE-IT-ALONE")
	drivetest.Contains(t, site.Read("answer.txt"), "!UNWANTED")
	drivetest.Contains(t, site.Asked("executor", 2)[1].Text(), "Not run", "LEAVE-IT-ALONE")
}
