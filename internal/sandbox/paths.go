package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// within reports whether path is one of the folders or lies under one.
func within(path string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		rest, ok := strings.CutPrefix(path, folder)
		return ok && folder != "" && (rest == "" || os.IsPathSeparator(rest[0]) || os.IsPathSeparator(folder[len(folder)-1]))
	})
}

// resolve returns path without links, or "" if it leads nowhere.
func resolve(path string) string {
	if !filepath.IsAbs(path) || !exists(path) {
		return ""
	}
	resolved, _ := filepath.EvalSymlinks(path)
	return resolved
}

// resolveAll resolves paths and drops the missing and the repeated.
func resolveAll(paths []string) []string {
	var resolved []string
	for _, path := range paths {
		if path = resolve(path); path != "" {
			resolved = append(resolved, path)
		}
	}
	slices.Sort(resolved)
	return slices.Compact(resolved)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// relativeTo makes path absolute, starting from dir.
func relativeTo(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func joinAll(dir string, names []string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = filepath.Join(dir, name)
	}
	return paths
}

// OverlayFiles is the folder of a Policy.Overlay that holds the changed files,
// by their paths in the workspace. Files put there before Open replace the
// workspace's. To delete one, run rm in the Box.
func OverlayFiles(scratch string) string { return filepath.Join(scratch, "upper") }

// RemoveScratch deletes a Policy.Overlay or Policy.CacheDir whose boxes are
// closed. Unlike os.RemoveAll it copes with the folders without permissions
// that overlays and module caches leave.
func RemoveScratch(dir string) error {
	if err := os.RemoveAll(dir); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
