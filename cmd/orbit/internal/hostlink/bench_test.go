package hostlink

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/orbit/orbit/kernel/llm"
)

// BenchmarkLinkTurns is Orbit's share of BenchmarkTurns in dsh/test: the same
// reads, for a host that answers at once with no DSH and no HTTP. ms/view is one
// look by the web control or the fence at the run's last turn, less starting a process.
func BenchmarkLinkTurns(b *testing.B) {
	for _, turns := range []int{30, 300} {
		b.Run(fmt.Sprint(turns), func(b *testing.B) { benchmarkLinkTurns(b, turns) })
	}
}

func benchmarkLinkTurns(b *testing.B, turns int) {
	h := newHost(b, nil)
	for i := range turns {
		h.Write(fmt.Sprintf("%d.txt", i), strings.Repeat(fmt.Sprintf("%049d\n", i), 40))
	}
	var turn int
	var began time.Time
	var inTurns, inView time.Duration
	h.intercept = func(id int, _ llm.Request) any {
		if turn == 0 {
			began = time.Now()
		}
		said := llm.Message{Role: "assistant", Content: "Done."}
		if turn < turns {
			said.ToolCalls = []llm.ToolCall{llm.NewToolCall(fmt.Sprint("call", turn), "read", fmt.Sprintf(`{"file_path": "%d.txt"}`, turn))}
		} else {
			ended := time.Now()
			h.call(call{Method: "view"})
			inTurns, inView = inTurns+ended.Sub(began), inView+time.Since(ended)
		}
		turn++
		return answerWith(id, completion{Message: said})
	}
	for b.Loop() {
		turn = 0
		if h.chat("/agent-orbit", "Read the files", "SUCCESS"); turn != turns+1 {
			b.Fatalf("the Executor had %d turns", turn)
		}
	}
	b.ReportMetric(inTurns.Seconds()*1000/float64(b.N*turns), "ms/turn")
	b.ReportMetric(inView.Seconds()*1000/float64(b.N), "ms/view")
}
