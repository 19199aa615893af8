package controller_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/kernel/llm"
	"github.com/orbit/orbit/state"
)

// A reader is an Executor that reads another kilobyte on every turn. It is lent
// in process, so that no server's work is measured.
type reader struct{ turn int }

func (m *reader) Complete(ctx context.Context, request llm.Request) (llm.Reply, error) {
	if request.Model != "executor" {
		return eagerModel{}.Complete(ctx, request)
	}
	m.turn++
	call := llm.ToolCall{ID: fmt.Sprint("call", m.turn), Name: "read", Arguments: fmt.Sprintf(`{"file_path": "long.txt", "offset": %d, "limit": 20}`, 1+m.turn%500)}
	return llm.Reply{Message: llm.Message{Role: llm.RoleAssistant, ToolCalls: []llm.ToolCall{call}}, Usage: &llm.Usage{InputTokens: 100, TotalTokens: 100}}, nil
}

// BenchmarkLongRun works on a run that its cap paused after so many model calls,
// all but one in a single conversation. A resume includes one more call.
func BenchmarkLongRun(b *testing.B) {
	for _, calls := range []int{1000, 5000, 20000} {
		b.Run(fmt.Sprint(calls, " calls"), func(b *testing.B) {
			r, model := newRig(b, nil), new(reader)
			r.Write("long.txt", strings.Repeat("the quick brown fox jumps over the lazy old dog\n", 520))
			r.Controller = r.open(controller.Options{Host: &controller.Host{Connect: func(state.Route) (*controller.Connection, error) {
				return &controller.Connection{Model: model}, nil
			}}})
			r.run(controller.Request{Text: goal.Text, Limits: state.Limits{MaxCalls: calls}}, controller.ExitNeedsUser, "ORBIT_SPEND_LIMIT")
			journal, err := os.Stat(filepath.Join(r.Dir, r.journal()))
			r.must(err)

			b.Run("replay", func(b *testing.B) {
				for b.Loop() {
					replay, err := r.Replay(b.Context(), "")
					equal(b, "replayed", err == nil && replay.OK, true)
				}
				b.ReportMetric(float64(journal.Size())/float64(calls), "journal-B/call")
			})
			b.Run("status", func(b *testing.B) {
				for b.Loop() {
					equal(b, "calls", r.Status().Usage.Calls, calls)
				}
			})
			b.Run("resume", func(b *testing.B) {
				for b.Loop() {
					calls++
					equal(b, "calls", r.Run(b.Context(), controller.Request{Resume: true, Limits: state.Limits{MaxCalls: calls}}).Usage.Calls, calls)
				}
			})
		})
	}
}
