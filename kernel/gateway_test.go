package kernel_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/orbit/orbit/kernel"
)

func TestEveryEndingIsRecordedAndServed(t *testing.T) {
	endings := [][3]string{
		{"echo", "<a>", "outcome"}, {"write", "<a>", "outcome"}, {"fail", "<failed>", "outcome"}, {"miss", "<miss>", "outcome"},
		{"panic", "<panic>", "outcome"}, {"closed", "<closed>", "refusal"}, {"wild", "<panic>", "refusal"}, {"none", "<no_method>", "refusal"},
	}
	r := newRig(t, kernel.Config{})
	for _, ending := range endings {
		equal(t, call(t, r.Gateway, "", ending[0], "<a>"), ending[1])
		records := r.records()
		equal(t, string(records[len(records)-1].Type), ending[2])
	}
	replay := kernel.New(kernel.Config{})
	replay.Expect(r.records())
	for _, ending := range endings {
		says(t, replay.Unserved(), "w."+ending[0]+" was never made")
		equal(t, call(t, replay, "", ending[0], "<a>"), ending[1])
	}
	check(t, replay.Unserved())
	_, err := replay.Stream("main").Call(t.Context(), kernel.Call{})
	equal(t, err, kernel.ErrEnd)
}

func TestACancelledCallRecordsItsCause(t *testing.T) {
	r := newRig(t, kernel.Config{})
	for want, cause := range map[string]error{"stop": &kernel.Error{Code: "stop"}, kernel.CodeCancelled: nil} {
		ctx, cancel := context.WithCancelCause(t.Context())
		cancel(cause)
		record, err := r.Stream("main").Call(ctx, kernel.Call{Channel: "w", Method: "write", Args: ""})
		check(t, err)
		equal(t, record.Error.Code, want)
	}
	equal(t, r.world.runs.Load(), 0)
}

