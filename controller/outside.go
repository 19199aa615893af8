package controller

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// outside is a folder in which to start what must not find the workspace's files.
func (c *Controller) outside() string {
	if home, err := os.UserHomeDir(); err == nil && !c.contains(home) {
		if _, err := os.Stat(home); err == nil {
			return home
		}
	}
	return c.home.Dir
}

func (c *Controller) outsidePath() string {
	dirs := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) || c.contains(dir) })
	return strings.Join(dirs, string(filepath.ListSeparator))
}

func (c *Controller) contains(path string) bool {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	rel, err := filepath.Rel(c.root, path)
	return err == nil && filepath.IsLocal(rel)
}
