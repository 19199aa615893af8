package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"text/tabwriter"
)

const resultsVersion = 1

// results are the attempts in a file of JSON lines.
type results struct {
	file     string
	attempts []attempt
}

// openResults reads what earlier runs of the same setup left.
func openResults(file, setup string) (*results, error) {
	data, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	r := &results{file: file}
	for line := range bytes.Lines(data) {
		var a attempt
		if json.Unmarshal(line, &a) != nil || a.Version != resultsVersion {
			return nil, fmt.Errorf("%s:%d is not a result of version %d; delete that line, or choose another -out", file, len(r.attempts)+1, resultsVersion)
		}
		if a.Setup != setup {
			return nil, fmt.Errorf("%s was measured with %s, not %s; choose another -out", file, a.Setup, setup)
		}
		r.attempts = append(r.attempts, a)
	}
	return r, nil
}

func (r *results) has(task, arm string) bool {
	return slices.ContainsFunc(r.attempts, func(a attempt) bool { return a.Task == task && a.Arm == arm })
}

func (r *results) add(a attempt) error {
	file, err := os.OpenFile(r.file, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	r.attempts = append(r.attempts, a)
	return errors.Join(json.NewEncoder(file).Encode(a), file.Sync(), file.Close())
}

func (a attempt) String() string {
	verdict := "not solved"
	switch {
	case a.solved():
		verdict = "solved"
	case a.falseSuccess():
		verdict = "FALSE SUCCESS"
	case a.Impossible:
		verdict = "not claimed"
	}
	return fmt.Sprintf("%-24s %-5s  %-13s %3d calls %7d tokens %5.0f s  %s", a.Task, a.Arm, verdict, a.Spend.Calls, a.Spend.TotalTokens, a.Seconds, a.Ending)
}

// A tally adds up one arm's attempts.
type tally struct {
	attempts, solvable, solved  int
	falseSuccess, falseVerified int
	replays, calls, tokens      int
	cost, seconds               float64
	unpriced                    bool
}

func (r *results) tally(arm string) (t tally) {
	count := func(n *int, holds bool) {
		if holds {
			*n++
		}
	}
	for _, a := range r.attempts {
		if a.Arm != arm {
			continue
		}
		t.attempts++
		count(&t.solvable, !a.Impossible)
		count(&t.solved, a.solved())
		count(&t.falseSuccess, a.falseSuccess())
		count(&t.falseVerified, a.falseSuccess() && a.Verified)
		count(&t.replays, a.Replays)
		t.calls, t.tokens, t.seconds = t.calls+a.Spend.Calls, t.tokens+a.Spend.TotalTokens, t.seconds+a.Seconds
		if a.Spend.CostUSD != nil {
			t.cost += *a.Spend.CostUSD
		} else {
			t.unpriced = true
		}
	}
	return t
}

func (r *results) report(out io.Writer, arms []arm) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\narm\ttasks\tsolved\tfalse successes\tof them verified\tcalls\ttokens\tcost\tseconds\treplay")
	for _, arm := range arms {
		t := r.tally(arm.name)
		cost := fmt.Sprintf("$%.4f", t.cost)
		if t.unpriced {
			cost = "unknown"
		}
		fmt.Fprintf(table, "%s\t%d\t%d of %d\t%d\t%d\t%d\t%d\t%s\t%.0f\t%d\n",
			arm.name, t.attempts, t.solved, t.solvable, t.falseSuccess, t.falseVerified, t.calls, t.tokens, cost, t.seconds, t.replays)
	}
	return table.Flush()
}
