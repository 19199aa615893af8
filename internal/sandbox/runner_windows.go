package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

func (b *Box) confine() error { return ErrUnavailable }

// runner puts each command in a job object, which Windows empties when its
// handle closes, as it does when the parent dies.
type runner struct {
	mu     sync.Mutex
	closed bool
	jobs   []windows.Handle
	active sync.WaitGroup
}

func startUnconfined() (*runner, error) { return &runner{}, nil }

func (r *runner) start(command Command) (*Process, error) {
	cmd := exec.Command(command.Argv[0], command.Argv[1:]...)
	cmd.Dir, cmd.Env, cmd.ExtraFiles, cmd.WaitDelay = command.Dir, command.Env, command.ExtraFiles, termGrace
	cmd.Stdout, cmd.Stderr = command.Stdout, command.Stderr
	if command.Stderr == nil {
		cmd.Stderr = command.Stdout
	}
	if command.Stdin != nil {
		cmd.Stdin = command.Stdin
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return nil, ErrClosed
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	r.jobs = append(r.jobs, job)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	if err := enrol(job, cmd.Process.Pid); err != nil {
		return nil, errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}
	process := &Process{done: make(chan struct{}), signalGroup: func(bool) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if !r.closed {
			_ = windows.TerminateJobObject(job, 1)
		}
	}}
	r.active.Go(func() {
		_ = cmd.Wait() // the exit code says what matters
		r.mu.Lock()
		defer r.mu.Unlock()
		if process.code = cmd.ProcessState.ExitCode(); r.closed {
			process.code, process.err = -1, ErrClosed
		}
		close(process.done)
	})
	return process, nil
}

func (r *runner) leftovers() <-chan struct{} { return nil }

func (r *runner) markEnd(*os.File) error { return nil }

func enrol(job windows.Handle, pid int) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(pid))
	if err != nil {
		return err
	}
	return errors.Join(windows.AssignProcessToJobObject(job, process), windows.CloseHandle(process))
}

func (r *runner) close() (err error) {
	r.mu.Lock()
	r.closed = true
	for _, job := range r.jobs {
		err = errors.Join(err, windows.CloseHandle(job))
	}
	r.mu.Unlock()
	r.active.Wait()
	return err
}
