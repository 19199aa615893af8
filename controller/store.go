package controller

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/orbit/orbit/internal/durable"
	"github.com/orbit/orbit/state"
)

const grantsVersion = 1

// grants are what the user allowed a run. They are kept in the state home,
// where no repository can forge them, and their presence makes a run known.
type grants struct {
	Version       int  `json:"version"`
	AllowGit      bool `json:"allow_git,omitempty"`
	GitHubAllowed bool `json:"github_allowed,omitempty"`
	OwnChecks     bool `json:"own_checks,omitempty"` // its checks are this user's
}

func (c *Controller) grantsDir() string { return filepath.Join(c.store, "grants") }

func (c *Controller) grantsPath(id string) string {
	return filepath.Join(c.grantsDir(), id+".json")
}

func (c *Controller) readGrants(id string) (granted grants, known bool) {
	data, err := os.ReadFile(c.grantsPath(id))
	if err != nil || json.Unmarshal(data, &granted) != nil {
		return grants{}, false
	}
	return granted, true
}

// register makes a run known, and the workspace's latest.
func (c *Controller) register(id string, granted grants) error {
	granted.Version = grantsVersion
	data, _ := json.Marshal(granted) // numbers and booleans always encode
	if err := os.MkdirAll(c.grantsDir(), 0o700); err != nil {
		return err
	}
	if err := durable.WriteFile(c.grantsPath(id), data, 0o600); err != nil {
		return err
	}
	return durable.WriteFile(filepath.Join(c.store, "latest"), []byte(id), 0o600)
}

func (c *Controller) latestRun() string {
	id, _ := os.ReadFile(filepath.Join(c.store, "latest"))
	if !state.ValidRunID(string(id)) {
		return ""
	}
	return string(id)
}

// auditKey returns the key that seals journals, or nil if there is none and
// create is false.
func (c *Controller) auditKey(create bool) ([]byte, error) {
	if key := os.Getenv("ORBIT_AUDIT_KEY"); key != "" {
		return []byte(key), nil
	}
	file := filepath.Join(c.home, "audit.key")
	key, err := os.ReadFile(file)
	if !errors.Is(err, fs.ErrNotExist) {
		return bytes.TrimSpace(key), err
	} else if !create {
		return nil, nil
	}
	// Linking fails if another workspace's driver got there first, and its key stands.
	draft := file + "." + rand.Text()
	if err := errors.Join(os.MkdirAll(c.home, 0o700), durable.WriteFile(draft, []byte(rand.Text()+rand.Text()+"\n"), 0o600)); err != nil {
		return nil, err
	}
	defer os.Remove(draft)
	if err := os.Link(draft, file); err != nil && !errors.Is(err, fs.ErrExist) {
		if err := os.Rename(draft, file); err != nil { // no hard links on this file system
			return nil, err
		}
	}
	return c.auditKey(false)
}
