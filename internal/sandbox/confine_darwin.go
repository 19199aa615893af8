package sandbox

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

const sandboxExec = "/usr/bin/sandbox-exec"

func (b *Box) confine() error {
	l, err := newLayout(b.policy, b.env)
	if err != nil {
		return err
	}
	temp, err := b.prepareSharedView(l)
	if err != nil {
		return err
	}
	b.runner, _, err = startHelper(setup{Temp: temp}, &syscall.SysProcAttr{}, sandboxExec, "-p", seatbeltProfile(l, b.policy.Network))
	if err != nil {
		return errors.Join(fmt.Errorf("%w (%s: %w)", ErrUnavailable, sandboxExec, err), RemoveScratch(temp))
	}
	b.level, b.detail = Seatbelt, "macOS Seatbelt"
	return nil
}

// confineHelper has nothing to do, since sandbox-exec started the helper.
func confineHelper(setup, *readiness) error { return nil }

// boxMark is a variable by which the helper knows its orphans, as macOS does not
// let it adopt them.
var boxMark = sync.OnceValue(func() string { return "ORBIT_BOX_" + rand.Text() + "=1" })

func tieToHelper(attr *syscall.ProcAttr) { attr.Env = append(attr.Env, boxMark()) }

const adoptsOrphans = false

// descendants lists the processes that carry the mark.
func descendants() (pids []int) {
	processes, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	for _, process := range processes {
		pid := int(process.Proc.P_pid)
		if start, err := unix.SysctlRaw("kern.procargs2", pid); err == nil && bytes.Contains(start, []byte(boxMark())) {
			pids = append(pids, pid)
		}
	}
	return pids
}
