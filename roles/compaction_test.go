package roles_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/drivetest"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel/llm/llmtest"
)

const overflow = "This model's maximum context length is 16000 tokens."

func TestAFullContextIsCompactedRarelyAndKeepsTheUsersWords(t *testing.T) {
	const turns, windowBytes = 40, 4 * 16000
	bulk := strings.Repeat("0123456789abcdefghi\n", 200)
	for name, turn := range map[string]func(n int) llmtest.Response{
		"in results": func(n int) llmtest.Response { return bash(fmt.Sprint("cat bulk # ", n)) },
		"in calls": func(n int) llmtest.Response {
			return llmtest.Call("write", map[string]string{"file_path": "out", "content": fmt.Sprint(n, bulk)})
		},
	} {
		t.Run(name, func(t *testing.T) {
			var answered, refused atomic.Int64
			site := drivetest.New(t, runtest.Script{"executor": func(r *llmtest.Request) llmtest.Response {
				if len(r.Body) > windowBytes+windowBytes/10 {
					refused.Add(1)
					return llmtest.Error(400, overflow)
				}
				switch n := int(answered.Add(1)); {
				case n == 3 || n == turns-5:
					return llmtest.Error(402, "Insufficient Balance")
				case n < turns:
					return turn(n)
				}
				return llmtest.Say("Done.")
			}})
			site.Write("bulk", bulk)
			site.Write("AGENTS.md", "HOUSE-RULE")
			site.Drive(t.Context(), 3, controller.Request{Text: "THE-GOAL", Constraints: []string{"THE-CONSTRAINT"}})
			site.Resume(3, "THE-REPLY")
			site.Resume(0, "") // rebuilds the compacted conversation from the journal

			asked, compactions := site.Model.Asked("executor"), 0
			for i := 3; i < len(asked); i++ {
				drivetest.Contains(t, asked[i].Text(), "THE-GOAL", "THE-CONSTRAINT", "HOUSE-RULE", "THE-REPLY")
				if !extends(asked[i], asked[i-1]) {
					if compactions++; 4*len(asked[i].Body) > 3*len(asked[i-1].Body) {
						t.Errorf("request %d lost the cache to go from %d to %d bytes", i, len(asked[i-1].Body), len(asked[i].Body))
					}
				}
			}
			if compactions < 2 || compactions > turns/6 || refused.Load() != 1 {
				t.Errorf("%d compactions and %d overflows", compactions, refused.Load())
			}
		})
	}
}

func TestOneResultLargerThanTheWindowKeepsItsEnds(t *testing.T) {
	site := drivetest.New(t, runtest.Script{"executor": func(r *llmtest.Request) llmtest.Response {
		if len(r.Body) > 30_000 {
			return llmtest.Error(413, "Too large")
		}
		return llmtest.Turns(bash("echo START-$((1+1)); seq 7000; echo END-$((1+1))"))(r)
	}})
	site.Run(0)
	asked := site.Model.Asked("executor")
	drivetest.Contains(t, asked[len(asked)-1].Results()[0], "START-2", "END-2", "!\n3500\n")
}

func TestAnOverflowThatCompactionCannotMendPauses(t *testing.T) {
	site := drivetest.New(t, runtest.Script{"executor": llmtest.Sequence(read("answer.txt"), llmtest.Error(400, overflow), llmtest.Say("Done."))})
	drivetest.Contains(t, site.Run(3).Message, "ORBIT_CONTEXT_OVERFLOW")
	site.Asked("executor", 2) // the same request is not sent again
	site.Resume(0, "")
	fresh := site.Asked("executor", 3)[2]
	if drivetest.Contains(t, fresh.Text(), "read answer.txt"); !slices.Equal(fresh.Results(), nil) {
		t.Error("the resume kept the conversation that overflowed")
	}
}
