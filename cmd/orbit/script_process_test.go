//go:build unix

package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/testscript"
)

// A process is an orbit that runs while its scenario goes on.
type process struct {
	*exec.Cmd
	stdout, stderr capture
	terminal       *os.File
	seen           int // how much of stderr "expect" has passed
	stdin          *os.File
	done           chan struct{}
	err            error
}

type capture struct {
	mu   sync.Mutex
	data bytes.Buffer
}

func (c *capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.data.Write(p)
}

func (c *capture) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.data.String()
}

func startCmd(ts *testscript.TestScript, _ bool, args []string) {
	var mode string
	if args[0] != "orbit" {
		mode, args = args[0], args[1:]
	}
	s, p := scenarioOf(ts), &process{Cmd: exec.Command(args[0], args[1:]...), done: make(chan struct{})}
	s.process, p.Dir = p, ts.MkAbs(".")
	for _, name := range s.variables {
		p.Env = append(p.Env, name+"="+ts.Getenv(name))
	}
	drain := func() {}
	if mode == "-tty" {
		var err error
		p.terminal, err = pty.StartWithSize(p.Cmd, &pty.Winsize{Cols: 100, Rows: 30})
		ts.Check(err)
		drain = func() { _, _ = io.Copy(&p.stderr, p.terminal) } // it ends with an error
	} else {
		p.connect(ts, mode)
		ts.Check(p.Start())
	}
	go func() {
		drain()
		p.err = p.Wait()
		close(p.done)
	}()
	ts.Defer(func() {
		_ = p.Process.Kill() // usually it has ended
		<-p.done
		_ = p.terminal.Close()
	})
	if mode == "-fed" {
		ts.Check(p.stdin.SetWriteDeadline(time.Now().Add(time.Minute)))
		_, err := p.stdin.Write(make([]byte, 3<<19)) // more than a pipe holds, and less than Orbit takes
		ts.Check(err)
	}
}

// connect gives the process pipes, of which standard input is never closed.
func (p *process) connect(ts *testscript.TestScript, mode string) {
	pipe := func() (r, w *os.File) {
		r, w, err := os.Pipe()
		ts.Check(err)
		ts.Defer(func() { _, _ = r.Close(), w.Close() })
		return r, w
	}
	p.Stdin, p.stdin = pipe()
	p.Stdout, p.Stderr = &p.stdout, &p.stderr
	switch r, w := pipe(); mode {
	case "-blocked":
		p.Stderr = w
	case "-closed":
		p.Stderr = w
		ts.Check(r.Close())
	case "-unread":
		p.Stdout = w
		ts.Check(r.Close())
	}
}

func expectCmd(ts *testscript.TestScript, _ bool, args []string) {
	p, pattern := scenarioOf(ts).process, regexp.MustCompile(args[0])
	var match []int
	if !eventually(func() bool { match = pattern.FindStringIndex(p.stderr.String()[p.seen:]); return match != nil }) {
		ts.Fatalf("never saw %q in:\n%s", args[0], p.stderr.String()[p.seen:])
	}
	p.seen += match[1]
}

func typeCmd(ts *testscript.TestScript, _ bool, args []string) {
	keys, err := strconv.Unquote(`"` + args[0] + `"`)
	ts.Check(err)
	_, err = scenarioOf(ts).process.terminal.WriteString(keys)
	ts.Check(err)
}

func signalCmd(ts *testscript.TestScript, _ bool, args []string) {
	signals := map[string]syscall.Signal{"INT": syscall.SIGINT, "TERM": syscall.SIGTERM, "KILL": syscall.SIGKILL}
	ts.Check(scenarioOf(ts).process.Process.Signal(signals[args[0]]))
}

func endsCmd(ts *testscript.TestScript, _ bool, args []string) {
	p := scenarioOf(ts).process
	ended := eventually(func() bool {
		select {
		case <-p.done:
			return true
		default:
			return false
		}
	})
	fmt.Fprint(ts.Stdout(), &p.stdout)
	fmt.Fprint(ts.Stderr(), &p.stderr)
	if !ended {
		ts.Fatalf("it is still running")
	}
	checkExit(ts, p.err, args[0])
}
