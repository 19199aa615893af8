package domain

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/orbit/orbit/kernel"
)

// The channels whose methods named <adapter>__<tool> are hops.
const (
	AdapterChannel = "pae-tool" // what scripts call
	ToolChannel    = "tools"    // what models call
)

// Codes with which the engine fails a call before it reaches its domain.
const (
	CodeUnavailable = "adapter_unavailable"
	CodeNotAdmitted = "adapter_not_admitted"
)

// State says how a transaction ended.
type State string

// The states of a transaction.
const (
	Settled State = "settled" // it ran and succeeded
	Failed  State = "failed"  // it ran and failed
	Refused State = "refused" // it never reached its target
	Orphan  State = "orphan"  // it was announced, and its effect is unknown
)

// A Transaction is one hop into a domain.
type Transaction struct {
	ID     string `json:"id"` // dtx:<line of the journal on which it opens>
	Stream string `json:"stream"`
	// Source is the caller: the stream's name up to its first slash.
	Source string `json:"source"`
	Target string `json:"target"` // a domain, or "" if the plan does not place the unit
	Unit   string `json:"unit"`
	Tool   string `json:"tool"`
	State  State  `json:"state"`
	Code   string `json:"code,omitempty"` // of the recorded error
	Millis int64  `json:"ms"`
}

// A Ledger holds transactions in the order in which they opened.
type Ledger []Transaction

// ReadLedger finds the hops in a journal's records. The ledger is not stored
// anywhere else, so it survives whatever the journal survives.
func ReadLedger(records []*kernel.Record, plan Plan) Ledger {
	type call struct {
		stream string
		index  int
	}
	var ledger Ledger
	opened := map[call]int{}
	for _, record := range records {
		unit, tool, isHop := strings.Cut(record.Method, "__")
		if !isHop || record.Channel != AdapterChannel && record.Channel != ToolChannel {
			continue
		}
		key := call{record.Stream, record.Index}
		at, open := opened[key]
		if !open || record.Type == kernel.Intent {
			source, _, _ := strings.Cut(record.Stream, "/")
			at = len(ledger)
			opened[key] = at
			ledger = append(ledger, Transaction{
				ID: "dtx:" + strconv.Itoa(record.Seq), Stream: record.Stream,
				Source: source, Target: plan.Of(unit), Unit: unit, Tool: tool, State: Orphan,
			})
		}
		if record.Type != kernel.Intent {
			ledger[at].settle(record)
			delete(opened, key)
		}
	}
	return ledger
}

func (t *Transaction) settle(record *kernel.Record) {
	t.Millis = record.Millis
	if record.Error != nil {
		t.Code = record.Error.Code
	}
	unsent := []string{kernel.CodeBadArguments, kernel.CodeNoMethod, CodeUnavailable, CodeNotAdmitted}
	switch {
	case t.Code == kernel.CodeInterrupted:
		t.State = Orphan
	case record.Type == kernel.Refusal || slices.Contains(unsent, t.Code):
		t.State = Refused
	case record.Error != nil || record.Channel == ToolChannel && reportsError(record.Result):
		t.State = Failed
	default:
		t.State = Settled
	}
}

// reportsError reads the flag with which a model's tool returns a failure as text.
func reportsError(result json.RawMessage) bool {
	var flags struct {
		IsError bool `json:"is_error"`
	}
	return json.Unmarshal(result, &flags) == nil && flags.IsError
}

// An Account totals the transactions from one source to one target.
type Account struct {
	Source string        `json:"source"`
	Target string        `json:"target"`
	States map[State]int `json:"states"`
	Millis int64         `json:"ms"`
}

// A Reconciliation is a ledger added up.
type Reconciliation struct {
	Accounts []Account     `json:"accounts"` // by source, then target
	Orphans  []Transaction `json:"orphans"`
	Refusals []Transaction `json:"refusals"`
	// Unplaced lists calls that ran although the plan has no domain for their
	// unit, which means that the plan is not the one they ran under.
	Unplaced []Transaction `json:"unplaced"`
	// Balanced says that there are no orphans and nothing is unplaced.
	Balanced bool `json:"balanced"`
}

// Reconcile adds the ledger up.
func (l Ledger) Reconcile() Reconciliation {
	r := Reconciliation{Orphans: []Transaction{}, Refusals: []Transaction{}, Unplaced: []Transaction{}}
	accounts := map[[2]string]Account{}
	for _, t := range l {
		pair := [2]string{t.Source, t.Target}
		account, known := accounts[pair]
		if !known {
			account = Account{Source: t.Source, Target: t.Target, States: map[State]int{}}
		}
		account.States[t.State]++
		account.Millis += t.Millis
		accounts[pair] = account
		switch {
		case t.State == Orphan:
			r.Orphans = append(r.Orphans, t)
		case t.State == Refused:
			r.Refusals = append(r.Refusals, t)
		case t.Target == "":
			r.Unplaced = append(r.Unplaced, t)
		}
	}
	r.Accounts = slices.AppendSeq([]Account{}, maps.Values(accounts))
	slices.SortFunc(r.Accounts, func(a, b Account) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Target, b.Target))
	})
	r.Balanced = len(r.Orphans)+len(r.Unplaced) == 0
	return r
}
