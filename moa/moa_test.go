package moa_test

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/orbit/orbit/internal/drivetest"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel/llm/llmtest"
	"github.com/orbit/orbit/state"
)

var (
	candidates = []string{"alpha", "beta", "gamma"}
	noBalance  = llmtest.Error(402, "Insufficient Balance")
	askUser    = llmtest.Sequence(llmtest.Call("submit_step_review", `{"decision": "NEEDS_USER"}`))
)

func file(path, content string) llmtest.Response {
	return llmtest.Say("Mine.\n```text file=\"" + path + "\"\n" + content + "\n```")
}

func answer(content string) llmtest.Response { return file("answer.txt", content) }

func winner(index int) llmtest.Response {
	return llmtest.Say(fmt.Sprint("WINNER_CANDIDATE_INDEX: ", index))
}

func mixedStep(checks string) llmtest.Handler {
	return runtest.Plan(`{"goal": "Mend it", "execution_mode": "MOA", "files": ["answer.txt"], "checks": [` + checks + `]}`)
}

// newSite has three candidates propose 40, 42 and 43 for a step with no check,
// and a Judge who picks 42, unless the script says otherwise.
func newSite(t *testing.T, policy string, script runtest.Script) *drivetest.Site {
	handlers := runtest.Script{
		"plan": mixedStep(""), "arbiter": llmtest.Sequence(winner(2)),
		"alpha": llmtest.Sequence(answer("40")), "beta": llmtest.Sequence(answer("42")), "gamma": llmtest.Sequence(answer("43")),
	}
	maps.Copy(handlers, script)
	site := drivetest.New(t, handlers)
	site.Configure(`prices: {"*": {input: 1000, output: 5000, cacheHit: 100}}` +
		"\n  moa: {enabled: true, candidates: [test/alpha, test/beta, test/gamma], judge: test/arbiter, " + policy + "}")
	return site
}

func holds(t *testing.T, site *drivetest.Site, want string) {
	t.Helper()
	if got := site.Read("answer.txt"); got != want+"\n" {
		t.Errorf("answer.txt holds %q, want %s", got, want)
	}
}

func TestOnlyACandidateThatPassesItsTrialCanWin(t *testing.T) {
	site := newSite(t, "", runtest.Script{
		"plan":    mixedStep(`"echo SAW-$(cat answer.txt); grep -qx 42 answer.txt"`),
		"arbiter": llmtest.Turns(winner(1), llmtest.Say("The second."), winner(2)),
	})
	result := site.Run(0)
	holds(t, site, "42")
	drivetest.Contains(t, site.Asked("arbiter", 3)[2].Text(), "+40", "+42", "+43", "SAW-43", "!alpha", "!beta", "!gamma")
	drivetest.Contains(t, site.Asked("alpha", 1)[0].Text(), "Make the answer 42", "Mend it", "\n41\n")
	site.Asked("executor", 1)
	step := result.Data.MoAStep
	if result.Data.Loop.Used != 1 || !result.Verified || step.WinnerModel != "test/beta" || step.PromotionReceipt.Files[0].Path != "answer.txt" {
		t.Errorf("%+v\n%s", step, result.Text())
	}
	if got := fmt.Sprint(*step.Candidates[0].Usage.CostUSD, *step.JudgeUsage.CostUSD, *step.TotalUsage.CostUSD); got != "0.096 0.288 0.576" {
		t.Errorf("a candidate, the Judge and all of them cost %s", got)
	}
}

func TestIfNoCandidatePassesAnyCanWin(t *testing.T) {
	site := newSite(t, "", runtest.Script{"plan": mixedStep(`"false"`), "arbiter": llmtest.Sequence(winner(3)), "step_review": askUser})
	site.Run(3)
	holds(t, site, "43")
}

func TestAJudgeWithNoValidPickFailsTheStep(t *testing.T) {
	site := newSite(t, "", runtest.Script{"alpha": llmtest.Sequence(llmtest.Say("No idea.")), "arbiter": llmtest.Turns(winner(1), winner(0), winner(4)), "step_review": askUser})
	if result := site.Run(3); result.Data.Loop.Used != 1 {
		t.Error(result.Text())
	}
	site.Asked("arbiter", 3)
	site.Asked("executor", 0)
	drivetest.Contains(t, site.Asked("step_review", 1)[0].Text(), "ORBIT_MOA_JUDGE_INVALID")
	holds(t, site, "41")
}

