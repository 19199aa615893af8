//go:build linux

package main

import (
	"os"
	"path/filepath"
	"time"

	"github.com/orbit/orbit/bench/internal/rig"
	"github.com/orbit/orbit/internal/checkpoint/treetest"
)

// A bench has a workspace and an Orbit of its own, and collects figures.
type bench struct {
	t     treetest.TB
	dir   string
	home  string
	orbit *rig.Agent
	runs  int

	names   []string
	figures []float64
}

func newBench(t treetest.TB, scratch string, runs int) *bench {
	top, err := os.MkdirTemp(scratch, "bench-")
	treetest.Must(t, err)
	b := &bench{t: t, dir: filepath.Join(top, "project"), home: filepath.Join(top, "home"), runs: runs}
	b.orbit = rig.Orbit(t, scratch, b.home, os.Getenv("PATH"), "filesystem", "shell", "web")
	treetest.Put(t, b.dir, "README.md", "A project.\n")
	return b
}

// note keeps the median of a measure, after a round that warms the caches.
func (b *bench) note(name string, measure func() float64) {
	var values []float64
	for range b.runs + 1 {
		values = append(values, measure())
	}
	b.names, b.figures = append(b.names, name), append(b.figures, rig.Median(values[1:]))
}

func (b *bench) run(calls ...rig.Call) rig.Sample {
	sample, err := b.orbit.Run(b.dir, calls)
	treetest.Must(b.t, err)
	return sample
}

// tool times the last of the calls, from the model's reply to its next request.
func (b *bench) tool(name string, calls ...rig.Call) {
	b.note(name, func() float64 { return b.run(calls...).Turns[len(calls)-1] })
}

func (b *bench) command(args ...string) float64 {
	return elapsed(func() {
		if output, err := b.orbit.Command(b.dir, args...).CombinedOutput(); err != nil {
			b.t.Fatalf("orbit %v: %v\n%s", args, err, output)
		}
	})
}

// commands times those that change nothing.
func (b *bench) commands(names ...string) {
	for _, name := range names {
		b.note("`orbit "+name+"`", func() float64 { return b.command(name) })
	}
}

// forget makes the next run the workspace's first.
func (b *bench) forget() {
	treetest.Must(b.t, os.RemoveAll(filepath.Join(b.dir, ".cx")))
	treetest.Must(b.t, rig.RemoveStore(b.home))
}

func elapsed(do func()) float64 {
	start := time.Now()
	do()
	return rig.Millis(time.Since(start))
}
