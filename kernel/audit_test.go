package kernel_test

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orbit/orbit/kernel"
)

func audit(journal string, key []byte) kernel.AuditReport {
	return kernel.Audit(strings.NewReader(journal), key)
}

// twoWindows has the lines window, outcome, seal, window, outcome, seal.
func twoWindows(t *testing.T) *rig {
	r := newRig(t, kernel.Config{})
	register(t, r.Gateway, pact("p"))
	call(t, r.Gateway, "p", "echo", "first of all")
	r.seal()
	r.restart()
	call(t, r.Gateway, "", "echo", "second")
	r.seal()
	return r
}

// rechain gives edited lines valid hashes again, as a forger would.
func rechain(journal string) string {
	var bodies []string
	for _, line := range lines([]byte(journal)) {
		bodies = append(bodies, line[:strings.LastIndex(line, `,"hash":`)])
	}
	return chain(bodies...)
}

func TestAuditFindsEachKindOfDamage(t *testing.T) {
	whole := string(twoWindows(t).bytes())
	all := lines([]byte(whole))
	if report := audit(whole, key); !report.OK || !report.SealsChecked || report.Records != 6 || report.Windows != 2 || report.Seals != 2 {
		t.Fatalf("%+v", report)
	}
	if report := audit(whole, nil); !report.OK || report.SealsChecked || !strings.Contains(report.Detail, "seals were not checked") {
		t.Errorf("without a key: %+v", report)
	}
	equal(t, audit(whole, []byte("another")).BrokenAt, 3)
	for name, c := range map[string]struct {
		journal string
		line    int
	}{
		"empty":          {"", 0},
		"one record":     {all[0], 1},
		"shortened":      {strings.Join(all[:5], ""), 5},
		"torn":           {whole[:len(whole)-5], 6},
		"head removed":   {strings.Join(all[3:], ""), 1},
		"edited":         {strings.Replace(whole, "second", "sekond", 1), 5},
		"rewritten":      {rechain(strings.Replace(whole, "second", "sekond", 1)), 6},
		"not valid JSON": {rechain(strings.Replace(whole, `"second"`, "second", 1)), 5},
	} {
		if report := audit(c.journal, key); report.OK || report.BrokenAt != c.line {
			t.Errorf("%s: %+v", name, report)
		}
	}
	for i := range whole {
		flipped := []byte(whole)
		flipped[i] ^= 1
		if audit(string(flipped), key).OK {
			t.Fatalf("a changed bit in byte %d went unnoticed", i)
		}
	}
}

func TestALaterSealCoversACrashedWindow(t *testing.T) {
	r := newRig(t, kernel.Config{})
	r.restart()
	r.seal()
	equal(t, audit(string(r.bytes()), key).OK, true)
}

func TestPruningKeepsTheChainVerifiable(t *testing.T) {
	r := twoWindows(t)
	prune := func(keep kernel.Retention) int {
		var out bytes.Buffer
		dropped, err := kernel.Prune(&out, bytes.NewReader(r.bytes()), key, keep)
		check(t, err)
		check(t, os.WriteFile(r.path, out.Bytes(), 0o600))
		if report := audit(out.String(), key); !report.OK {
			t.Fatal(report.Detail)
		}
		return dropped
	}
	equal(t, prune(kernel.Retention{Windows: 2}), 0)
	equal(t, prune(kernel.Retention{Since: time.Now().Add(-time.Hour)}), 0)
	equal(t, prune(kernel.Retention{Since: time.Now().Add(time.Hour)}), 3)
	pruned := string(r.bytes())
	equal(t, strings.Contains(pruned, "first of all"), false)
	equal(t, audit(pruned, key).Pruned, 3)
	equal(t, len(kernel.Windows(r.records())), 1)
	equal(t, audit(strings.Replace(pruned, "second", "sekond", 1), key).BrokenAt, 3)
	all := lines(r.bytes())
	forged := rechain(strings.Replace(all[0], `"p":3`, `"p":0`, 1)) + strings.Join(all[1:], "")
	equal(t, audit(forged, key).BrokenAt, 1)

	// After a second pruning the stream's place and the plugin's spending remain.
	r.restart()
	r.seal()
	equal(t, prune(kernel.Retention{}), 3)
	r.config.Tier = kernel.Strict()
	r.config.Tier.Tokens.Stop, r.config.Tier.Schemas = 2, kernel.SchemasIgnored
	r.restart()
	register(t, r.Gateway, pact("p"))
	equal(t, r.Stream("main").Next(), 2)
	equal(t, call(t, r.Gateway, "p", "echo", "x"), "<over_budget>")

	_, err := kernel.Prune(new(bytes.Buffer), bytes.NewReader(r.bytes()), key, kernel.Retention{})
	says(t, err, "fails its audit")
}

func TestASnapshotStandsForWhatCameBefore(t *testing.T) {
	r := newRig(t, kernel.Config{})
	for n := range 2 {
		check(t, r.Journal().Snapshot(n+1))
		call(t, r.Gateway, "", "echo", fmt.Sprint("after ", n+1))
	}
	var state int
	rest, err := kernel.LastSnapshot(r.records(), &state)
	check(t, err)
	equal(t, fmt.Sprint(state, len(rest), string(rest[0].Result)), `2 1"after 2"`)
}

func TestDiffFindsTheFirstDifference(t *testing.T) {
	trace := func(plugin string, calls ...string) []*kernel.Record {
		r := newRig(t, kernel.Config{})
		register(t, r.Gateway, pact("p"))
		for _, c := range calls {
			method, text, _ := strings.Cut(c, " ")
			call(t, r.Gateway, plugin, method, text)
		}
		check(t, r.Journal().Seal([]byte(r.path)))
		return r.records()
	}
	base := trace("", "echo a", "echo b")
	equal(t, kernel.Diff(base, trace("", "echo a", "echo b")), nil)
	changed := trace("", "echo a", "echo b")
	changed[2].Result = []byte(`"c"`)
	for want, other := range map[string][]*kernel.Record{
		`main #1: outcome of w.echo: the arguments differ: "b" against "c"`:                                             trace("", "echo a", "echo c", "echo d"),
		`main #1: outcome of w.echo: the results differ: "b" against "c"`:                                               changed,
		"main #0: outcome of w.echo against outcome of w.data":                                                          trace("", "data a"),
		"main #1: only the first trace has this outcome of w.echo":                                                      trace("", "echo a"),
		"main #2: only the second trace has this outcome of w.echo":                                                     trace("", "echo a", "echo b", "echo c"),
		"record 4: only the first trace has this seal":                                                                  base[:3],
		"record 1: only the first trace has this window\nthen main #0: only the first trace has this outcome of w.echo": nil,
	} {
		equal(t, fmt.Sprint(kernel.Diff(base, other)), want)
	}

	a, b := trace("p", "echo a", "echo b"), trace("p", "echo a", "echo b")
	equal(t, kernel.Reconcile(a, b).Consistent(), true)
	b[1].Decision.Trip, b[2].Decision.Budget, b[2].Decision.Trip = kernel.Probe, kernel.BudgetShrink, kernel.Probe
	equal(t, kernel.Diff(a, b).Detail, "outcome of w.echo by p: the decisions differ in trip")
	if report := kernel.Reconcile(a, b); report.First != nil || !slices.Equal(report.DecisionFields, []string{"budget", "trip"}) {
		t.Errorf("%+v", report)
	}
	if report := kernel.Reconcile(a, a[:2]); report.Consistent() || report.CallsA != 2 || report.CallsB != 1 || report.First.Index != 1 {
		t.Errorf("%+v", report)
	}
}