func TestAFailedCandidateLeavesTheOthersTheirNumbers(t *testing.T) {
	for why, reply := range map[string]llmtest.Response{
		"unusable":         llmtest.Say(""),
		"no file":          llmtest.Say("I would change it."),
		"no tool named":    llmtest.Call("write", `{"file_path": "answer.txt", "content": "0"}`),
		"BAD_REQUEST":      llmtest.Error(400, "no"),
		"QUOTA":            noBalance,
		"outside":          file("../answer.txt", "42"),
		"existing test":    file("answer_test.go", "package cheat"),
		"changes nothing":  answer("41"),
		"leaves a part":    answer("// unchanged"),
		"seen only a part": file("long.txt", "short"),
	} {
		t.Run(why, func(t *testing.T) {
			site := newSite(t, "", runtest.Script{
				"plan":  runtest.Plan(`{"goal": "Mend it", "execution_mode": "MOA", "files": ["answer.txt", "long.txt"]}`),
				"alpha": llmtest.Sequence(reply),
			})
			site.Write("answer_test.go", "package answer\n")
			site.Write("long.txt", strings.Repeat("a line of text\n", 5000))
			step := site.Run(0).Data.MoAStep
			if drivetest.Contains(t, step.Candidates[0].Error, why); step.SuccessfulCandidates != 2 || step.FailedCandidates != 1 {
				t.Errorf("%+v", step)
			}
			holds(t, site, "42")
		})
	}
}

func TestOneUsableCandidateIsNoQuorum(t *testing.T) {
	site := newSite(t, "", runtest.Script{"alpha": llmtest.Sequence(llmtest.Say("No.")), "gamma": llmtest.Sequence(llmtest.Error(400, "no")), "step_review": askUser})
	if result := site.Run(3); result.Data.Loop.Used != 1 || result.Data.MoAStep.Phase != state.MoAFailed {
		t.Error(result.Text())
	}
	site.Asked("arbiter", 0)
	site.Asked("executor", 0)
	drivetest.Contains(t, site.Asked("step_review", 1)[0].Text(), "ORBIT_MOA_QUORUM_FAILED")
	holds(t, site, "41")
}

func TestCandidatesAreAskedInParallel(t *testing.T) {
	var arrived sync.WaitGroup
	script := runtest.Script{}
	for i, name := range candidates {
		arrived.Add(1)
		script[name] = func(*llmtest.Request) llmtest.Response {
			arrived.Done()
			arrived.Wait()
			return answer(fmt.Sprint(i))
		}
	}
	site := newSite(t, "", script)
	site.Run(0)
	holds(t, site, "1")
}

func TestCritiqueIsOneRoundAndReplacesTheFirstProposal(t *testing.T) {
	site := newSite(t, "peerCritique: true", runtest.Script{
		"beta":  llmtest.Turns(file("draft.txt", "DRAFT"), answer("42")),
		"gamma": llmtest.Turns(answer("43"), llmtest.Say("I withdraw.")),
	})
	step := site.Run(0).Data.MoAStep
	if holds(t, site, "42"); site.Read("draft.txt") != "" || step.Candidates[2].OK || step.Candidates[1].Usage.OutputTokens != 20 {
		t.Errorf("%+v", step)
	}
	drivetest.Contains(t, site.Asked("alpha", 2)[1].Text(), "+DRAFT", "+43", "!+40", "!beta")
	drivetest.Contains(t, site.Asked("arbiter", 1)[0].Text(), "+40", "+42", "!DRAFT", "!+43")
}

func TestAnEmptyBalanceCostsNoLoopAndNoFinishedAnswer(t *testing.T) {
	site := newSite(t, "", runtest.Script{
		"beta": llmtest.Sequence(noBalance, answer("42")), "gamma": llmtest.Sequence(noBalance, answer("43")),
		"arbiter": llmtest.Sequence(noBalance, winner(2)),
	})
	drivetest.Contains(t, site.Run(3).Message, "ORBIT_PROVIDER_QUOTA")
	site.Write("unrelated.txt", "new\n")
	site.Resume(3, "")
	if result := site.Resume(0, ""); result.Data.Loop.Used != 1 {
		t.Error(result.Text())
	}
	site.Asked("alpha", 1)
	site.Asked("beta", 2)
	holds(t, site, "42")
}

