package kernel

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
)

// A Difference is a point at which two traces part.
type Difference struct {
	// Stream is "" for the records that belong to none, such as windows and
	// seals; Index then counts those.
	Stream string `json:"stream"`
	Index  int    `json:"index"`
	// SeqA and SeqB number the two records, and are 0 where a trace has none.
	SeqA   int    `json:"seq_a,omitempty"`
	SeqB   int    `json:"seq_b,omitempty"`
	Detail string `json:"detail"`
	// Later holds the first difference in each further stream, ten at most. The
	// very first is often in the inputs, and these show what came of it.
	Later []*Difference `json:"later,omitempty"`
}

const maxLater = 10

// String gives a line for the difference, and one for each later one.
func (d *Difference) String() string {
	lines := fmt.Sprintf("%s #%d: %s", d.Stream, d.Index, d.Detail)
	if d.Stream == "" {
		lines = fmt.Sprintf("record %d: %s", max(d.SeqA, d.SeqB), d.Detail)
	}
	for _, later := range d.Later {
		lines += "\nthen " + later.String()
	}
	return lines
}

// Diff returns the first point at which two traces differ, or nil. It compares
// them stream by stream, so the order in which parallel calls finished does not
// count; nor do times, compression, hashes and the keys of seals.
func Diff(a, b []*Record) *Difference {
	var found []*Difference
	parted := map[string]bool{}
	for p := range pairs(a, b) {
		stream := cmp.Or(p.a, p.b).Stream
		if parted[stream] || stream == "" && found != nil {
			continue
		}
		if difference := p.difference(true); difference != nil {
			if parted[stream], found = true, append(found, difference); len(found) > maxLater {
				break
			}
		}
	}
	if found == nil {
		return nil
	}
	found[0].Later = found[1:]
	return found[0]
}

// A Reconciliation sets the calls of two traces side by side.
type Reconciliation struct {
	CallsA int `json:"calls_a"`
	CallsB int `json:"calls_b"`
	// First is the first call that differs other than in its decision, or nil.
	First *Difference `json:"first,omitempty"`
	// DecisionFields are the fields of [Decision] that differ in any call, by
	// their names in the journal, sorted.
	DecisionFields []string `json:"decision_fields,omitempty"`
}

// Consistent reports whether both traces hold the same calls, outcomes and decisions.
func (r Reconciliation) Consistent() bool { return r.First == nil && len(r.DecisionFields) == 0 }

// Reconcile compares every finished call of two traces, however they are cut
// into windows.
func Reconcile(a, b []*Record) Reconciliation {
	calls := func(records []*Record) []*Record {
		return slices.DeleteFunc(slices.Clone(records), func(r *Record) bool { return !r.Ends() })
	}
	a, b = calls(a), calls(b)
	report := Reconciliation{CallsA: len(a), CallsB: len(b)}
	for p := range pairs(a, b) {
		if report.First == nil {
			report.First = p.difference(false)
		}
		if p.a != nil && p.b != nil {
			report.DecisionFields = append(report.DecisionFields, p.a.Decision.differences(p.b.Decision)...)
		}
	}
	slices.Sort(report.DecisionFields)
	report.DecisionFields = slices.Compact(report.DecisionFields)
	return report
}

// A pair is the nth record of one stream in each trace. One may be missing.
type pair struct {
	a, b *Record
	nth  int
}

// pairs walks both traces abreast, and yields each pair when either reaches it.
func pairs(a, b []*Record) iter.Seq[pair] {
	return func(yield func(pair) bool) {
		type place struct {
			stream string
			nth    int
		}
		var places [2][]place
		pending := map[place][2]*Record{}
		for side, records := range [2][]*Record{a, b} {
			seen := map[string]int{}
			for _, record := range records {
				at := place{record.Stream, seen[record.Stream]}
				seen[record.Stream]++
				both := pending[at]
				both[side] = record
				pending[at], places[side] = both, append(places[side], at)
			}
		}
		for i := range max(len(a), len(b)) {
			for _, side := range places {
				if i >= len(side) {
					continue
				}
				if both, ok := pending[side[i]]; ok && !yield(pair{both[0], both[1], side[i].nth}) {
					return
				}
				delete(pending, side[i])
			}
		}
	}
}

func (p pair) difference(decisions bool) *Difference {
	detail := p.detail(decisions)
	if detail == "" {
		return nil
	}
	d, either := &Difference{Index: p.nth, Detail: detail}, p.a
	if p.b != nil {
		d.SeqB, either = p.b.Seq, p.b
	}
	if p.a != nil {
		d.SeqA, either = p.a.Seq, p.a
	}
	if either.Stream != "" {
		d.Stream, d.Index = either.Stream, either.Index
	}
	return d
}

func (p pair) detail(decisions bool) string {
	a, b := p.a, p.b
	switch {
	case a == nil:
		return "only the second trace has this " + b.label()
	case b == nil:
		return "only the first trace has this " + a.label()
	case a.label() != b.label():
		return fmt.Sprintf("%s against %s", a.label(), b.label())
	case a.Type == Seal:
		return ""
	case a.Agent != b.Agent || a.Trace != b.Trace:
		return fmt.Sprintf("agent %q in trace %q against agent %q in trace %q", a.Agent, a.Trace, b.Agent, b.Trace)
	}
	contrast := func(what string, x, y []byte) string {
		x, y = whereUnlike(x, y)
		return fmt.Sprintf("%s: the %s differ: %s against %s", a.label(), what, x, y)
	}
	if !bytes.Equal(a.Args, b.Args) {
		return contrast("arguments", a.Args, b.Args)
	}
	if x, y := a.ending(), b.ending(); !bytes.Equal(x, y) {
		return contrast("results", x, y)
	}
	if fields := a.Decision.differences(b.Decision); decisions && len(fields) > 0 {
		return fmt.Sprintf("%s: the decisions differ in %s", a.label(), strings.Join(fields, ", "))
	}
	return ""
}

func (r *Record) label() string {
	if r.Stream == "" {
		return string(r.Type)
	}
	return string(r.Type) + " of " + callName(r.Channel, r.Method, r.Plugin)
}

func callName(channel, method, plugin string) string {
	if plugin == "" {
		return channel + "." + method
	}
	return channel + "." + method + " by " + plugin
}

func (r *Record) ending() []byte {
	if r.Error == nil {
		return r.Result
	}
	return fmt.Appendf(nil, "error %v %s", r.Error, r.Error.Data)
}

// whereUnlike cuts two texts down to the surroundings of their first difference.
func whereUnlike(a, b []byte) (nearA, nearB []byte) {
	const reach = 60
	at := 0
	for at < len(a) && at < len(b) && a[at] == b[at] {
		at++
	}
	around := func(raw []byte) (near []byte) {
		if at > reach {
			near = []byte("…")
		}
		near = append(near, bytes.ToValidUTF8(raw[max(0, at-reach):min(len(raw), at+reach)], nil)...)
		if at+reach < len(raw) {
			near = append(near, "…"...)
		}
		return near
	}
	return around(a), around(b)
}
