//go:build unix

package sandbox

import (
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/orbit/orbit/internal/testenv"
)

// stopwatch reports medians, which a busy machine moves less than means.
type stopwatch map[string][]time.Duration

func (w stopwatch) time(name string, f func()) {
	start := time.Now()
	f()
	w[name] = append(w[name], time.Since(start))
}

func (w stopwatch) report(b *testing.B) {
	for name, times := range w {
		slices.Sort(times)
		b.ReportMetric(times[len(times)/2].Seconds()*1000, name+"-ms")
	}
}

func runIn(b *testing.B, box *Box, argv ...string) *Output {
	out := NewOutput(60_000)
	process, err := box.Start(Command{Argv: argv, Stdout: out})
	must(b, err)
	if code, err := process.Wait(b.Context()); code != 0 || err != nil {
		b.Fatal(code, err, out)
	}
	return out
}

// BenchmarkCommand alternates a bare and a sandboxed `bash -c true`.
func BenchmarkCommand(b *testing.B) {
	bash, s, watch := testenv.Need(b, "bash"), newSite(b), stopwatch{}
	box := s.open()
	for b.Loop() {
		watch.time("bare", func() {
			cmd := exec.Command(bash, "-c", "true")
			cmd.Env = box.env
			_, err := cmd.CombinedOutput()
			must(b, err)
		})
		watch.time("sandboxed", func() { runIn(b, box.Box, bash, "-c", "true") })
	}
	watch.report(b)
}

func BenchmarkOpenAndClose(b *testing.B) {
	for _, name := range []string{"disabled", "no-caches", "four-caches"} {
		b.Run(name, func(b *testing.B) {
			needLevel(b, Namespaces, Landlock, Seatbelt)
			s, watch := newSite(b), stopwatch{}
			s.commitAll()
			s.host("mkdir .cx ~/.ssh")
			if s.Disabled = name == "disabled"; name == "four-caches" {
				s.host("cd; mkdir -p .cache go/pkg/mod .npm .cargo")
			}
			for b.Loop() {
				var box *Box
				var err error
				watch.time("open", func() { box, err = Open(s.Policy) })
				must(b, err)
				runIn(b, box, "true")
				watch.time("close", func() { must(b, box.Close()) })
			}
			watch.report(b)
		})
	}
}

func BenchmarkFlood(b *testing.B) {
	box := newSite(b).open()
	b.SetBytes(200_000_000)
	b.ReportAllocs()
	for b.Loop() {
		contains(b, runIn(b, box.Box, "sh", "-c", "yes | head -c 200000000; echo VERDICT").String(), "bytes cut", "y\nVERDICT\n")
	}
}
