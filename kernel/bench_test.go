package kernel_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/kernel/channels"
)

// bySize runs a benchmark with no payload, and with this package's source as
// one, which compresses and escapes as real results do.
func bySize(b *testing.B, run func(b *testing.B, payload string)) {
	var source []byte
	names, _ := filepath.Glob("*.go")
	for _, name := range names {
		data, _ := os.ReadFile(name)
		source = append(source, data...)
	}
	for _, c := range []struct {
		name string
		size int
	}{{"small", 0}, {"1kB", 1000}, {"10kB", 10_000}, {"100kB", 100_000}} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			run(b, strings.ToValidUTF8(string(source[:c.size]), ""))
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "op/s")
		})
	}
}

// A ring is a journal in memory that forgets its past, so that a benchmark's
// length does not decide its memory.
type ring struct{ bytes.Buffer }

func (r *ring) Write(p []byte) (int, error) {
	if r.Len() > 16<<20 {
		r.Reset()
	}
	return r.Buffer.Write(p)
}

// BenchmarkGateway reads a key as a plugin under the standard tier, with every
// check, the timer and a hashed append. The small case finds no value. The rate
// limit is counted but set high, since a refused call would be quicker.
func BenchmarkGateway(b *testing.B) {
	bySize(b, func(b *testing.B, payload string) {
		tier := kernel.Standard()
		tier.RateCalls = math.MaxInt
		g := kernel.New(kernel.Config{Journal: kernel.NewJournal(new(ring)), Tier: tier, Channels: []kernel.Channel{channels.Memory()}})
		register(b, g, pact("bench"))
		stream, ctx := g.Stream("main"), context.Background()
		if payload != "" {
			_, err := stream.Call(ctx, kernel.Call{Channel: channels.MemoryName, Method: "writeEntry", Args: []string{"bench-key", payload}})
			check(b, err)
		}
		read := kernel.Call{Channel: channels.MemoryName, Method: "readEntry", Args: []string{"bench-key"}, Plugin: "bench"}
		for b.Loop() {
			if record, err := stream.Call(ctx, read); err != nil || record.Error != nil {
				b.Fatal(record, err)
			}
		}
	})
}

func outcome(payload string) kernel.Record {
	result, _ := json.Marshal("v123" + payload)
	return kernel.Record{Type: kernel.Outcome, Stream: "main", Channel: channels.MemoryName, Method: "readEntry",
		Args: []byte(`["k123"]`), Result: result}
}

// BenchmarkReplay serves a call from memory and decodes its result. Queueing the
// records is timed too.
func BenchmarkReplay(b *testing.B) {
	bySize(b, func(b *testing.B, payload string) {
		records := make([]*kernel.Record, 100_000)
		template := outcome(payload)
		for i := range records {
			record := template
			record.Index, records[i] = i, &record
		}
		read := kernel.Call{Channel: channels.MemoryName, Method: "readEntry", Args: []string{"k123"}}
		var stream *kernel.Stream
		for b.Loop() {
			if stream == nil || stream.Next() == len(records) {
				g := kernel.New(kernel.Config{})
				g.Expect(records)
				stream = g.Stream("main")
			}
			if _, err := stream.Invoke[string](context.Background(), read); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func tempFile(b *testing.B) *os.File {
	file, err := os.Create(filepath.Join(b.TempDir(), "journal"))
	check(b, err)
	b.Cleanup(func() { file.Close() })
	return file
}

// BenchmarkAppend writes each record to a file at once, without a sync.
func BenchmarkAppend(b *testing.B) {
	bySize(b, func(b *testing.B, payload string) {
		journal, _, err := kernel.OpenJournal(tempFile(b))
		check(b, err)
		record := outcome(payload)
		for b.Loop() {
			if err := journal.Append(&record, false); err != nil {
				b.Fatal(err)
			}
		}
	})
}

// BenchmarkAppendSynced takes turns between a durable append and a bare write
// and sync of the same record as a ready, uncompressed line, so that both meet
// the same load on the disk. An op is one of each; x-bare is the ratio of their medians.
func BenchmarkAppendSynced(b *testing.B) {
	bySize(b, func(b *testing.B, payload string) {
		var line bytes.Buffer
		plain, record, bare := kernel.NewJournal(&line), outcome(payload), tempFile(b)
		plain.SetCompression(false)
		check(b, plain.Append(&record, false))
		journal, _, err := kernel.OpenJournal(tempFile(b))
		check(b, err)
		var ours, floor []float64
		for b.Loop() {
			start := time.Now()
			check(b, journal.Append(&record, true))
			middle := time.Now()
			_, err := bare.Write(line.Bytes())
			check(b, errors.Join(err, bare.Sync()))
			ours, floor = append(ours, middle.Sub(start).Seconds()), append(floor, time.Since(middle).Seconds())
		}
		slices.Sort(ours)
		slices.Sort(floor)
		b.ReportMetric(1/ours[len(ours)/2], "appends/s")
		b.ReportMetric(ours[len(ours)/2]/floor[len(floor)/2], "x-bare")
	})
}

// BenchmarkRead verifies and decodes one line of a journal.
func BenchmarkRead(b *testing.B) {
	bySize(b, func(b *testing.B, payload string) {
		var data bytes.Buffer
		journal, record := kernel.NewJournal(&data), outcome(payload)
		for data.Len() < 4<<20 {
			check(b, journal.Append(&record, false))
		}
		reader := kernel.NewReader(bytes.NewReader(nil), kernel.Position{})
		for b.Loop() {
			if _, err := reader.Next(); errors.Is(err, io.EOF) {
				reader = kernel.NewReader(bytes.NewReader(data.Bytes()), kernel.Position{})
			} else if err != nil {
				b.Fatal(err)
			}
		}
	})
}
