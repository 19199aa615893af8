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

// The channels that carry hops.
const (
	AdapterChannel = "pae-tool" // what scripts call
	ToolChannel    = "tools"    // what models call
)

// Codes with which the engine fails a call before it reaches its domain.
const (
	CodeUnavailable = "adapter_unavailable"
	CodeNotAdmitted = "adapter_not_admitted"
)

// CodeDied is the code of a call whose process or connection ended under it.
const CodeDied = "adapter_died"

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
	ID     string `json:"id"` // dtx:<number of the record that opens it>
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
		unit, tool, isHop := strings.Cut(toolName(record), "__")
		if !isHop {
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

// toolName is the record's method, or the "tool" in its arguments where one
// method of the models' channel serves many tools. It is "" on other channels.
func toolName(record *kernel.Record) string {
	switch record.Channel {
	case AdapterChannel:
		return record.Method
	case ToolChannel:
		var args struct{ Tool string }
		_ = json.Unmarshal(record.Args, &args) // other shapes name no tool
		return cmp.Or(args.Tool, record.Method)
	}
	return ""
}

func (t *Transaction) settle(record *kernel.Record) {
	t.Millis, t.Code = record.Millis, failureCode(record)
	unsent := []string{kernel.CodeBadArguments, kernel.CodeNoMethod, kernel.CodeDenied, kernel.CodeTripped, CodeUnavailable, CodeNotAdmitted}
	switch {
	case t.Code == "":
		t.State = Settled
	case t.Code == kernel.CodeInterrupted:
		t.State = Orphan
	case record.Type == kernel.Refusal || slices.Contains(unsent, t.Code):
		t.State = Refused
	default:
		t.State = Failed
	}
}

// failureCode is "" for a success. A model gets a failure as a flagged result,
// with the text "Error: <code>: <message>" if it came from the engine.
func failureCode(record *kernel.Record) string {
	if record.Error != nil {
		return record.Error.Code
	}
	var result struct {
		Text    string
		IsError bool `json:"is_error"`
	}
	if record.Channel != ToolChannel || json.Unmarshal(record.Result, &result) != nil || !result.IsError {
		return ""
	}
	message, isError := strings.CutPrefix(result.Text, "Error: ")
	code, _, _ := strings.Cut(message, ": ")
	switch {
	case !isError:
		return kernel.CodeFailed
	case code == "" || strings.Contains(code, " "):
		// Every error of the engine has a code, so the channel itself turned the call away.
		return kernel.CodeDenied
	}
	return code
}

// Tripped reports whether a unit's last calls leave it tripped, if so many
// faults in a row trip it.
func (l Ledger) Tripped(unit string, threshold int) bool {
	faults := 0
	for _, t := range l {
		switch {
		case t.Unit != unit:
		case t.Code == CodeDied || t.Code == CodeUnavailable || t.Code == kernel.CodeTimeout:
			faults++
		case t.State == Settled || t.State == Failed && t.Code != kernel.CodeCancelled:
			faults = 0
		}
	}
	return threshold > 0 && faults >= threshold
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
