package controller

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"sync"

	"github.com/orbit/orbit/moa"
	"github.com/orbit/orbit/roles"
)

// PromptsDigest identifies this build's prompts, as a journal records them.
// Measurements of a model are comparable only while it stays the same.
func PromptsDigest() string { return promptsDigest() }

// promptsDigest changes whenever a model would be told something else.
var promptsDigest = sync.OnceValue(func() string {
	hash := sha256.New()
	for _, files := range []fs.FS{roles.Prompts(), moa.Prompts()} {
		names, _ := fs.Glob(files, "prompts/*") // embedded files cannot fail
		for _, name := range names {
			content, _ := fs.ReadFile(files, name)
			hash.Write(content)
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
})
