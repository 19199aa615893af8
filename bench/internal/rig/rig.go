//go:build linux

// Package rig is what the speed benchmarks share: namespaces to run in, a model
// that costs next to nothing, and the timing of a program that talks to it.
package rig

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"

	"github.com/orbit/orbit/internal/checkpoint/treetest"
	"github.com/orbit/orbit/internal/sandbox"
)

// scratchVariable marks the process inside the namespaces, and names its folder.
const scratchVariable = "ORBIT_BENCH_SCRATCH"

// Fatal lets a command use the helpers of tests: a failure ends the program.
type Fatal struct{}

// Helper does nothing.
func (Fatal) Helper() {}

// Fatalf prints and exits.
func (Fatal) Fatalf(format string, args ...any) { log.Fatalf(format, args...) }

// Isolate builds Orbit into a scratch folder and starts this program again, as
// the first process of a PID namespace whose only network is loopback. It
// returns only there, so nothing that is measured can outlive the benchmark.
func Isolate() (scratch string) {
	log.SetFlags(0)
	if scratch = os.Getenv(scratchVariable); scratch != "" {
		return scratch
	}
	cache, err := os.UserCacheDir() // not /tmp, which sandboxes treat specially
	treetest.Must(Fatal{}, err)
	treetest.Must(Fatal{}, os.MkdirAll(cache, 0o700))
	scratch, err = os.MkdirTemp(cache, "orbit-bench-")
	treetest.Must(Fatal{}, err)
	self, err := os.Executable()
	treetest.Must(Fatal{}, err)
	Build(Fatal{}, scratch, "CGO_ENABLED=0") // as releases are built

	inner := exec.Command("unshare", slices.Concat([]string{"--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child",
		"sh", "-c", `ip link set lo up && exec "$@"`, "sh", self}, os.Args[1:])...)
	inner.Env, inner.Stdout, inner.Stderr = append(os.Environ(), scratchVariable+"="+scratch), os.Stdout, os.Stderr
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // Ctrl-C ends the inner one, and this one clears up
	err = inner.Run()
	treetest.Must(Fatal{}, sandbox.RemoveScratch(scratch))
	if err != nil {
		log.Fatalf("the benchmark failed (it needs unshare, ip and user namespaces): %v", err)
	}
	os.Exit(0)
	return ""
}

// Build compiles Orbit into dir.
func Build(t treetest.TB, dir string, env ...string) {
	build := exec.Command("go", "build", "-o", filepath.Join(dir, "orbit"), "github.com/orbit/orbit/cmd/orbit")
	build.Env = append(os.Environ(), env...)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("build Orbit (run this from its checkout): %v\n%s", err, output)
	}
}

// Median returns the middle one of an odd number of values, or else the upper of the two.
func Median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// Figure shows three significant digits or a whole number.
func Figure(value float64) string {
	if value >= 99.95 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%#.3g", value)
}

// Header starts a Markdown table.
func Header(cells ...string) {
	Row(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}

// Row prints a line of a Markdown table.
func Row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }
