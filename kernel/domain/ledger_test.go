package domain

import (
	"bytes"
	"context"
	"errors"
	"reflect"
	"testing"

	"github.com/orbit/orbit/kernel"
)

// record makes calls, each a stream and a method, through a real gateway.
func record(t *testing.T, calls ...[2]string) []*kernel.Record {
	returning := func(effect kernel.Effect, result any, err error) kernel.Method {
		return kernel.Method{Effect: effect, Run: func(context.Context, kernel.Request) (any, error) { return result, err }}
	}
	var journal bytes.Buffer
	gateway := kernel.New(kernel.Config{Journal: kernel.NewJournal(&journal), Channels: []kernel.Channel{{
		Name: ToolChannel,
		Methods: map[string]kernel.Method{
			"bash":       returning(kernel.AtMostOnce, "not a hop", nil),
			"a__write":   returning(kernel.AtMostOnce, "done", nil),
			"a__read":    returning(kernel.Repeatable, "seen", nil),
			"a__flagged": returning(kernel.AtMostOnce, map[string]any{"is_error": true}, nil),
			"b__broken":  returning(kernel.AtMostOnce, nil, errors.New("broken")),
			"b__unsent":  returning(kernel.AtMostOnce, nil, kernel.Errorf(CodeUnavailable, "gone")),
			"b__cut":     returning(kernel.AtMostOnce, nil, kernel.Errorf(kernel.CodeInterrupted, "cut short")),
		},
	}}})
	for _, call := range calls {
		if _, err := gateway.Stream(call[0]).Call(t.Context(), kernel.Call{Channel: ToolChannel, Method: call[1]}); err != nil {
			t.Fatal(err)
		}
	}
	records, err := kernel.NewReader(&journal, kernel.Position{}).Rest()
	if err != nil {
		t.Fatal(err)
	}
	return records
}

var twoDomains = Plan{"iso:a": {"a"}, "shared:0": {"b"}}

func TestLedgerReconcilesBySourceAndTarget(t *testing.T) {
	r := ReadLedger(record(t,
		[2]string{"executor/1", "a__write"}, [2]string{"executor/1", "bash"}, [2]string{"executor/2", "a__read"},
		[2]string{"executor/2", "a__flagged"}, [2]string{"executor/2", "b__broken"},
		[2]string{"script", "b__unsent"}, [2]string{"script", "c__unknown"},
	), twoDomains).Reconcile()
	for i := range r.Accounts {
		r.Accounts[i].Millis = 0
	}
	want := []Account{
		{Source: "executor", Target: "iso:a", States: map[State]int{Settled: 2, Failed: 1}},
		{Source: "executor", Target: "shared:0", States: map[State]int{Failed: 1}},
		{Source: "script", Target: "", States: map[State]int{Refused: 1}},
		{Source: "script", Target: "shared:0", States: map[State]int{Refused: 1}},
	}
	if !reflect.DeepEqual(r.Accounts, want) || !r.Balanced || len(r.Refusals) != 2 {
		t.Errorf("got %+v", r)
	}
}

func TestLedgerIsUnbalanced(t *testing.T) {
	written := record(t, [2]string{"s", "a__write"})
	crashed := ReadLedger(written[:len(written)-1], twoDomains).Reconcile()
	if crashed.Balanced || len(crashed.Orphans) != 1 || crashed.Orphans[0].Tool != "write" {
		t.Errorf("an intent with no outcome: %+v", crashed)
	}
	if resumed := ReadLedger(record(t, [2]string{"s", "b__cut"}), twoDomains).Reconcile(); resumed.Balanced || len(resumed.Orphans) != 1 {
		t.Errorf("an interrupted call: %+v", resumed)
	}
	if foreign := ReadLedger(written, Plan{}).Reconcile(); foreign.Balanced || len(foreign.Unplaced) != 1 {
		t.Errorf("another plan: %+v", foreign)
	}
}

func TestLedgerReadsCallsThatShareOneMethod(t *testing.T) {
	for result, want := range map[string]State{
		`{"text":"Error: only its text"}`:                                       Settled,
		`{"text":"Error: adapter_died: it exited","is_error":true}`:             Failed,
		`{"text":"Error: bad_arguments: word: not a string","is_error":true}`:   Refused,
		`{"text":"Error: a__f is not granted. You have: read","is_error":true}`: Refused,
	} {
		intent := kernel.Record{Seq: 4, Type: kernel.Intent, Stream: "executor/1", Channel: ToolChannel, Method: "other", Args: []byte(`{"tool":"a__f"}`)}
		outcome := intent
		outcome.Type, outcome.Result = kernel.Outcome, []byte(result)
		ledger := ReadLedger([]*kernel.Record{&intent, &outcome}, twoDomains)
		if len(ledger) != 1 || ledger[0].State != want || ledger[0].ID != "dtx:4" || ledger[0].Target != "iso:a" {
			t.Errorf("%s: got %+v, want %s", result, ledger, want)
		}
	}
}
