// Package channels holds the kernel's built-in channels: memory, model access,
// files and commands. Their methods take positional arguments, as a JSON array.
package channels

import (
	"context"
	"encoding/json"
	"maps"
	"sync"
	"time"

	"github.com/orbit/orbit/kernel"
)

// The names of the built-in channels.
const (
	MemoryName   = "mem-kv-store"
	ModelName    = "llm-access"
	FilesName    = "file-system"
	CommandsName = "shell-exec"
)

type entry struct {
	value   json.RawMessage
	expires time.Time // zero for never
}

func (e entry) expired() bool { return !e.expires.IsZero() && !time.Now().Before(e.expires) }

type memory struct {
	mu      sync.Mutex
	entries map[string]entry
	sweepAt int // the size at which expired entries are next dropped
}

// Memory returns an empty key-value store:
//
//	readEntry(key)                 the value, or null
//	writeEntry(key, value, ttlMs?) a ttlMs of 0 or less never expires
//	removeEntry(key)
func Memory() kernel.Channel {
	m := &memory{entries: map[string]entry{}}
	return kernel.Channel{Name: MemoryName, Needs: kernel.CapabilityWrite, Methods: map[string]kernel.Method{
		"readEntry":   {Run: m.read, Unmetered: true},
		"writeEntry":  {Run: m.write, Unmetered: true, Writes: true},
		"removeEntry": {Run: m.remove, Unmetered: true, Writes: true},
	}}
}

func (m *memory) read(_ context.Context, request kernel.Request) (any, error) {
	var key string
	if err := request.Positional(1, &key); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if e, ok := m.entries[key]; ok && !e.expired() {
		return e.value, nil
	}
	return nil, nil
}

func (m *memory) write(_ context.Context, request kernel.Request) (any, error) {
	var key string
	var e entry
	var millis float64
	if err := request.Positional(1, &key, &e.value, &millis); err != nil {
		return nil, err
	}
	const century = 100 * 365 * 24 * 3600e3 // longer would overflow a Duration
	if millis > 0 {
		e.expires = time.Now().Add(time.Duration(min(millis, century) * float64(time.Millisecond)))
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	// Sweeping whenever the store has doubled needs no timer, and so no Close.
	if m.entries[key] = e; len(m.entries) > m.sweepAt {
		maps.DeleteFunc(m.entries, func(_ string, e entry) bool { return e.expired() })
		m.sweepAt = 2 * len(m.entries)
	}
	return nil, nil
}

func (m *memory) remove(_ context.Context, request kernel.Request) (any, error) {
	var key string
	if err := request.Positional(1, &key); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.entries, key)
	return nil, nil
}
