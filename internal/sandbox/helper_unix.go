//go:build unix

package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"time"
)

const helperFlag = "--serve-sandbox"

// setup tells a helper how to confine its commands. The zero value is not at all.
type setup struct {
	Mounts   []mount // set if the helper is in namespaces of its own
	Loopback bool
	Rules    *rules
	Temp     string // removed at the end
}

// readiness is the helper's answer to its setup.
type readiness struct {
	Problem   string
	Forbidden bool     // the problem is that namespaces are not allowed
	NoOverlay bool     // the problem is the workspace's overlay
	Overlaid  []string // the caches that could be overlaid
}

func init() {
	if len(os.Args) == 2 && os.Args[1] == helperFlag {
		// Not os.Exit: under the race detector that sleeps for a second.
		syscall.Exit(runHelper())
	}
}

func runHelper() int {
	parent, err := newWire(os.NewFile(3, "sandbox"))
	var plan setup
	if err == nil {
		err = parent.receive(&plan)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, helperFlag, "is for internal use:", err)
		return 2
	}
	finished := make(chan struct{})
	go func() {
		// Only this thread is confined, and commands inherit from it. The main
		// thread stays outside, where they can neither signal nor trace it.
		runtime.LockOSThread()
		h := &helper{parent: parent, plan: plan, running: map[int]uint64{}, groups: map[uint64]int{}}
		h.serve()
		close(finished)
		select {} // commands die with the thread that forked them
	}()
	<-finished
	_ = parent.conn.CloseWrite()
	if plan.Temp != "" {
		_ = RemoveScratch(plan.Temp)
	}
	return 0
}

// helper forks, signals and reaps commands. One goroutine does all three, so a
// process id is never used after it was freed.
type helper struct {
	parent  *wire
	plan    setup
	null    *os.File
	endMark *os.File
	running map[int]uint64 // commands by process id
	groups  map[uint64]int // process groups that may still have members

	leftovers bool // as last reported
}

type job struct {
	request
	fds []int
}

func (h *helper) serve() {
	exits, ends := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(exits, syscall.SIGCHLD)
	signal.Notify(ends, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	var ready readiness
	err := confineHelper(h.plan, &ready)
	if err == nil {
		h.null, err = os.OpenFile(os.DevNull, os.O_RDWR, 0)
	}
	if err != nil {
		ready.Problem = err.Error()
	}
	if h.parent.send(ready) != nil || err != nil {
		return
	}
	defer h.killAll()
	jobs := make(chan job)
	go h.receive(jobs)
	for {
		var poll <-chan time.Time
		if h.leftovers && !adoptsOrphans {
			poll = time.After(leftoverPoll)
		}
		select {
		case <-poll:
			h.reportExits()
		case <-ends:
			return
		case <-exits:
			h.reportExits()
		case j, ok := <-jobs:
			if !ok {
				return
			}
			h.handle(j)
		}
	}
}

func (h *helper) receive(jobs chan<- job) {
	defer close(jobs)
	for {
		var j job
		if h.parent.receive(&j.request) != nil {
			return
		}
		for _, sent := range j.Files {
			fd := int(h.null.Fd())
			if sent {
				if fd, sent = h.parent.takeFile(); !sent {
					return
				}
			}
			j.fds = append(j.fds, fd)
		}
		jobs <- j
	}
}

func (h *helper) handle(j job) {
	if j.MarkEnd {
		h.endMark = os.NewFile(uintptr(j.fds[0]), "end mark")
		return
	}
	if j.Signal != 0 {
		if group, ok := h.groups[j.ID]; ok {
			_ = syscall.Kill(-group, syscall.Signal(j.Signal))
		}
		return
	}
	started := event{ID: j.ID, Leftovers: h.leftovers}
	if pid, err := spawn(j); err != nil {
		errno := syscall.ENOENT
		errors.As(err, &errno)
		started.Problem, started.Errno = err.Error(), uint32(errno)
	} else {
		h.running[pid], h.groups[j.ID] = j.ID, pid
	}
	for i, fd := range j.fds {
		if j.Files[i] {
			syscall.Close(fd)
		}
	}
	_ = h.parent.send(started) // if the parent has gone, receive notices
}

func spawn(j job) (pid int, err error) {
	program := j.Argv[0]
	if !strings.Contains(program, "/") {
		path := environ(j.Env).get("PATH")
		if path == "" {
			path = "/usr/local/bin:/usr/bin:/bin"
		}
		if err = os.Setenv("PATH", path); err == nil {
			program, err = exec.LookPath(program)
		}
		if err != nil {
			return 0, err
		}
	}
	attr := &syscall.ProcAttr{Dir: j.Dir, Env: j.Env, Sys: &syscall.SysProcAttr{Setsid: true}}
	for _, fd := range j.fds {
		attr.Files = append(attr.Files, uintptr(fd))
	}
	tieToHelper(attr)
	if pid, err = syscall.ForkExec(program, j.Argv, attr); err != nil && j.Dir != "" {
		if _, dirErr := os.Stat(j.Dir + "/."); dirErr != nil {
			err = fmt.Errorf("working folder %s: %w", j.Dir, errors.Unwrap(dirErr))
		}
	}
	return pid, err
}

// reap collects dead children. It returns the exits of commands, and whether
// any child is left.
func (h *helper) reap() (exits []event, left bool) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if errors.Is(err, syscall.EINTR) {
			continue
		}
		if pid <= 0 {
			for id, group := range h.groups {
				if errors.Is(syscall.Kill(-group, 0), syscall.ESRCH) {
					delete(h.groups, id)
				}
			}
			return exits, err == nil
		}
		if id, ok := h.running[pid]; ok {
			delete(h.running, pid)
			code := status.ExitStatus()
			if status.Signaled() {
				code = 128 + int(status.Signal())
			}
			exits = append(exits, event{ID: id, Exited: true, Code: code})
		}
	}
}
