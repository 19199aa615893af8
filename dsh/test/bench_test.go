package test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel/llm/llmtest"
)

// BenchmarkTurns times a headless DSH, from start to exit, while a model that
// answers at once reads a new 2 kB file at each turn. In dsh-alone, DSH's own
// agent does the reading. ms/turn is measured at the model, and includes its
// parsing of the whole conversation.
func BenchmarkTurns(b *testing.B) {
	for _, way := range []string{"agent-orbit", "orbit_controller", "dsh-alone"} {
		for _, turns := range []int{30, 300} {
			b.Run(fmt.Sprintf("%s/%d", way, turns), func(b *testing.B) { benchmarkTurns(b, way, turns) })
		}
	}
}

func benchmarkTurns(b *testing.B, way string, turns int) {
	moments := make(chan time.Time, 2)
	reads := func(r *llmtest.Request) llmtest.Response {
		if r.Turn == 0 || r.Turn == turns {
			moments <- time.Now()
		}
		if r.Turn == turns {
			return llmtest.Say("Done.")
		}
		return llmtest.Call("read", object{"file_path": fmt.Sprintf("%d.txt", r.Turn)})
	}
	script, message := runtest.Script{"plan": runtest.Plan(`{"goal": "Read"}`), "executor": reads, "parent": reads}, "Read the files"
	switch way {
	case "agent-orbit":
		message = "/agent-orbit " + message
	case "orbit_controller":
		script["parent"] = llmtest.Turns(llmtest.Call("orbit_controller", object{"action": "run", "goal": message}))
	}
	s := newSite(b, script)
	for i := range turns {
		s.Write(fmt.Sprintf("%d.txt", i), strings.Repeat(fmt.Sprintf("%049d\n", i), 40))
	}
	var inTurns time.Duration
	for b.Loop() {
		if s.headless(message, 0); len(moments) != 2 {
			b.Fatal("the model did not reach its last turn")
		}
		first := <-moments
		inTurns += (<-moments).Sub(first)
	}
	b.ReportMetric(inTurns.Seconds()*1000/float64(b.N*turns), "ms/turn")
}
