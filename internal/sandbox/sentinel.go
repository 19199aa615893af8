package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/orbit/orbit/internal/durable"
)

// Sentinel watches over one command for what Landlock alone cannot protect:
// git's hooks and config, and .cx. It compares before with after, so it catches
// accidents and not a command that covers its tracks.
type Sentinel struct {
	workspace string
	controls  []string
	saved     map[string]savedFile // what lies at and under controls
	records   *recordWatch
}

// savedFile is a file with its content, a link with its target, or a folder.
type savedFile struct {
	mode fs.FileMode
	data []byte
}

// Watch takes the snapshot. Call it before a command, and Verify once after it.
func Watch(policy Policy) *Sentinel {
	s := &Sentinel{workspace: resolve(policy.Workspace)}
	if s.workspace == "" {
		return s
	}
	repos := []repository{findRepository(s.workspace)}
	for _, path := range policy.Protected {
		if filepath.Base(path) == ".git" {
			repos = append(repos, openRepository(filepath.Join(resolve(filepath.Dir(path)), ".git")))
		}
	}
	for _, repo := range repos {
		for _, path := range repo.controls() {
			if within(path, s.workspace) || repo.owned && policy.AllowGit {
				s.controls = append(s.controls, path)
			}
		}
	}
	s.saved = saveFiles(s.controls)
	s.records = watchRecords(filepath.Join(s.workspace, ".cx"))
	return s
}

// Verify puts back what it can and describes the tampering, or returns "" if
// there was none. It ends the watch.
func (s *Sentinel) Verify() string {
	var findings []string
	report := func(path, what string, err error) {
		outcome := "undone"
		if err != nil {
			outcome = "not undone: " + err.Error()
		}
		findings = append(findings, fmt.Sprintf("%s was %s (%s)", strings.TrimPrefix(path, s.workspace+string(filepath.Separator)), what, outcome))
	}
	now := saveFiles(s.controls)
	for _, path := range slices.Sorted(maps.Keys(now)) {
		if _, known := s.saved[path]; !known && exists(path) && resolve(filepath.Dir(path)) == filepath.Dir(path) {
			report(path, "added", RemoveScratch(path))
		}
	}
	for _, path := range slices.Sorted(maps.Keys(s.saved)) {
		before := s.saved[path]
		if after, ok := now[path]; !ok {
			report(path, "removed", before.restore(path))
		} else if after.mode != before.mode || !bytes.Equal(after.data, before.data) {
			report(path, "changed", before.restore(path))
		}
	}
	s.records.verify(report)
	s.controls, s.saved, s.records = nil, nil, nil
	if len(findings) == 0 {
		return ""
	}
	const shown = 8
	if len(findings) > shown {
		findings = append(findings[:shown], fmt.Sprintf("and %d more", len(findings)-shown))
	}
	return "The command changed protected files: " + strings.Join(findings, "; ") + ". Leave .cx and git's hooks and config alone."
}

func saveFiles(roots []string) map[string]savedFile {
	saved := map[string]savedFile{}
	for _, root := range roots {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return nil
			}
			info, err := entry.Info()
			if err != nil {
				return nil
			}
			file := savedFile{mode: info.Mode()}
			if target, err := os.Readlink(path); err == nil {
				file.data = []byte(target)
			} else if file.mode.IsRegular() {
				file.data, _ = os.ReadFile(path)
			}
			saved[path] = file
			return nil
		})
	}
	return saved
}

// restore runs unconfined, so it never writes through a link that a command may
// have put on the way.
func (f savedFile) restore(path string) error {
	if parent := filepath.Dir(path); resolve(parent) != parent {
		return errors.New("its folder is gone")
	}
	if info, err := os.Lstat(path); err == nil && (info.Mode().Type() != f.mode.Type() || f.mode.Type() == fs.ModeSymlink) {
		if err := RemoveScratch(path); err != nil {
			return err
		}
	}
	switch {
	case f.mode.IsDir():
		return errors.Join(os.MkdirAll(path, 0o700), os.Chmod(path, f.mode.Perm()))
	case f.mode.Type() == fs.ModeSymlink:
		return os.Symlink(string(f.data), path)
	}
	return durable.WriteFile(path, f.data, f.mode.Perm())
}
