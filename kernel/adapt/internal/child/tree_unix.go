//go:build unix

package child

import (
	"fmt"
	"os/exec"
	"syscall"
)

// startTree starts cmd in a process group led by a watcher, which kills the
// group when its input ends. That happens however this process dies, and unlike
// Linux's parent-death signal it reaches grandchildren, as under npx.
func startTree(cmd *exec.Cmd) (kill func(), err error) {
	watcher := exec.Command("/bin/sh", "-c", "trap '' HUP INT TERM; read _; kill -s KILL 0")
	watcher.Dir, watcher.Env = "/", []string{}
	watcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err = watcher.StdinPipe(); err == nil {
		err = watcher.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("starting the process watcher: %w", err)
	}
	// The group's id cannot be reused before the watcher is reaped.
	group := watcher.Process.Pid
	killGroup := func() {
		_ = syscall.Kill(-group, syscall.SIGKILL)
		_ = watcher.Wait()
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	if err := cmd.Start(); err != nil {
		killGroup()
		return nil, err
	}
	return func() {
		_ = cmd.Process.Kill() // it may have left the group
		killGroup()
	}, nil
}
