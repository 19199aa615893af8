package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/gofrs/flock"
)

var devices = []string{"null", "zero", "full", "random", "urandom", "tty"}

// planNamespaces lists the mounts that turn a read-only view of the host into
// the layout. kept and layers are folders of the CacheDir, if there is one.
func planNamespaces(policy Policy, l *layout, kept, layers string) (setup, error) {
	private := append(resolveAll([]string{"/tmp"}), "/dev/shm")
	emptied := resolveAll([]string{"/dev", "/run", "/var/run"}) // devices, and host sockets
	replaced := slices.Concat(private, emptied)

	var mounts []mount
	add := func(kind mountKind, targets ...string) {
		for _, target := range targets {
			mounts = append(mounts, mount{Kind: kind, Target: target})
		}
	}
	add(mountPrivate, private...)
	add(mountHidden, emptied...)
	add(mountVisible, joinAll("/dev", devices)...)
	add(mountTerminals, "/dev/pts")
	for _, link := range [][2]string{{"ptmx", "pts/ptmx"}, {"fd", "/proc/self/fd"}, {"stdin", "fd/0"}, {"stdout", "fd/1"}, {"stderr", "fd/2"}} {
		mounts = append(mounts, mount{Kind: mountLink, Target: "/dev/" + link[0], Data: link[1]})
	}
	mounts = append(mounts, l.keepInView(replaced)...)
	for _, path := range append(l.readable, l.workspace) {
		if within(path, l.hidden...) {
			add(mountVisible, path)
		}
	}
	caches, overlays := l.overlayCaches(layers)
	mounts = append(mounts, overlays...)
	writable := append(slices.Clone(l.writable), resolveAll([]string{kept})...)
	for _, path := range writable {
		if path != l.workspace || policy.Overlay == "" {
			add(mountWritable, path)
			continue
		}
		scratch, err := prepareTrial(policy.Overlay, l.workspace)
		if err != nil {
			return setup{}, fmt.Errorf("sandbox: prepare the overlay: %w", err)
		}
		mounts = append(mounts, mount{Kind: mountTrial, Target: path, Layer: scratch})
	}
	add(mountReadOnly, l.readOnly...)
	npmrc := resolve(filepath.Join(l.home, ".npmrc"))
	for _, path := range l.hidden {
		if add(mountHidden, path); path == npmrc {
			mounts[len(mounts)-1].Data = string(npmrcWithoutTokens(l.home))
		}
	}
	if policy.GitCredentials && os.Geteuid() != 0 {
		// Root's files seem to be nobody's in here, and ssh refuses to include such.
		add(mountHidden, resolveAll([]string{"/etc/ssh/ssh_config.d"})...)
	}
	// Parents come first, and of two mounts on one path the later wins.
	slices.SortStableFunc(mounts, func(a, b mount) int { return cmp.Compare(len(a.Target), len(b.Target)) })

	plan := setup{Mounts: mounts, Loopback: !policy.Network}
	if landlockVersion() >= minLandlock {
		plan.Rules = &rules{Writable: slices.Concat(private, caches, writable), Devices: []string{"/dev"}, Sockets: l.sockets}
	}
	return plan, nil
}

// keepInView brings back what commands need from the replaced folders.
func (l *layout) keepInView(replaced []string) []mount {
	needed := append(slices.Clone(l.needed), "/run/current-system", "/run/opengl-driver") // NixOS
	if target, err := os.Readlink("/etc/resolv.conf"); err == nil {
		needed = append(needed, relativeTo("/etc", target))
	}
	for _, c := range l.caches {
		needed = append(needed, c.dir)
	}
	var mounts []mount
	for _, path := range resolveAll(needed) {
		if within(path, replaced...) && !slices.Contains(replaced, path) && !within(path, l.writable...) && !within(path, l.hidden...) {
			mounts = append(mounts, mount{Kind: mountVisible, Target: path})
		}
	}
	for _, path := range needed {
		if path = filepath.Clean(path); within(path, replaced...) {
			if resolved := resolve(path); resolved != "" && resolved != path {
				mounts = append(mounts, mount{Kind: mountLink, Target: path, Data: resolved})
			}
		}
	}
	return mounts
}

// overlayCaches plans an overlay for each cache that exists and lies in no
// other.
func (l *layout) overlayCaches(layers string) (dirs []string, mounts []mount) {
	for _, c := range l.caches {
		dir := resolve(c.dir)
		if dir == "" || within(dir, dirs...) || within(dir, l.hidden...) || within(l.home, dir) || dir == "/tmp" {
			continue
		}
		overlay := mount{Kind: mountCache, Target: dir}
		if layers != "" {
			overlay.Layer = filepath.Join(layers, c.name)
		}
		dirs, mounts = append(dirs, dir), append(mounts, overlay)
		for _, path := range resolveAll(joinAll(dir, c.frozen)) {
			mounts = append(mounts, mount{Kind: mountReadOnly, Target: path})
		}
	}
	return dirs, mounts
}

// claimLayers locks a folder for the upper layers of the caches, beside kept.
// Two overlays must not share one, so a Box takes the first that is free.
func claimLayers(kept string) (dir string, release func(), err error) {
	for n := 0; ; n++ {
		dir = filepath.Join(filepath.Dir(kept), "layers", strconv.Itoa(n))
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return "", nil, err
		}
		lock := flock.New(filepath.Join(dir, "lock"))
		if locked, err := lock.TryLock(); locked || err != nil {
			return dir, func() { _ = lock.Unlock() }, err
		}
	}
}

func prepareTrial(scratch, workspace string) (string, error) {
	info, err := os.Stat(workspace)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(OverlayFiles(scratch), 0o700); err != nil {
		return "", err
	}
	// The top of an overlay shows the mode of its upper layer.
	if err := os.Chmod(OverlayFiles(scratch), info.Mode().Perm()); err != nil {
		return "", err
	}
	return filepath.Abs(scratch)
}
