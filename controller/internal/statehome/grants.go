package statehome

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/orbit/orbit/internal/durable"
	"github.com/orbit/orbit/state"
)

const grantsVersion = 1

// Grants are what the user allowed a run.
type Grants struct {
	AllowGit      bool `json:"allow_git,omitempty"`
	GitHubAllowed bool `json:"github_allowed,omitempty"`
	OwnChecks     bool `json:"own_checks,omitempty"` // its checks are this user's
}

// An Entry makes a run known.
type Entry struct {
	Version int `json:"version"`
	Grants
	Brief string `json:"brief"` // a digest of what the grants were given for
}

// Covers reports whether a state is of the run that was registered. An id alone
// does not show that, since a repository can bring a .cx that reuses one.
func (e *Entry) Covers(s *state.State) bool { return e != nil && e.Brief == digest(&s.Brief) }

func digest(b *state.Brief) string {
	hash := sha256.New()
	for _, texts := range [][]string{{b.Goal}, b.Constraints, b.UserChecks, b.Only, b.Protect, b.Deny} {
		for _, text := range texts {
			text = string([]rune(text)) // as it comes back from JSON, if it is not UTF-8
			_, _ = fmt.Fprintf(hash, "%d:%s", len(text), text)
		}
		hash.Write([]byte{'\n'})
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func (h Home) grantsDir() string { return filepath.Join(h.Store, "grants") }

func (h Home) entryPath(id string) string { return filepath.Join(h.grantsDir(), id+".json") }

// Entry returns nil for an unknown run, and an error for a file that is damaged or newer.
func (h Home) Entry(id string) (*Entry, error) {
	data, err := os.ReadFile(h.entryPath(id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var entry Entry
	if err = json.Unmarshal(data, &entry); entry.Version > grantsVersion {
		return nil, fmt.Errorf("%s has version %d, and this Orbit reads up to %d", h.entryPath(id), entry.Version, grantsVersion)
	} else if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", h.entryPath(id), err)
	}
	return &entry, nil
}

// Register makes a run known, and the workspace's latest.
func (h Home) Register(s *state.State, granted Grants) error {
	data, _ := json.Marshal(Entry{grantsVersion, granted, digest(&s.Brief)}) // plain values always encode
	if err := os.MkdirAll(h.grantsDir(), 0o700); err != nil {
		return err
	}
	if err := durable.WriteFile(h.entryPath(s.RunID), data, 0o600); err != nil {
		return err
	}
	return durable.WriteFile(filepath.Join(h.Store, "latest"), []byte(s.RunID), 0o600)
}

// Latest is the id of the run that was registered last, or "".
func (h Home) Latest() string {
	id, _ := os.ReadFile(filepath.Join(h.Store, "latest"))
	if !state.ValidRunID(string(id)) {
		return ""
	}
	return string(id)
}

// Registered says when each known run became so.
func (h Home) Registered() map[string]time.Time {
	times := map[string]time.Time{}
	entries, _ := os.ReadDir(h.grantsDir()) // without the folder there are none
	for _, entry := range entries {
		id, isEntry := strings.CutSuffix(entry.Name(), ".json")
		if info, err := entry.Info(); err == nil && isEntry && state.ValidRunID(id) {
			times[id] = info.ModTime()
		}
	}
	return times
}

// Forget makes a run unknown.
func (h Home) Forget(id string) error { return os.Remove(h.entryPath(id)) }
