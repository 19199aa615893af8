//go:build linux

package rig

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/orbit/orbit/internal/text"
)

// Goal is what every run is asked to do.
const Goal = "Do the scripted work."

// An Agent is a program that is set up to talk to its own Model.
type Agent struct {
	Program string
	RunArgs []string // make it work on Goal
	Env     []string
	Model   *Model
}

// Command prepares the program, with nothing of this process's environment.
func (a *Agent) Command(dir string, args ...string) *exec.Cmd {
	command := exec.Command(a.Program, args...)
	command.Dir, command.Env = dir, a.Env
	return command
}

// A Sample is the measure of one run. Times are in milliseconds.
type Sample struct {
	Seen
	Wall float64
	// CPU includes every process that the run started.
	CPU float64
}

// Run times a run from start to exit. It fails unless the program exits 0 and
// every result reached the model. No other child process may be alive.
func (a *Agent) Run(dir string, calls []Call) (Sample, error) {
	a.Model.Play(calls, nil)
	before := childrenCPU()
	sample, err := a.run(dir, func(int) {})
	err = errors.Join(err, reapOrphans())
	sample.CPU = Millis(childrenCPU() - before)
	return sample, err
}

// Weigh makes a run for its memory alone, since looking takes time.
func (a *Agent) Weigh(dir string, calls []Call) (Memory, error) {
	var pid atomic.Int64
	var peaks peaks
	a.Model.Play(calls, func() { peaks.note(int(pid.Load())) })
	_, err := a.run(dir, func(started int) {
		pid.Store(int64(started))
		for peaks.noteMain(started) {
			time.Sleep(time.Millisecond)
		}
	})
	return peaks.memory(), errors.Join(err, reapOrphans())
}

func (a *Agent) run(dir string, watch func(pid int)) (sample Sample, err error) {
	var output bytes.Buffer
	command := a.Command(dir, a.RunArgs...)
	command.Stdout, command.Stderr = &output, &output
	start := time.Now()
	if err = command.Start(); err == nil {
		watch(command.Process.Pid)
		err = command.Wait()
	}
	sample.Wall = Millis(time.Since(start))
	seen, fault := a.Model.Played()
	if sample.Seen, err = seen, errors.Join(err, fault); err != nil {
		err = fmt.Errorf("%s: %w\n%s", a.Program, err, text.Tail(output.String(), 2000))
	}
	return sample, err
}

func childrenCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage) // the arguments are valid
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// reapOrphans waits for what a run left behind, which falls to the first process
// of a namespace. Its time then counts, and does not disturb the next run.
func reapOrphans() error {
	for deadline := time.Now().Add(10 * time.Second); os.Getpid() == 1; time.Sleep(time.Millisecond) {
		if _, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); errors.Is(err, syscall.ECHILD) {
			break
		}
		if time.Now().After(deadline) {
			return errors.New("a process outlived its run by 10 seconds")
		}
	}
	return nil
}
