package controller

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/internal/text"
)

const maxInstructions = 256 << 10

// instructionFiles are read in each folder. Of the names in a group, the first
// that exists counts.
var instructionFiles = [][]string{{"AGENTS.md", "CLAUDE.md"}, {"AGENTS.local.md", "CLAUDE.local.md"}}

// readInstructions joins the instruction files from the repository's root down
// to the workspace. A link may not lead out of the repository. It warns of
// whatever the models will not get as the user wrote it.
func (c *Controller) readInstructions() (joined string, warnings []string, _ error) {
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	top := c.repositoryRoot()
	root, err := os.OpenRoot(top)
	if err != nil {
		return "", nil, err
	}
	defer root.Close()
	below, _ := filepath.Rel(top, c.root)
	var parts []string
	dir, room := ".", int64(maxInstructions)
	for segment := range strings.SplitSeq(strings.TrimSuffix("./"+filepath.ToSlash(below), "/."), "/") {
		dir = path.Join(dir, segment)
		for _, name := range instructionsIn(root, dir) {
			target, _ := filepath.EvalSymlinks(filepath.Join(top, name))
			info, err := root.Stat(name)
			if err != nil || !info.Mode().IsRegular() || guards.SecretFile(filepath.Base(target)) {
				warn("%s was not read: it must be a file inside the repository, or a link to one that holds no secrets", name)
				continue
			}
			if room -= info.Size(); room < 0 {
				return "", nil, refuse(CodeUsage, "%s takes the project's instructions over %d KiB, and every request holds them whole; move the details to files that it names", filepath.Join(top, name), maxInstructions>>10)
			}
			content, err := root.ReadFile(name)
			if err != nil {
				return "", nil, refuse(CodeUsage, "the project's instructions cannot be read: %v", err)
			}
			part := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text.Decode(content))
			if at := strings.IndexAny(part, "\x00\uFFFD"); at >= 0 {
				warn("%s, line %d, is not UTF-8, so the models get it garbled; save it as UTF-8 and start the run again", name, 1+strings.Count(part[:at], "\n"))
			}
			if part = strings.TrimSpace(part); part != "" && !slices.Contains(parts, part) {
				parts = append(parts, part)
			}
		}
	}
	return strings.Join(parts, "\n\n"), warnings, nil
}

func instructionsIn(root *os.Root, dir string) []string {
	entries, _ := fs.ReadDir(root.FS(), dir)
	var found []string
	for _, group := range instructionFiles {
		for _, name := range group {
			if i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), name) }); i >= 0 {
				found = append(found, path.Join(dir, entries[i].Name()))
				break
			}
		}
	}
	return found
}

// repositoryRoot is the nearest folder with a .git, short of the user's home,
// or else the workspace.
func (c *Controller) repositoryRoot() string {
	home, _ := os.UserHomeDir()
	for dir := c.root; dir != home && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return c.root
}
