package kernel

import (
	"fmt"
	"sync"
)

// Config assembles a [Gateway].
type Config struct {
	// Journal records live calls. Without one the gateway only replays.
	Journal  *Journal
	Channels []Channel
	// Mask, if set, rewrites every string of a result or error before it is
	// recorded or returned.
	Mask func(string) string
}

// A Gateway runs, records and replays calls. It is safe for concurrent use.
type Gateway struct {
	journal *Journal
	mask    func(string) string

	mu       sync.RWMutex
	channels map[string]Channel
	streams  map[string]*Stream
}

// New returns a gateway with no history.
func New(config Config) *Gateway {
	g := &Gateway{journal: config.Journal, mask: config.Mask, channels: map[string]Channel{}, streams: map[string]*Stream{}}
	for _, channel := range config.Channels {
		g.channels[channel.Name] = channel
	}
	return g
}

// Stream returns the stream of that name, creating it if need be.
func (g *Gateway) Stream(name string) *Stream {
	g.mu.Lock()
	defer g.mu.Unlock()
	stream := g.streams[name]
	if stream == nil {
		stream = &Stream{gateway: g, name: name}
		g.streams[name] = stream
	}
	return stream
}

// Restore takes records as already made: each stream goes on after them, and
// offers them through [Stream.Past]. No call may be in progress.
func (g *Gateway) Restore(records []*Record) {
	g.Expect(records)
	for _, stream := range g.streams {
		for stream.cursor < len(stream.records) {
			stream.advance()
		}
		stream.past = stream.cursor
	}
}

// Expect queues records to be served: each stream's next calls must match
// them, and get their outcomes without running. Records served earlier become
// the past. No call may be in progress.
func (g *Gateway) Expect(records []*Record) {
	for _, stream := range g.streams {
		stream.past = stream.cursor
	}
	for _, record := range records {
		if record.Stream != "" {
			stream := g.Stream(record.Stream)
			stream.records = append(stream.records, record)
		}
	}
}

// Unserved returns a [*Drift] for the first expected call that was never made,
// or nil. No call may be in progress.
func (g *Gateway) Unserved() error {
	var first *Record
	for _, stream := range g.streams {
		if stream.cursor < len(stream.records) && (first == nil || stream.records[stream.cursor].Seq < first.Seq) {
			first = stream.records[stream.cursor]
		}
	}
	if first == nil {
		return nil
	}
	return &Drift{Kind: DriftCall, Stream: first.Stream, Index: first.Index,
		Detail: fmt.Sprintf("the recorded call of %s.%s was never made", first.Channel, first.Method)}
}

func (g *Gateway) method(call Call) (Method, bool) {
	g.mu.RLock()
	defer g.mu.RUnlock()
	method, ok := g.channels[call.Channel].Methods[call.Method]
	return method, ok
}
