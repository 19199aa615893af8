//go:build unix

package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
)

// prepareSharedView readies a backend that can only forbid paths, not replace
// them. The temporary folder and the caches move to folders of Orbit's own,
// which it adds to the layout. The helper removes the temporary one.
func (b *Box) prepareSharedView(l *layout) (temp string, err error) {
	if b.policy.Overlay != "" {
		return "", ErrNoOverlay
	}
	kept, err := keptCaches(b.policy)
	if err == nil {
		temp, err = os.MkdirTemp("", "orbit-")
	}
	if err != nil {
		return "", fmt.Errorf("sandbox: %w", err)
	}
	temp = cmp.Or(resolve(temp), temp)
	l.writable = append(l.writable, resolveAll([]string{temp, kept})...)
	b.env.setTemp(temp)
	b.redirectCaches(l.caches, nil, cmp.Or(kept, filepath.Join(temp, ".cache")))
	if settings := npmrcWithoutTokens(l.home); len(settings) > 0 && b.env.get("NPM_CONFIG_USERCONFIG") == "" {
		if path := filepath.Join(temp, ".npmrc"); os.WriteFile(path, settings, 0o600) == nil {
			b.env.set("NPM_CONFIG_USERCONFIG", path)
		}
	}
	return temp, nil
}
