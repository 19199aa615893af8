package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// staging holds stand-in files and throwaway layers, until the private folder
// of the same name covers it.
const staging = "/tmp"

// pending is a mount on its way into the view.
type pending struct {
	mount
	tree         int // a detached mount, or -1
	lower, layer int // an overlay's folders
	isDir        bool
	skip         bool
}

// buildView turns the helper's mount namespace into what commands see. It takes
// hold of everything that it needs from the host before it covers anything.
func buildView(mounts []mount, ready *readiness) error {
	err := unix.MountSetattr(unix.AT_FDCWD, "/", unix.AT_RECURSIVE, &unix.MountAttr{Propagation: unix.MS_PRIVATE})
	if err == nil {
		err = unix.Mount("proc", "/proc", "proc", unix.MS_RDONLY|unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "")
	}
	if err != nil {
		ready.Forbidden = true
		return fmt.Errorf("mount in a namespace: %w", err)
	}
	all := make([]pending, len(mounts))
	for i, m := range mounts {
		all[i] = pending{mount: m, tree: -1, lower: -1, layer: -1, isDir: true}
	}
	defer func() {
		for _, p := range all {
			for _, fd := range []int{p.tree, p.lower, p.layer} {
				if fd >= 0 {
					unix.Close(fd)
				}
			}
		}
	}()
	each := func(step func(*pending) error) error {
		for i := range all {
			p := &all[i]
			if p.skip {
				continue
			}
			switch err := step(p); {
			case err == nil:
			case p.Kind == mountTrial:
				ready.NoOverlay = true
				return fmt.Errorf("overlay %s: %w", p.Target, err)
			case p.Kind == mountCache, p.Kind == mountLink, errors.Is(err, fs.ErrNotExist) && p.Kind != mountWritable:
				p.skip = true // a cache is redirected instead, and what has gone needs no cover
			default:
				return fmt.Errorf("mount %s: %w", p.Target, err)
			}
		}
		return nil
	}
	if err := each((*pending).hold); err != nil {
		return err
	}
	if err := unix.Mount("tmpfs", staging, "tmpfs", 0, "mode=0700"); err != nil {
		return fmt.Errorf("mount %s: %w", staging, err)
	}
	if err := each((*pending).create); err != nil {
		return err
	}
	if err := makeReadOnly(unix.AT_FDCWD, "/", unix.AT_RECURSIVE); err != nil {
		return fmt.Errorf("make / read-only: %w", err)
	}
	if err := each((*pending).attach); err != nil {
		return err
	}
	return each(func(p *pending) error {
		if p.Kind == mountCache {
			ready.Overlaid = append(ready.Overlaid, p.Target)
		}
		if p.Kind == mountHidden { // only now, since it may hold mount points
			return makeReadOnly(p.tree, "", unix.AT_EMPTY_PATH)
		}
		return nil
	})
}

func makeReadOnly(fd int, path string, flags uint) error {
	return unix.MountSetattr(fd, path, flags, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
}

func cloneTree(path string) (int, error) {
	return unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE|unix.AT_SYMLINK_NOFOLLOW)
}

func openPath(path string) (int, error) { return unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0) }

// fdPath names an open folder without the commas and colons that mount options
// would take for separators.
func fdPath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

// hold opens what the mount needs of the host.
func (p *pending) hold() error {
	if p.Kind == mountPrivate || p.Kind == mountLink || p.Kind == mountTerminals {
		return nil
	}
	info, err := os.Lstat(p.Target)
	if err != nil {
		return err
	}
	p.isDir = info.IsDir()
	switch p.Kind {
	case mountWritable:
		p.tree, err = cloneTree(p.Target)
	case mountReadOnly, mountVisible:
		if p.tree, err = cloneTree(p.Target); err == nil {
			err = makeReadOnly(p.tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE)
		}
	case mountCache, mountTrial:
		if p.lower, err = openPath(p.Target); err == nil && p.Layer != "" {
			if err = os.MkdirAll(p.Layer, 0o700); err == nil {
				p.layer, err = openPath(p.Layer)
			}
		}
	}
	return err
}

// create makes the file system of a mount that is no copy of the host's.
func (p *pending) create() (err error) {
	switch {
	case p.Kind == mountPrivate:
		p.tree, err = newFileSystem("tmpfs", [2]string{"mode", "1777"})
	case p.Kind == mountTerminals:
		p.tree, err = newFileSystem("devpts", [2]string{"ptmxmode", "0666"}, [2]string{"mode", "0620"})
	case p.Kind == mountCache || p.Kind == mountTrial:
		err = p.createOverlay()
	case p.Kind == mountHidden && p.isDir:
		p.tree, err = newFileSystem("tmpfs", [2]string{"mode", "0755"})
	case p.Kind == mountHidden:
		var standIn *os.File
		if standIn, err = os.CreateTemp(staging, ""); err == nil {
			_, err = standIn.WriteString(p.Data)
			if err = errors.Join(err, standIn.Close()); err == nil {
				p.tree, err = cloneTree(standIn.Name())
			}
		}
	}
	return err
}

func (p *pending) createOverlay() (err error) {
	layer := fdPath(p.layer)
	if p.layer < 0 {
		if layer, err = os.MkdirTemp(staging, ""); err != nil {
			return err
		}
	}
	upper, work := OverlayFiles(layer), filepath.Join(layer, "work")
	// Unless it is volatile, unmounting an overlay syncs the whole disk. A
	// volatile one leaves a mark that would refuse the next mount.
	err = errors.Join(os.MkdirAll(upper, 0o755), os.MkdirAll(work, 0o700), os.RemoveAll(filepath.Join(work, "work", "incompat")))
	if err == nil {
		p.tree, err = newFileSystem("overlay", [2]string{"lowerdir", fdPath(p.lower)}, [2]string{"upperdir", upper}, [2]string{"workdir", work},
			[2]string{"index", "off"}, [2]string{"userxattr"}, [2]string{"volatile"})
	}
	return err
}

// newFileSystem returns a detached mount. An option with no value is a flag.
func newFileSystem(kind string, options ...[2]string) (int, error) {
	config, err := unix.Fsopen(kind, unix.FSOPEN_CLOEXEC)
	if err != nil {
		return -1, err
	}
	defer unix.Close(config)
	for _, option := range options {
		if option[1] == "" {
			err = unix.FsconfigSetFlag(config, option[0])
		} else {
			err = unix.FsconfigSetString(config, option[0], option[1])
		}
		if err != nil {
			return -1, err
		}
	}
	if err := unix.FsconfigCreate(config); err != nil {
		return -1, err
	}
	return unix.Fsmount(config, unix.FSMOUNT_CLOEXEC, unix.MOUNT_ATTR_NOSUID)
}

// attach puts the mount in its place. A place that is missing lies in an emptied
// folder, and is made only for what should be seen there.
func (p *pending) attach() error {
	if p.Kind != mountHidden && p.Kind != mountReadOnly && !exists(p.Target) {
		err := os.MkdirAll(filepath.Dir(p.Target), 0o755)
		switch {
		case err != nil:
		case p.Kind == mountLink:
			err = os.Symlink(p.Data, p.Target)
		case p.isDir:
			err = os.Mkdir(p.Target, 0o755)
		default:
			err = unix.Mknod(p.Target, unix.S_IFREG|0o600, 0)
		}
		if err != nil {
			return err
		}
	}
	if p.Kind == mountLink {
		return nil
	}
	return unix.MoveMount(p.tree, "", unix.AT_FDCWD, p.Target, unix.MOVE_MOUNT_F_EMPTY_PATH)
}
