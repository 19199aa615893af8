package kernel_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/orbit/orbit/kernel"
)

const steps = 130

// work makes calls that reach compression, trimming, refusals and a trip, and
// returns all that it saw.
func work(t *testing.T, g *kernel.Gateway, until int) string {
	var seen strings.Builder
	for _, id := range []string{"busy", "wordy", "flaky"} {
		p := pact(id)
		p.Schemas = anyArguments()
		register(t, g, p)
	}
	for i := range until {
		calls := [][3]string{{"busy", "data", fmt.Sprint("é<", i)}}
		if i%16 == 0 {
			calls = append(calls, [3]string{"wordy", "paid", strings.Repeat("word ", 2000)}, [3]string{"flaky", "fail", "down"})
		}
		for _, c := range calls {
			record, err := g.Stream(c[0]).Call(t.Context(), kernel.Call{Channel: "w", Plugin: c[0], Method: c[1], Args: c[2]})
			check(t, err)
			line, _ := json.Marshal([]any{record.Result, record.Error, record.Decision})
			seen.Write(line)
		}
	}
	return seen.String()
}

// replayed has no channels, so nothing can run.
func replayed(t *testing.T, tier kernel.Tier, records []*kernel.Record) string {
	g := kernel.New(kernel.Config{Tier: tier})
	g.Expect(records)
	seen := work(t, g, steps)
	check(t, g.Unserved())
	return seen
}

func TestReplayIsByteForByteInEachTier(t *testing.T) {
	for _, tier := range []kernel.Tier{kernel.Sandbox(), kernel.Standard(), kernel.Strict()} {
		r := newRig(t, kernel.Config{Tier: tier})
		live := work(t, r.Gateway, steps)
		equal(t, replayed(t, tier, r.records()) == live, true)
		limited := tier.Name != "sandbox"
		for mark, want := range map[string]bool{"zlib": limited, "rate_limited": limited, "shrink": limited, "stop": limited, "tripped": true} {
			if strings.Contains(string(r.bytes()), `"`+mark+`"`) != want {
				t.Errorf("%s: the journal holds %s: %v", tier.Name, mark, !want)
			}
		}
	}
}

func TestARecordingSplitAcrossProcesses(t *testing.T) {
	const variable = "KERNEL_TEST_JOURNAL"
	drive := func(path string, until int) (string, *kernel.Journal) {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
		check(t, err)
		t.Cleanup(func() { file.Close() })
		journal, records, err := kernel.OpenJournal(file)
		check(t, err)
		check(t, journal.Begin(nil))
		g := kernel.New(kernel.Config{Journal: journal, Channels: []kernel.Channel{new(world).channel()}})
		g.Expect(records)
		seen := work(t, g, until)
		if until < steps {
			_, _ = io.WriteString(file, `{"seq":`) // as if killed in the middle of a line
		}
		return seen, journal
	}
	if path := os.Getenv(variable); path != "" {
		drive(path, steps/2)
		return
	}
	path := t.TempDir() + "/journal.jsonl"
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), variable+"="+path)
	check(t, child.Run())
	seen, journal := drive(path, steps)
	check(t, journal.Seal(key))
	data, _ := os.ReadFile(path)
	if report := audit(string(data), key); !report.OK || report.Windows != 2 {
		t.Errorf("%+v", report)
	}
	equal(t, replayed(t, kernel.Standard(), parse(t, data)) == seen, true)
	equal(t, strings.Count(seen, `"rate_limited":true`), steps-100)
}

// The stored journal was written by format 1, and must replay for ever.
func TestFormatOneStillReplays(t *testing.T) {
	data, err := os.ReadFile("testdata/format1.jsonl")
	check(t, err)
	equal(t, audit(string(data), key).OK, true)
	g := kernel.New(kernel.Config{})
	g.Expect(parse(t, data))
	register(t, g, pact("p"))
	large := strings.Repeat("large ", 1000)
	equal(t, call(t, g, "", "write", "é<"), "é<")
	equal(t, call(t, g, "p", "echo", large), large)
	equal(t, call(t, g, "p", "closed", ""), "<closed>")
	check(t, g.Unserved())
}

func TestEachKindOfDrift(t *testing.T) {
	r, reader := newRig(t, kernel.Config{}), pact("reader")
	reader.Capabilities = reader.Capabilities[:1]
	register(t, r.Gateway, pact("p"))
	register(t, r.Gateway, reader)
	call(t, r.Gateway, "p", "write", "a")
	call(t, r.Gateway, "reader", "write", "b")
	revoked := pact("p")
	revoked.Capabilities = nil
	for want, c := range map[string]struct {
		pact kernel.Pact
		call kernel.Call
	}{
		`call drift at main #0: the arguments of w.write differ: recorded "a", called "z"`: {pact("p"), kernel.Call{Plugin: "p", Method: "write", Args: "z"}},
		"call drift at main #0: recorded w.write by p, called w.write":                     {pact("p"), kernel.Call{Method: "write", Args: "a"}},
		"decision drift at main #0: the call was allowed, and now w.write needs":           {revoked, kernel.Call{Plugin: "p", Method: "write", Args: "a"}},
		"decision drift at main #1: the pact denied w.write by reader, and now allows it":  {pact("p"), kernel.Call{Plugin: "p", Method: "write", Args: "a"}},
	} {
		g := kernel.New(kernel.Config{})
		g.Expect(r.records())
		register(t, g, c.pact)
		register(t, g, pact("reader"))
		c.call.Channel = "w"
		_, err := g.Stream("main").Call(t.Context(), c.call)
		if err == nil {
			_, err = g.Stream("main").Call(t.Context(), kernel.Call{Channel: "w", Plugin: "reader", Method: "write", Args: "b"})
		}
		says(t, err, want)
	}
}

func TestEveryFieldOfTheFingerprintIsCompared(t *testing.T) {
	g := kernel.New(kernel.Config{})
	base := g.Fingerprint()
	encoded, _ := json.Marshal(base)
	equal(t, string(encoded), `{"kernel":"`+kernel.Edition+`"}`)
	check(t, base.Check(kernel.Fingerprint{Kernel: kernel.Edition, Tier: "standard"}))
	for field := range reflect.TypeFor[kernel.Fingerprint]().Fields() {
		changed := base
		reflect.ValueOf(&changed).Elem().FieldByIndex(field.Index).SetString("x")
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		drift, ok := errors.AsType[*kernel.Drift](base.Check(changed))
		if !ok || drift.Kind != kernel.DriftConfig || !strings.HasPrefix(drift.Detail, name+":") {
			t.Errorf("%s: %v", name, drift)
		}
	}
	register(t, g, pact("p"))
	says(t, base.Check(g.Fingerprint()), "config drift: pacts: recorded none, now p@0.1.0")
	tier := kernel.Standard()
	tier.Tokens.Stop++
	other := kernel.New(kernel.Config{Tier: tier})
	register(t, other, pact("p"))
	says(t, g.Fingerprint().Check(other.Fingerprint()), "config drift: tokens")
}
