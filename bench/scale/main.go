//go:build linux

// Scale times Orbit's tools, commands and interfaces at a usual size and at ten
// times that, and prints a Markdown table. docs/benchmarks.md gives the method.
package main

import (
	"flag"
	"fmt"
	"os"

	"github.com/orbit/orbit/bench/internal/rig"
)

// A part measures some things at a multiple of their usual size.
type part struct {
	grows   string
	measure func(b *bench, times int)
}

var parts = []part{
	{"50 turns", longRuns},
	{"100 kB", largeTexts},
	{"2,000 files", largeTrees},
	{"5 past runs", pastRuns},
}

func main() {
	runs := flag.Int("runs", 5, "timed runs of each measure")
	if flag.Parse(); *runs < 1 {
		flag.Usage()
		os.Exit(2)
	}
	t, scratch := rig.Fatal{}, rig.Isolate()
	fmt.Printf("Milliseconds, medians of %d runs.\n\n", *runs)
	rig.Header("Usual size", "Measure", "Usual", "Ten times", "Growth")
	for _, part := range parts {
		usual, large := newBench(t, scratch, *runs), newBench(t, scratch, *runs)
		part.measure(usual, 1)
		part.measure(large, 10)
		for i, name := range usual.names {
			before, after := usual.figures[i], large.figures[i]
			rig.Row(part.grows, name, rig.Figure(before), rig.Figure(after), fmt.Sprintf("%.1fx", after/before))
			part.grows = ""
		}
	}
}
