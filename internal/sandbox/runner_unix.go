//go:build unix

package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"syscall"
)

// runner is the parent's end of a helper.
type runner struct {
	helper *exec.Cmd
	wire   *wire
	ended  chan struct{} // closed when the helper has hung up

	mu     sync.Mutex
	lastID uint64
	events map[uint64]chan event // nil once the helper has hung up
	gone   chan struct{}         // nil unless leftovers are alive
}

func startUnconfined() (*runner, error) {
	r, _, err := startHelper(setup{}, &syscall.SysProcAttr{})
	return r, err
}

// startHelper starts a helper, through a wrapper program if one is given, and
// waits until it has confined itself.
func startHelper(plan setup, attr *syscall.SysProcAttr, wrapper ...string) (*runner, readiness, error) {
	var ready readiness
	self, err := "/proc/self/exe", error(nil) // still this binary after an upgrade
	if runtime.GOOS != "linux" {
		if self, err = os.Executable(); err != nil {
			return nil, ready, err
		}
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, ready, err
	}
	// In a session of its own, the helper survives a signal to the parent's
	// group and can clean up.
	attr.Setsid = true
	helper := &exec.Cmd{Path: self, Args: []string{"sandbox-helper", helperFlag}, Env: []string{}, Dir: "/", ExtraFiles: []*os.File{theirs}, SysProcAttr: attr}
	if len(wrapper) > 0 {
		helper.Path, helper.Args = wrapper[0], slices.Concat(wrapper, []string{self, helperFlag})
	}
	err = helper.Start()
	theirs.Close()
	if err != nil {
		ours.Close()
		return nil, ready, err
	}
	r := &runner{helper: helper, ended: make(chan struct{}), events: map[uint64]chan event{}}
	if r.wire, err = newWire(ours); err == nil {
		if err = r.wire.send(plan); err == nil {
			err = r.wire.receive(&ready)
		}
		if err == nil && ready.Problem != "" {
			err = errors.New(ready.Problem)
		}
		if err != nil {
			r.wire.conn.Close()
		}
	}
	if err != nil {
		_ = helper.Process.Kill()
		_ = helper.Wait()
		return nil, ready, err
	}
	go r.listen()
	return r, ready, nil
}

func socketPair() (ours, theirs *os.File, err error) {
	syscall.ForkLock.RLock() // no fork may come before close-on-exec is set
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "sandbox"), os.NewFile(uintptr(fds[1]), "sandbox"), nil
}

func (r *runner) listen() {
	for {
		var e event
		if r.wire.receive(&e) != nil {
			break
		}
		r.mu.Lock()
		r.noteLeftovers(e.Leftovers)
		if events := r.events[e.ID]; events != nil {
			events <- e
		}
		if e.Exited || e.Problem != "" {
			delete(r.events, e.ID)
		}
		r.mu.Unlock()
	}
	r.mu.Lock()
	for _, events := range r.events {
		close(events)
	}
	r.events = nil
	r.noteLeftovers(false)
	r.mu.Unlock()
	r.wire.conn.Close()
	close(r.ended)
	_ = r.helper.Wait() // the kernel takes its time over namespaces, and nobody waits for that
}

// launch sends a request to start a command, and returns its events.
func (r *runner) launch(req *request, files []*os.File) (<-chan event, error) {
	if len(files) > maxFiles {
		return nil, fmt.Errorf("more than %d open files", maxFiles)
	}
	var fds []int
	for _, file := range files {
		req.Files = append(req.Files, file != nil)
		if file == nil {
			continue
		}
		// A failed send would leave the encoder out of step with the helper.
		if file.Fd() == ^uintptr(0) {
			return nil, fmt.Errorf("%s: %w", file.Name(), os.ErrClosed)
		}
		fds = append(fds, int(file.Fd()))
	}
	defer runtime.KeepAlive(files)
	events := make(chan event, 2) // started and exited
	r.mu.Lock()
	if r.events == nil {
		r.mu.Unlock()
		return nil, ErrClosed
	}
	r.lastID++
	req.ID = r.lastID
	r.events[req.ID] = events
	r.mu.Unlock()
	if err := r.wire.send(req, fds...); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrClosed, err)
	}
	switch started, ok := <-events; {
	case !ok:
		return nil, ErrClosed
	case started.Problem != "":
		return nil, startError(started)
	}
	return events, nil
}

// startError is a failure in the helper, still comparable with fs.ErrNotExist.
type startError event

func (e startError) Error() string { return e.Problem }
func (e startError) Unwrap() error { return syscall.Errno(e.Errno) }

func (r *runner) start(command Command) (*Process, error) {
	var outputs pumps
	defer outputs.closeWriteEnds()
	stdout, err := outputs.attach(command.Stdout)
	stderr := stdout
	if err == nil && command.Stderr != nil {
		stderr, err = outputs.attach(command.Stderr)
	}
	if err != nil {
		return nil, err
	}
	req := &request{Argv: command.Argv, Env: command.Env, Dir: command.Dir}
	events, err := r.launch(req, append([]*os.File{command.Stdin, stdout, stderr}, command.ExtraFiles...))
	if err != nil {
		return nil, err
	}
	process := &Process{done: make(chan struct{}), signalGroup: func(kill bool) {
		signal := syscall.SIGTERM
		if kill {
			signal = syscall.SIGKILL
		}
		_ = r.wire.send(&request{ID: req.ID, Signal: int(signal)}) // fails only if the Box has ended
	}}
	go func() {
		exit, ok := <-events
		if process.code = exit.Code; !ok {
			process.code, process.err = -1, ErrClosed
		}
		outputs.drain()
		close(process.done)
	}()
	return process, nil
}

func (r *runner) markEnd(file *os.File) error {
	defer runtime.KeepAlive(file)
	return r.wire.send(&request{MarkEnd: true, Files: []bool{true}}, int(file.Fd()))
}

func (r *runner) close() error {
	_ = r.wire.conn.CloseWrite() // fails only if the helper has gone already
	if closedWithin(r.ended, killPatience) {
		return nil
	}
	_ = r.helper.Process.Kill()
	r.wire.conn.Close()
	return errors.New("sandbox: some processes did not die when killed")
}
