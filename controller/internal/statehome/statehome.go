// Package statehome keeps what no repository may forge: which runs began or were
// adopted on this machine, what the user allowed each, and the audit key.
package statehome

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/orbit/orbit/internal/durable"
	"github.com/orbit/orbit/settings"
)

// A Home is Orbit's state home, as one workspace sees it.
type Home struct {
	Dir   string // shared by every workspace
	Store string // this workspace's folder in it
}

// For names the home of the workspace at root, and touches nothing.
func For(root string) (Home, error) {
	dir, err := settings.StateHome()
	sum := sha256.Sum256([]byte(root))
	return Home{Dir: dir, Store: filepath.Join(dir, "workspaces", hex.EncodeToString(sum[:10]))}, err
}

// AuditKey returns the key that seals journals, or nil if there is none and
// create is false.
func (h Home) AuditKey(create bool) ([]byte, error) {
	if key := os.Getenv("ORBIT_AUDIT_KEY"); key != "" {
		return []byte(key), nil
	}
	file := filepath.Join(h.Dir, "audit.key")
	key, err := os.ReadFile(file)
	if !errors.Is(err, fs.ErrNotExist) {
		if key = bytes.TrimSpace(key); err == nil && len(key) == 0 {
			err = errors.New(file + " is empty, so a seal would prove nothing; restore it, or remove it to get a new one")
		}
		return key, err
	} else if !create {
		return nil, nil
	}
	// Linking fails if another workspace's driver got there first, and its key stands.
	draft := file + "." + rand.Text()
	if err := errors.Join(os.MkdirAll(h.Dir, 0o700), durable.WriteFile(draft, []byte(rand.Text()+rand.Text()+"\n"), 0o600)); err != nil {
		return nil, err
	}
	defer os.Remove(draft)
	if err := os.Link(draft, file); err != nil && !errors.Is(err, fs.ErrExist) {
		if err := os.Rename(draft, file); err != nil { // no hard links on this file system
			return nil, err
		}
	}
	return h.AuditKey(false)
}
