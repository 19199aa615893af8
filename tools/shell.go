package tools

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/internal/sandbox"
	"github.com/orbit/orbit/internal/text"
)

const (
	// maxOutput bounds the text of any result, in bytes.
	maxOutput = 64_000
	// maxNote bounds each of the two remarks that can follow a command's output.
	maxNote     = 1500
	maxCaptured = maxOutput - 2*maxNote - 1000
	maxTimeout  = 10 * time.Minute
	noOutput    = "(no output)"
)

// shell runs commands in the current step's sandbox.
type shell struct {
	config  Config
	files   *files
	program func() (string, error)

	mu   sync.Mutex
	jobs []*command // the step's background jobs; a job's id is its position, from 1
}

func newShell(config Config, f *files) *shell {
	return &shell{config: config, files: f, program: sync.OnceValues(func() (string, error) {
		if bash, err := guards.FindProgram("bash", f.dir); err == nil {
			return bash, nil
		}
		return guards.FindProgram("sh", f.dir)
	})}
}

// A command is one running or finished shell.
type command struct {
	script, dir string
	box         *sandbox.Box
	stop        context.CancelFunc
	ended       chan struct{}

	// Set before ended is closed.
	exitCode int
	err      error
	notice   string

	mu     sync.Mutex
	unread *sandbox.Output
}

// start runs a script until it exits, ctx ends or it is stopped.
func (s *shell) start(ctx context.Context, box *sandbox.Box, script, dir string) (*command, error) {
	program, err := s.program()
	if err != nil {
		return nil, err
	}
	c := &command{script: script, dir: dir, box: box, ended: make(chan struct{}), unread: sandbox.NewOutput(maxCaptured)}
	done := s.config.Workspace.CommandStarted()
	process, err := box.Start(sandbox.Command{Argv: []string{program, "-c", script}, Dir: dir, Stdout: c})
	if err != nil {
		return nil, fmt.Errorf("the command did not start: %w. %s", err, done())
	}
	ctx, c.stop = context.WithCancel(ctx)
	go func() {
		defer close(c.ended)
		defer c.stop()
		c.exitCode, c.err = process.Wait(ctx)
		c.notice = done()
	}()
	return c, nil
}

func (c *command) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.unread.Write(p)
}

func (c *command) running() bool {
	select {
	case <-c.ended:
		return false
	default:
		return true
	}
}

func (c *command) kill() {
	c.stop()
	<-c.ended
}

// report returns the output since the last report, and the command's state.
func (c *command) report() Result {
	running := c.running() // asked first, so that a finished command's output is complete
	c.mu.Lock()
	// A one-byte replacement keeps binary output within the limit.
	output := strings.ToValidUTF8(strings.TrimRight(c.unread.String(), "\n"), "?")
	cut := c.unread.Total() > maxCaptured
	c.unread = sandbox.NewOutput(maxCaptured)
	c.mu.Unlock()

	lines := []string{output}
	if strings.TrimSpace(output) == "" {
		lines[0] = noOutput
	}
	if cut {
		lines = append(lines, "[To see what was cut, send the output to a file and search that.]")
	}
	if running {
		return Result{Text: strings.Join(append(lines, "[still running]"), "\n")}
	}

	code := c.exitCode
	switch {
	case errors.Is(c.err, context.DeadlineExceeded):
		code = 124 // as timeout(1) has it
		lines = append(lines, "[Timed out and killed. Raise timeoutMs, or use run_in_background.]")
	case errors.Is(c.err, context.Canceled):
		code = 143 // SIGTERM
		lines = append(lines, "[Stopped.]")
	case c.err != nil:
		code = -1
		lines = append(lines, "["+text.Line(c.err.Error(), summaryWidth)+"]")
	case code != 0:
		lines = append(lines, text.Head(c.box.Explain(output), maxNote))
	}
	lines = append(lines, text.Head(c.notice, maxNote), fmt.Sprintf("[exit code: %d]", code))
	lines = slices.DeleteFunc(lines, func(line string) bool { return line == "" })
	return Result{Text: strings.Join(lines, "\n"), IsError: code != 0, ExitCode: &code}
}

// timeout turns a model's milliseconds, where 0 means none given, into a bounded wait.
func timeout(milliseconds int, usual time.Duration) time.Duration {
	if milliseconds == 0 {
		return usual
	}
	return min(time.Duration(milliseconds)*time.Millisecond, maxTimeout)
}
