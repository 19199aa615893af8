package guards

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// FindProgram returns the absolute path of a program on PATH, passing over any
// that lies in the workspace or links into it: a repository must not choose
// what Orbit runs unconfined. An absolute name is checked in the same way.
func FindProgram(name, workspace string) (string, error) {
	candidates := []string{name}
	if filepath.Base(name) == name {
		candidates = nil
		for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
			candidates = append(candidates, filepath.Join(dir, name))
		}
	}
	for _, candidate := range candidates {
		if !filepath.IsAbs(candidate) {
			continue
		}
		found, err := exec.LookPath(candidate)
		if err != nil {
			continue
		}
		target, err := filepath.EvalSymlinks(found)
		if err == nil && !inFolder(found, workspace) && !inFolder(target, workspace) {
			return found, nil
		}
	}
	return "", fmt.Errorf("%s: %w outside the workspace; install it elsewhere and put its folder on PATH", name, exec.ErrNotFound)
}

// inFolder compares files, not names, so that links and case cannot mislead it.
func inFolder(file, folder string) bool {
	want, err := os.Stat(folder)
	if err != nil {
		return false
	}
	for dir := filepath.Dir(file); dir != file; file, dir = dir, filepath.Dir(dir) {
		if info, err := os.Stat(dir); err == nil && os.SameFile(info, want) {
			return true
		}
	}
	return false
}
