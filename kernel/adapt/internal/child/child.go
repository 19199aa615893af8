// Package child runs a program that talks in lines on its standard streams.
// The program and all that it starts end with Stop, and with this process.
package child

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// answerGrace is how long a program has to show that it is not stuck.
	answerGrace = 2 * time.Second
	// exitGrace is how long a program has to tidy up once its input ends.
	exitGrace  = 500 * time.Millisecond
	keptStderr = 4 << 10
)

// A Command is a program to start.
type Command struct {
	Path    string
	Args    []string
	Dir     string
	Env     []string // NAME or NAME=value, added to a minimal environment
	MaxLine int      // in bytes
}

// A Process is a running program.
type Process struct {
	stdin, stdout *os.File
	lines         *bufio.Scanner
	maxLine       int
	stderr        tail
	kill          func()        // ends the whole tree
	exited        chan struct{} // closed once status is set
	status        error

	mu     sync.Mutex
	reason error // why it was killed, if it was
}

// Start starts the program.
func Start(command Command) (_ *Process, err error) {
	p := &Process{exited: make(chan struct{}), maxLine: command.MaxLine}
	cmd := exec.Command(command.Path, command.Args...)
	cmd.Dir, cmd.Env, cmd.Stderr = command.Dir, environment(command.Env), &p.stderr
	// A grandchild may hold standard error open after the program has gone.
	cmd.WaitDelay = 100 * time.Millisecond
	defer func() {
		if err != nil {
			p.closePipes()
		}
	}()
	// Pipes of exec's own would be closed by Wait, perhaps before the last line is read.
	var input, output *os.File
	if input, p.stdin, err = os.Pipe(); err != nil {
		return nil, err
	}
	defer input.Close()
	if p.stdout, output, err = os.Pipe(); err != nil {
		return nil, err
	}
	defer output.Close()
	cmd.Stdin, cmd.Stdout = input, output
	kill, err := startTree(cmd)
	if err != nil {
		return nil, err
	}
	p.kill = sync.OnceFunc(kill)
	p.lines = bufio.NewScanner(p.stdout)
	p.lines.Buffer(make([]byte, 64<<10), command.MaxLine)
	go func() {
		p.status = cmd.Wait()
		p.kill()
		close(p.exited)
		// A grandchild that left the tree may hold the other ends for ever.
		time.AfterFunc(answerGrace, p.closePipes)
	}()
	return p, nil
}

func (p *Process) closePipes() {
	p.stdin.Close()
	p.stdout.Close()
}

// inherited lists what programs need to find their files, locale and network.
const inherited = "PATH HOME USER LOGNAME SHELL LANG LC_ALL LC_CTYPE TZ TMPDIR SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS " +
	"SYSTEMROOT SYSTEMDRIVE COMSPEC PATHEXT TEMP TMP USERPROFILE APPDATA LOCALAPPDATA PROGRAMFILES"

func environment(extra []string) []string {
	env := []string{} // nil would mean everything
	for _, entry := range append(strings.Fields(inherited), extra...) {
		if strings.Contains(entry, "=") {
			env = append(env, entry)
		} else if value, set := os.LookupEnv(entry); set {
			env = append(env, entry+"="+value)
		}
	}
	return env
}

// Write writes to the program's standard input. Concurrent writes do not mix.
func (p *Process) Write(data []byte) (int, error) { return p.stdin.Write(data) }

// ReadLine returns the next line of output, which is valid until the next call.
// Only one goroutine may call it.
func (p *Process) ReadLine() ([]byte, error) {
	if p.lines.Scan() {
		return p.lines.Bytes(), nil
	}
	if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
		p.abort(fmt.Errorf("it sent a message of over %d MiB", p.maxLine>>20))
	}
	return nil, io.EOF
}

// Alive reports whether the program is still running.
func (p *Process) Alive() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Stop ends the program's input, gives it a moment to exit, and kills its tree.
// It returns how the program ended, with the last of its standard error.
func (p *Process) Stop() string {
	p.stdin.Close()
	defer time.AfterFunc(exitGrace, p.kill).Stop()
	<-p.exited
	p.mu.Lock()
	defer p.mu.Unlock()
	ending := "the process exited"
	switch {
	case p.reason != nil:
		ending = "the process was killed because " + p.reason.Error()
	case p.status != nil:
		ending = "the process ended (" + p.status.Error() + ")"
	}
	if said := p.stderr.String(); said != "" {
		ending += "; its last output:\n" + said
	}
	return ending
}

func (p *Process) abort(reason error) {
	p.mu.Lock()
	p.reason = reason
	p.mu.Unlock()
	p.kill()
	<-p.exited
}

// Watch guards one request, until the returned function is called. If ctx ends
// first and ping then gets no answer, the program is stuck and is killed, which
// also frees a blocked Write. One that is merely slow keeps its state.
func (p *Process) Watch(ctx context.Context, ping func()) (done func()) {
	checked := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(checked)
		defer time.AfterFunc(answerGrace, func() { p.abort(errors.New("it stopped answering")) }).Stop()
		ping()
	})
	return func() {
		// After a timeout the next request must find the verdict in. A caller that
		// cancelled is leaving, and is not kept waiting.
		if !stop() && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			<-checked
		}
	}
}

// A tail keeps the end of what is written to it. It is read only after Wait.
type tail struct {
	kept []byte
	cut  bool
}

func (t *tail) Write(data []byte) (int, error) {
	t.kept = append(t.kept, data...)
	if extra := len(t.kept) - keptStderr; extra > 0 {
		t.kept, t.cut = slices.Delete(t.kept, 0, extra), true
	}
	return len(data), nil
}

// String leaves out a line whose start is lost, as it may hold half a secret.
func (t *tail) String() string {
	kept := string(t.kept)
	if t.cut {
		_, kept, _ = strings.Cut(kept, "\n")
	}
	return strings.TrimSpace(kept)
}
