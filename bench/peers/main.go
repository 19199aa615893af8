//go:build linux

// Peers times Orbit and Codex CLI on the same scripted work, and prints a
// Markdown table. docs/benchmarks.md gives the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/orbit/orbit/bench/internal/rig"
	"github.com/orbit/orbit/internal/checkpoint/treetest"
	"github.com/orbit/orbit/internal/sandbox"
)

func main() {
	prefix := flag.String("codex", "", "the npm `prefix` under which @openai/codex is installed")
	runs := flag.Int("runs", 7, "timed runs of each side, for each job")
	turns := flag.Int("turns", 50, "turns in a run of commands or reads")
	if flag.Parse(); *prefix == "" || *runs < 1 || *turns < 1 {
		flag.Usage()
		os.Exit(2)
	}
	t, scratch := rig.Fatal{}, rig.Isolate()
	if level, detail := sandbox.Probe(); level != sandbox.Namespaces {
		log.Fatalf("Orbit's full sandbox does not work here: %s", detail)
	}
	c := newContest(t, scratch, *runs)
	c.agents = append(c.agents, codex(t, *prefix, filepath.Join(scratch, "codex-home")))
	version, err := c.agents[codexSide].Command(scratch, "--version").Output()
	treetest.Must(t, err)
	idle, shell, read := smallWorks(t, filepath.Join(scratch, "small"), *turns)
	edit := searchAndEdit(t, treetest.GoSourceOr(t, filepath.Join(scratch, "go-source")))

	fmt.Printf("%sMedians of %d runs, with the lowest and highest.\n\n", version, *runs)
	rig.Header("Measure", "Orbit", "Codex", "Ratio", "Goal")
	shells, reads := c.time(shell), c.time(read)
	report("A turn with a shell command, ms", 10, shells, meanTurn)
	report("A turn with a 10 kB read, ms", 10, reads, meanTurn)
	idles := c.time(idle)
	report("Start to exit, no tool call, ms", 5, idles, wall)
	edits := c.time(edit)
	report("Start to exit, a search and an edit in Go's source, ms", 2, edits, wall)
	report("First request, kB", 4, idles, func(s rig.Sample) float64 { return float64(s.FirstRequest) / 1000 })
	report("First request that offers the shell and edits, kB", 4, idles, func(s rig.Sample) float64 { return float64(s.FirstWorkRequest) / 1000 })
	weights := c.weigh(shell)
	report("Peak memory, shell commands, main process, MiB", 4, weights, func(m rig.Memory) float64 { return m.Main })
	report("Peak memory, shell commands, with helpers, MiB", 4, weights, withHelpers)
	report("Peak memory, reads, with helpers, MiB", 4, c.weigh(read), withHelpers)
	report("Peak memory, search and edit, with helpers, MiB", 4, c.weigh(edit), withHelpers)
	report("CPU, the run of shell commands, ms", 0, shells, cpu)
	report("CPU, the run of reads, ms", 0, reads, cpu)
	report("CPU, no tool call, ms", 0, idles, cpu)
	report("CPU, search and edit, ms", 0, edits, cpu)
}

func wall(s rig.Sample) float64        { return s.Wall }
func cpu(s rig.Sample) float64         { return s.CPU }
func withHelpers(m rig.Memory) float64 { return m.WithHelpers }

// meanTurn includes the first turn, in which Orbit opens its sandbox.
func meanTurn(s rig.Sample) (mean float64) {
	for _, turn := range s.Turns {
		mean += turn / float64(len(s.Turns))
	}
	return mean
}

// A contest runs its agents in turn, so that all meet the same load.
type contest struct {
	t      treetest.TB
	agents []*rig.Agent // by side
	runs   int
	home   string // Orbit's
}

func newContest(t treetest.TB, scratch string, runs int) *contest {
	home := filepath.Join(scratch, "orbit-home")
	orbit := rig.Orbit(t, scratch, home, os.Getenv("PATH"), "filesystem", "shell")
	return &contest{t: t, agents: []*rig.Agent{orbit}, runs: runs, home: home}
}

func (c *contest) time(w work) [][]rig.Sample { return repeat(c, w, c.runs, (*rig.Agent).Run) }
func (c *contest) weigh(w work) [][]rig.Memory {
	return repeat(c, w, min(c.runs, 3), (*rig.Agent).Weigh)
}

// repeat leaves out a first round, which warms the caches. Every run is Orbit's
// first in its workspace, so it has no earlier checkpoint to build on.
func repeat[T any](c *contest, w work, runs int, run func(*rig.Agent, string, []rig.Call) (T, error)) [][]T {
	results := make([][]T, len(c.agents))
	for round := range runs + 1 {
		for side, agent := range c.agents {
			result, err := run(agent, w.dir, w.calls[side])
			if w.settle != nil {
				err = errors.Join(err, w.settle())
			}
			if side == orbitSide {
				err = errors.Join(err, rig.RemoveStore(c.home), os.RemoveAll(filepath.Join(w.dir, ".cx")))
			}
			if treetest.Must(c.t, err); round > 0 {
				results[side] = append(results[side], result)
			}
		}
	}
	return results
}

func report[T any](name string, goal float64, results [][]T, measure func(T) float64) {
	cells := []string{name}
	var medians [2]float64
	for side := range medians {
		var values []float64
		for _, result := range results[side] {
			values = append(values, measure(result))
		}
		medians[side] = rig.Median(values)
		cell := rig.Figure(medians[side])
		if low, high := rig.Figure(slices.Min(values)), rig.Figure(slices.Max(values)); low != high {
			cell += fmt.Sprintf(" (%s–%s)", low, high)
		}
		cells = append(cells, cell)
	}
	ratio, verdict := medians[codexSide]/medians[orbitSide], ""
	if goal > 0 {
		verdict = fmt.Sprintf("%gx", goal)
	}
	if ratio < goal {
		verdict += ", **missed**"
	}
	rig.Row(append(cells, fmt.Sprintf("%.1fx", ratio), verdict)...)
}