func TestResultsAndErrorsAreMasked(t *testing.T) {
	r := newRig(t, kernel.Config{Mask: strings.NewReplacer(`se"cret`, "***").Replace})
	equal(t, call(t, r.Gateway, "", "echo", `a\ se"cret\`), `a\ ***\`)
	equal(t, call(t, r.Gateway, "", "data", `se"cret`), `se"cret`)
	call(t, r.Gateway, "", "fail", `se"cret`)
	equal(t, r.records()[3].Error.Message, "***")
}

func TestNotesComeInEveryMode(t *testing.T) {
	var notes []string
	config := kernel.Config{Note: func(n kernel.Note) {
		notes = append(notes, fmt.Sprint(n.Mode, " ", n.Record.Plugin, " ", n.Record.Decision.Tokens, n.Record.Saved > 0))
	}}
	play := func(g *kernel.Gateway) {
		register(t, g, pact("p"))
		call(t, g, "p", "paid", strings.Repeat("word ", 1000))
	}
	r := newRig(t, config)
	play(r.Gateway)
	replay := kernel.New(config)
	replay.Expect(r.records())
	play(replay)
	r.config.Unrecorded = true
	play(kernel.New(r.config))
	equal(t, strings.Join(notes, ", "), "record p 1000 true, replay p 1000 true, live p 1000 false")
}

func TestParallelStreamsReplayInAnyOrder(t *testing.T) {
	play := func(g *kernel.Gateway) {
		var all sync.WaitGroup
		for n := range 8 {
			all.Go(func() {
				id := fmt.Sprint("p", n)
				if err := g.Register(kernel.Plugin{Pact: pact(id)}); err != nil {
					t.Error(err)
				}
				for i := range 50 {
					got, err := g.Stream(id).Invoke[string](t.Context(), kernel.Call{Channel: "w", Method: "paid", Args: fmt.Sprint(i), Plugin: id})
					if got != fmt.Sprint(i) {
						t.Error(got, err)
					}
				}
			})
		}
		all.Wait()
	}
	a, b, replay := newRig(t, kernel.Config{}), newRig(t, kernel.Config{}), kernel.New(kernel.Config{})
	play(a.Gateway)
	play(b.Gateway)
	equal(t, kernel.Diff(a.records(), b.records()), nil)
	replay.Expect(a.records())
	play(replay)
	check(t, replay.Unserved())
}

// A failingFile fails at the nth write or sync, after writing a share of the bytes.
type failingFile struct {
	*os.File
	left  int
	share float64
}

var errDisk = errors.New("disk full")

func (f *failingFile) Write(p []byte) (int, error) {
	if f.left--; f.left == 0 {
		n, _ := f.File.Write(p[:int(f.share*float64(len(p)))])
		return n, errDisk
	}
	return f.File.Write(p)
}

func (f *failingFile) Sync() error {
	if f.left--; f.left == 0 {
		return errDisk
	}
	return nil
}

func TestAWriteMayFailAtEveryPoint(t *testing.T) {
	methods := []string{"echo", "write", "paid", "closed", "save", "write"}
	// drive makes the calls that earlier windows have not finished.
	drive := func(g *kernel.Gateway) error {
		stream, done := g.Stream("main"), 0
		for _, record := range stream.Past() {
			if record.Ends() {
				done++
			}
		}
		err := g.Journal().Begin(nil)
		for i, method := range methods[done:] {
			// Going on after an error shows that nothing runs unrecorded.
			_, failed := stream.Call(t.Context(), kernel.Call{Channel: "w", Method: method, Args: fmt.Sprint(done + i)})
			err = errors.Join(err, failed)
		}
		return errors.Join(err, g.Journal().Seal(key))
	}
	const points = 15 // eleven lines and four syncs
	interrupted := 0
	for point := 1; point <= points+1; point++ {
		for _, share := range []float64{0, .5, .999, 1} {
			runs := map[string]int{}
			channel := new(world).channel()
			for name, method := range channel.Methods {
				method.Run = func(_ context.Context, r kernel.Request) (any, error) { runs[name+string(r.Args)]++; return nil, nil }
				channel.Methods[name] = method
			}
			file, err := os.Create(filepath.Join(t.TempDir(), "journal"))
			check(t, err)
			for _, failAt := range []int{point, -1} {
				_, _ = file.Seek(0, io.SeekStart)
				g, _, err := kernel.Open(&failingFile{file, failAt, share}, key, kernel.Config{Channels: []kernel.Channel{channel}})
				check(t, err)
				if err := drive(g); errors.Is(err, errDisk) != (failAt > 0 && failAt <= points) {
					t.Fatalf("failing at %d: %v", failAt, err)
				}
			}
			data, _ := os.ReadFile(file.Name())
			check(t, file.Close())
			equal(t, audit(string(data), key).OK, true)
			ended, total := 0, 0
			for _, record := range parse(t, data) {
				if record.Ends() {
					ended++
				}
				if record.Error != nil && record.Error.Code == kernel.CodeInterrupted {
					interrupted++
				}
			}
			for _, n := range runs {
				total += n
			}
			if ended != len(methods) || runs[`write"1"`] > 1 || runs[`write"5"`] > 1 || total > len(methods) {
				t.Errorf("failing at %d after %v of a line: %d calls ended, and these ran: %v", point, share, ended, runs)
			}
		}
	}
	if interrupted == 0 {
		t.Error("no at-most-once call was reported as interrupted")
	}
}

func TestAnObserverSeesPayloadsAndCanStopTheJournal(t *testing.T) {
	r := newRig(t, kernel.Config{})
	large := strings.Repeat("large ", 2000)
	r.Journal().Observe(func(record *kernel.Record, at kernel.Position) error {
		equal(t, string(record.Result), `"`+large+`"`)
		equal(t, at.Offset, int64(len(r.bytes())))
		return errDisk
	})
	for range 2 {
		_, err := r.Stream("main").Call(t.Context(), kernel.Call{Channel: "w", Method: "echo", Args: large})
		equal(t, err, errDisk)
	}
	equal(t, r.world.runs.Load(), 1)
}
