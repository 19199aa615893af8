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
	// Tier governs plugins. The zero value means [Standard].
	Tier Tier
	// Unrecorded runs calls although there is no Journal.
	Unrecorded bool
	// Note, if set, sees how each call ended, in every mode. It is called from
	// as many goroutines as there are streams.
	Note func(Note)
}

// A Mode says where a call's outcome came from and went.
type Mode string

// The modes of a call.
const (
	ModeRecord Mode = "record" // it ran and was recorded
	ModeLive   Mode = "live"   // it ran, with no journal
	ModeReplay Mode = "replay" // it was served from a record
)

// A Note tells how one call behaved. Its record holds the caller, the
// [Decision] and what compression saved.
type Note struct {
	Mode   Mode
	Record *Record
}

// A Gateway runs, records and replays calls. It is safe for concurrent use.
type Gateway struct {
	journal  *Journal
	mask     func(string) string
	note     func(Note)
	tier     Tier
	mode     Mode // of the calls that no record serves
	verified bool // Open has checked the journal's seals

	mu        sync.RWMutex
	channels  map[string]Channel
	streams   map[string]*Stream
	plugins   map[string]*plugin
	providers map[string]*plugin  // by channel
	accounts  map[string]*account // by plugin; they outlive it
}

// New returns a gateway with no history.
func New(config Config) *Gateway {
	g := &Gateway{
		journal: config.Journal, mask: config.Mask, note: config.Note, tier: config.Tier, mode: ModeReplay,
		channels: map[string]Channel{}, streams: map[string]*Stream{},
		plugins: map[string]*plugin{}, providers: map[string]*plugin{}, accounts: map[string]*account{},
	}
	if g.tier == (Tier{}) {
		g.tier = Standard()
	}
	if g.journal != nil {
		g.mode = ModeRecord
		if g.tier.Uncompressed {
			g.journal.SetCompression(false)
		}
	} else if config.Unrecorded {
		g.mode = ModeLive
	}
	for _, channel := range config.Channels {
		g.channels[channel.Name] = channel
	}
	return g
}

// Open continues the journal in a file, which may be empty: it verifies the
// chain, restores the records and returns a gateway that appends to them. A
// [Tier.Sealed] gateway starts only this way, and only if key signed every seal.
func Open(file File, key []byte, config Config) (*Gateway, []*Record, error) {
	journal, records, err := OpenJournal(file)
	if err == nil {
		err = config.Tier.AdmitJournal(records, key)
	}
	if err != nil {
		return nil, nil, err
	}
	config.Journal = journal
	g := New(config)
	g.verified = true
	g.Restore(records)
	return g, records, nil
}

// Journal is where the gateway records, or nil.
func (g *Gateway) Journal() *Journal { return g.journal }

// Provide adds or replaces a built-in channel, also while calls are in progress.
func (g *Gateway) Provide(channel Channel) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.channels[channel.Name] = channel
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
		if g.mode != ModeReplay {
			g.recall(record)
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

// recall carries a record's cost over, so that a restart refills no limit.
func (g *Gateway) recall(record *Record) {
	switch {
	case record.Type == Anchor:
		dropped, _ := readAnchor(record) // the reader has done so once
		for name, next := range dropped.Next {
			g.Stream(name).next = next
		}
		for id, tokens := range dropped.Tokens {
			g.account(id).spend(tokens)
		}
	case record.Type == Outcome && record.Plugin != "" && record.Decision != nil:
		g.account(record.Plugin).recall(record, &g.tier)
	}
}
