package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// rootKeeps are the capabilities that root's commands keep, so that tar, npm
// and servers behave as root expects. None of them can undo a mount or a rule.
const rootKeeps = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID |
	1<<unix.CAP_KILL | 1<<unix.CAP_SETGID | 1<<unix.CAP_SETUID | 1<<unix.CAP_NET_BIND_SERVICE

// confineHelper confines the calling thread.
func confineHelper(plan setup, ready *readiness) error {
	// Whatever Orbit inherited from its own parent must not reach commands.
	_ = unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC) // kernels that lack it have no sandbox
	// Orphans become the helper's children, so that it can find and kill them.
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("adopt orphans: %w", err)
	}
	if plan.Mounts == nil && plan.Rules == nil {
		return nil
	}
	if plan.Mounts != nil {
		if err := buildView(plan.Mounts, ready); err != nil {
			return err
		}
	}
	if plan.Loopback {
		if err := raiseLoopback(); err != nil {
			return fmt.Errorf("start the private loopback: %w", err)
		}
	}
	err := errors.Join(unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), dropCapabilities())
	if err != nil {
		return fmt.Errorf("drop privileges: %w", err)
	}
	if plan.Rules == nil {
		return nil
	}
	return restrictThread(plan.Rules)
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	device, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	device.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, device)
}

func capabilities() (header unix.CapUserHeader, sets [2]unix.CapUserData, err error) {
	header.Version = unix.LINUX_CAPABILITY_VERSION_3
	err = unix.Capget(&header, &sets[0])
	return header, sets, err
}

// dropCapabilities needs no_new_privs beside it, which stops exec from giving
// root the rest back.
func dropCapabilities() error {
	header, sets, err := capabilities()
	if err != nil {
		return err
	}
	var kept uint32
	if os.Geteuid() == 0 {
		kept = sets[0].Permitted & rootKeeps
	}
	sets = [2]unix.CapUserData{{Effective: kept, Permitted: kept}}
	return unix.Capset(&header, &sets[0])
}

// tieToHelper ends a command even if the helper is killed before it can.
func tieToHelper(attr *syscall.ProcAttr) { attr.Sys.Pdeathsig = syscall.SIGKILL }

const adoptsOrphans = true

// descendants lists the helper's children: commands, and the orphans of any.
func descendants() (pids []int) {
	self := strconv.Itoa(os.Getpid())
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		afterName := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(afterName) > 1 && string(afterName[1]) == self {
			pids = append(pids, pid)
		}
	}
	return pids
}
