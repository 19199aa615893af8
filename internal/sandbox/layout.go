package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// layout is a Policy worked out against the files that exist, for any backend
// to enforce. Where its paths nest, the deeper one wins.
type layout struct {
	home      string
	workspace string
	writable  []string // the workspace is among them unless it is read-only
	readOnly  []string // exceptions within writable; a link stands for itself
	hidden    []string
	readable  []string // exceptions within hidden
	sockets   []string // host sockets that commands may reach
	// needed must stay reachable, by these very names, if a backend replaces the
	// folder that holds them.
	needed []string
	caches []cache
}

func newLayout(policy Policy, env environ) (*layout, error) {
	l := &layout{home: env.get("HOME"), workspace: resolve(policy.Workspace), readable: resolveAll(policy.Readable)}
	if err := l.addWritable(policy); err != nil {
		return nil, err
	}
	l.addRepository(policy)
	if l.workspace != "" {
		l.protect(filepath.Join(l.workspace, ".cx"))
	}
	for _, path := range policy.Protected {
		if !policy.AllowGit || path != filepath.Join(policy.Workspace, ".git") {
			l.protect(path)
		}
	}
	l.addHidden(policy)
	if policy.GitCredentials {
		l.sockets = resolveAll([]string{env.get("SSH_AUTH_SOCK")})
		l.needed = append(l.needed, env.get("SSH_AUTH_SOCK"))
	}
	self, _ := os.Executable()
	l.needed = slices.Concat(l.needed, policy.Readable, []string{policy.Workspace, l.home, self})
	for _, dir := range filepath.SplitList(env.get("PATH")) {
		l.needed = append(l.needed, dir)
		if filepath.Base(dir) == "bin" { // programs find their libraries beside it
			l.needed = append(l.needed, filepath.Dir(dir))
		}
	}
	for _, cache := range buildCaches(env) {
		if !within(cache.dir, l.writable...) && !within(resolve(cache.dir), l.writable...) {
			l.caches = append(l.caches, cache)
		}
	}
	return l, nil
}

func (l *layout) addWritable(policy Policy) error {
	if policy.ReadOnly {
		return nil
	}
	l.writable = []string{l.workspace}
	for _, path := range policy.Writable {
		if path == "~" || strings.HasPrefix(path, "~/") {
			path = l.home + path[1:]
		}
		path = relativeTo(policy.Workspace, path)
		if !exists(path) {
			if err := os.MkdirAll(path, 0o700); err != nil {
				return fmt.Errorf("sandbox.writable: %w; create the folder or remove it from the setting", err)
			}
		}
		// A link that the workspace holds must not widen the sandbox.
		resolved := resolve(path)
		if resolved != "" && !within(path, policy.Workspace, l.workspace) {
			l.writable, l.needed = append(l.writable, resolved), append(l.needed, path)
		}
	}
	if slices.Contains(l.writable, "/") {
		return errors.New("sandbox: / cannot be the workspace or in sandbox.writable; name a folder, or pass --no-sandbox")
	}
	return nil
}

func (l *layout) addRepository(policy Policy) {
	repo := findRepository(l.workspace)
	if repo.entry == "" {
		return
	}
	l.needed = append(append(l.needed, filepath.Dir(repo.entry)), repo.dirs...)
	if !policy.AllowGit || !repo.owned || policy.ReadOnly || policy.Overlay != "" {
		l.protect(repo.entry)
		l.protect(repo.dirs...)
		return
	}
	l.writable = append(l.writable, repo.dirs...)
	// Only what exists can be made read-only.
	_ = os.Mkdir(filepath.Join(repo.dirs[len(repo.dirs)-1], "hooks"), 0o755)
	l.protect(repo.controls()...)
}

// protect keeps paths read-only, and for a link both itself and its target.
func (l *layout) protect(paths ...string) {
	for _, path := range paths {
		if !exists(path) {
			continue
		}
		itself := filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path))
		for _, path := range []string{itself, resolve(path)} {
			if within(path, l.writable...) && !slices.Contains(l.writable, path) && !slices.Contains(l.readOnly, path) {
				l.readOnly = append(l.readOnly, path)
			}
		}
	}
}

func (l *layout) addHidden(policy Policy) {
	stores := otherStores
	if !policy.GitCredentials {
		stores = slices.Concat(gitStores, otherStores)
	}
	ownHome, _ := os.UserHomeDir()
	hidden := append(slices.Clone(policy.Hidden), policy.CacheDir, policy.Overlay)
	for _, home := range resolveAll([]string{l.home, ownHome}) {
		hidden = append(hidden, joinAll(home, stores)...)
	}
	// What the policy grants by name is not hidden.
	l.hidden = slices.DeleteFunc(resolveAll(hidden), func(path string) bool {
		return path == l.workspace || slices.Contains(l.writable, path) || slices.Contains(l.readable, path)
	})
}
