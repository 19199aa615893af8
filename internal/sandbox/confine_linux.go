package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// forbiddenError says why namespaces cannot be used on this system.
type forbiddenError struct{ error }

func (b *Box) confine() error {
	l, err := newLayout(b.policy, b.env)
	if err != nil {
		return err
	}
	err = b.confineByNamespaces(l)
	if forbidden, ok := errors.AsType[forbiddenError](err); ok {
		return b.confineByLandlock(l, forbidden)
	}
	return err
}

func (b *Box) confineByNamespaces(l *layout) error {
	kept, err := keptCaches(b.policy)
	var layers string
	release := func() {}
	if err == nil && kept != "" {
		layers, release, err = claimLayers(kept)
	}
	if err != nil {
		return fmt.Errorf("sandbox: prepare the cache folder: %w", err)
	}
	plan, err := planNamespaces(b.policy, l, kept, layers)
	if err != nil {
		release()
		return err
	}
	runner, ready, err := startHelper(plan, namespaceAttr(b.policy.Network))
	if err != nil {
		release()
		var refusal syscall.Errno
		errors.As(err, &refusal)
		switch {
		case ready.Forbidden || slices.Contains([]syscall.Errno{unix.EPERM, unix.EACCES, unix.ENOSPC, unix.EUSERS, unix.EINVAL, unix.ENOSYS, unix.EROFS}, refusal):
			if refusal != 0 {
				err = fmt.Errorf("create namespaces: %w", refusal)
			}
			return forbiddenError{err}
		case ready.NoOverlay:
			return fmt.Errorf("%w: %w", ErrNoOverlay, err)
		}
		return fmt.Errorf("sandbox: %w", err)
	}
	b.runner, b.release, b.level = runner, release, Namespaces
	b.detail = "Linux namespaces"
	if plan.Rules != nil {
		b.detail += fmt.Sprintf(" and Landlock (ABI %d)", landlockVersion())
	}
	b.env.setTemp("/tmp")
	b.redirectCaches(l.caches, ready.Overlaid, cmp.Or(kept, "/tmp/.cache"))
	return nil
}

func (b *Box) confineByLandlock(l *layout, why error) error {
	if landlockVersion() < minLandlock {
		if b.policy.Overlay != "" {
			return ErrNoOverlay
		}
		return fmt.Errorf("%w (%w; Landlock needs Linux 5.19 or later, and must be enabled)", ErrUnavailable, why)
	}
	temp, err := b.prepareSharedView(l)
	if err != nil {
		return err
	}
	allowed := &rules{
		Writable: l.writable, Sockets: l.sockets, Hidden: l.hidden, Readable: append(l.readable, l.workspace),
		Devices: append(joinAll("/dev", devices), "/dev/ptmx", "/dev/pts"),
	}
	if !b.policy.ReadOnly && !within(l.workspace, "/dev/shm") {
		allowed.Writable = append(allowed.Writable, "/dev/shm") // POSIX semaphores live there
	}
	if b.runner, _, err = startHelper(setup{Rules: allowed, Temp: temp}, &syscall.SysProcAttr{}); err != nil {
		return errors.Join(fmt.Errorf("sandbox: %w", err), RemoveScratch(temp))
	}
	b.level = Landlock
	b.detail = fmt.Sprintf("Landlock alone (ABI %d) confines writes but not the network, and .cx and .git are only checked afterwards, since namespaces are forbidden (%v)", landlockVersion(), why)
	return nil
}

func namespaceAttr(network bool) *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}},
		// An overlay acts with its mounter's rights, hence the last three.
		AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_SETPCAP, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN},
	}
	if !network {
		attr.Cloneflags |= unix.CLONE_NEWNET
	}
	// Root keeps every id, so that it can work in another user's checkout.
	const mapsAnyID = 1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID
	if _, held, err := capabilities(); err == nil && os.Geteuid() == 0 && held[0].Effective&mapsAnyID == mapsAnyID {
		attr.UidMappings = identityMap("/proc/self/uid_map", attr.UidMappings)
		attr.GidMappings = identityMap("/proc/self/gid_map", attr.GidMappings)
		attr.GidMappingsEnableSetgroups = readPointer("/proc/self/setgroups") == "allow"
	}
	return attr
}

// identityMap maps each id that exists in this namespace to itself.
func identityMap(file string, fallback []syscall.SysProcIDMap) []syscall.SysProcIDMap {
	var ranges []syscall.SysProcIDMap
	for line := range strings.Lines(readPointer(file)) {
		if fields := strings.Fields(line); len(fields) == 3 {
			first, _ := strconv.Atoi(fields[0])
			size, _ := strconv.Atoi(fields[2]) // the largest int, where the count does not fit one
			ranges = append(ranges, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
		}
	}
	if len(ranges) == 0 {
		return fallback
	}
	return ranges
}
