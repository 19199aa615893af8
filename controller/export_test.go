package controller

import (
	"testing"

	"github.com/orbit/orbit/kernel"
)

func (c *Controller) WrapJournal(wrap func(kernel.File) kernel.File) { c.wrapJournal = wrap }

func (c *Controller) StateHome() (dir, store string) { return c.home.Dir, c.home.Store }

// UpgradePrompts makes this process pass for a release with other prompts.
func UpgradePrompts(t *testing.T) {
	before := promptsDigest
	t.Cleanup(func() { promptsDigest = before })
	promptsDigest = func() string { return "upgraded" }
}