func TestAReplyDuringTheStepReachesThoseWhoHaveYetToDecide(t *testing.T) {
	site := newSite(t, "", runtest.Script{
		"beta": llmtest.Sequence(noBalance, answer("42")), "gamma": llmtest.Sequence(noBalance, answer("43")),
		"arbiter": llmtest.Sequence(noBalance, winner(2)),
	})
	site.Run(3)
	site.Resume(3, "FOR-THE-CANDIDATES")
	site.Resume(0, "FOR-THE-JUDGE")
	for _, name := range candidates {
		drivetest.Contains(t, site.Asked(name, 2)[1].Text(), "FOR-THE-CANDIDATES")
	}
	drivetest.Contains(t, site.Asked("arbiter", 2)[1].Text(), "FOR-THE-JUDGE")
}

func TestAnEditBetweenDrivesIsNotOverwrittenUnseen(t *testing.T) {
	t.Run("before the Judge, the candidates are asked anew", func(t *testing.T) {
		site := newSite(t, "", runtest.Script{
			"alpha": llmtest.Sequence(noBalance, answer("40")), "gamma": llmtest.Sequence(noBalance, answer("43")),
			"beta": llmtest.Sequence(answer("42"), answer("42 THE-EDIT")),
		})
		site.Run(3)
		site.Write("answer.txt", "41 THE-EDIT\n")
		site.Resume(0, "")
		for _, name := range candidates {
			drivetest.Contains(t, site.Asked(name, 2)[1].Text(), "41 THE-EDIT")
		}
		holds(t, site, "42 THE-EDIT")
	})
	t.Run("later, the promotion is refused", func(t *testing.T) {
		site := newSite(t, "", runtest.Script{"arbiter": llmtest.Sequence(noBalance, winner(2)), "step_review": askUser})
		site.Run(3)
		site.Write("answer.txt", "THE-EDIT\n")
		drivetest.Contains(t, site.Resume(3, "").Data.MoAStep.LastError, "ORBIT_MOA_PROMOTION_FILE_INVALID")
		holds(t, site, "THE-EDIT")
	})
}

func TestACorrectionDoesNotFallBackSilently(t *testing.T) {
	again := llmtest.Call("submit_step_review", `{"decision": "CORRECT_CURRENT_STEP", "next_step_goal": "Again"}`)
	site := newSite(t, "maxMoaSteps: 1", runtest.Script{"step_review": llmtest.Sequence(again, again, again,
		llmtest.Call("submit_step_review", `{"decision": "CORRECT_CURRENT_STEP", "next_step_goal": "Again", "next_step_execution_mode": "SINGLE"}`),
		llmtest.Call("submit_step_review", `{"decision": "PASS_CURRENT_STEP"}`))})
	drivetest.Contains(t, site.Run(3).Message, "ORBIT_MOA_STEP_BUDGET_EXCEEDED")
	site.Resume(0, "")
	site.Asked("alpha", 1)
	site.Asked("executor", 2)
}

func TestAnAdoptedRunKeepsTheProposalsThatItHas(t *testing.T) {
	saved, err := os.ReadFile("../state/testdata/schema3.json")
	if err != nil {
		t.Fatal(err)
	}
	for kept, c := range map[int]struct {
		asked int
		want  string
	}{2: {0, "kept 2"}, 1: {1, "42"}} {
		site := newSite(t, "", nil)
		site.Write(".cx/state.json", string(saved))
		for n := 1; n <= kept; n++ {
			site.Write(fmt.Sprintf(".cx/moa/mixed-run/P0/candidate-%d/answer.txt", n), fmt.Sprintln("kept", n))
		}
		site.Resume(0, "")
		site.Asked("alpha", c.asked)
		drivetest.Contains(t, site.Asked("arbiter", 1)[0].Text(), "+"+c.want)
		holds(t, site, c.want)
	}
}
