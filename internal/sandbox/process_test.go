//go:build unix

package sandbox

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/orbit/orbit/internal/testenv"
)

// TestMain lets the test binary stand in for small programs.
func TestMain(m *testing.M) {
	if len(os.Args) < 3 || os.Args[1] != "as" {
		os.Exit(m.Run())
	}
	if err := actAs(os.Args[2], os.Args[3:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func actAs(role string, args []string) error {
	switch role {
	case "server":
		listener, err := net.Listen(args[0], args[1])
		if err == nil {
			fmt.Println(listener.Addr())
			greet(listener)
		}
		return err
	case "client":
		conn, err := net.Dial(args[0], args[1])
		if err == nil {
			_, err = io.Copy(os.Stdout, conn)
		}
		return err
	case "terminal":
		_, terminal, err := pty.Open()
		if err == nil {
			_, err = terminal.WriteString("hello")
		}
		return err
	case "driver":
		box, err := Open(Policy{Workspace: args[0], Disabled: args[1] == "true", Env: os.Environ()})
		if err == nil {
			_, err = box.Start(Command{Argv: []string{"sh", "-c", daemons}, Stdout: os.Stdout})
		}
		if err == nil {
			_, err = io.Copy(io.Discard, os.Stdin)
		}
		runtime.KeepAlive(box)
		return err
	}
	return errors.New("unknown role " + role)
}

func greet(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		fmt.Fprint(conn, "hello")
		conn.Close()
	}
}

// self is a command line that runs this binary in a role.
func self(t testing.TB, role string) string {
	t.Helper()
	path, err := os.Executable()
	must(t, err)
	return "'" + path + "' as " + role
}

func atEachLevel(t *testing.T, test func(*testing.T, *site)) {
	for name, disabled := range map[string]bool{"confined": false, "disabled": true} {
		t.Run(name, func(t *testing.T) {
			if !disabled {
				needLevel(t, Namespaces, Landlock, Seatbelt)
			}
			s := newSite(t)
			s.Disabled = disabled
			test(t, s)
		})
	}
}

// daemons leaves processes of every kind, all holding standard output open.
const daemons = `(trap '' TERM HUP; sleep 600) & (setsid sh -c 'setsid sleep 600 & echo up; sleep 600' &); sleep 600`

// awaitDaemons returns a function that waits until no daemon holds the pipe.
func awaitDaemons(t *testing.T, pipe *os.File) (dead func()) {
	t.Helper()
	must(t, pipe.SetReadDeadline(time.Now().Add(time.Minute)))
	reader := bufio.NewReader(pipe)
	if line, err := reader.ReadString('\n'); line != "up\n" {
		t.Fatalf("the daemons said %q, %v", line, err)
	}
	return func() {
		t.Helper()
		defer pipe.Close()
		if _, err := io.ReadAll(reader); err != nil {
			t.Errorf("a process survived: %v", err)
		}
	}
}

func TestCloseKillsEveryProcess(t *testing.T) {
	testenv.Need(t, "setsid")
	atEachLevel(t, func(t *testing.T, s *site) {
		box := s.open()
		r, w, err := os.Pipe()
		must(t, err)
		process, err := box.Start(Command{Argv: []string{"sh", "-c", daemons}, Stdout: w})
		must(t, errors.Join(err, w.Close()))
		dead := awaitDaemons(t, r)
		must(t, box.Close())
		dead()
		if _, err := process.Wait(t.Context()); !errors.Is(err, ErrClosed) {
			t.Errorf("Wait after Close: %v", err)
		}
		if _, err := box.Start(Command{Argv: []string{"true"}}); !errors.Is(err, ErrClosed) {
			t.Errorf("Start after Close: %v", err)
		}
	})
}

func TestProcessesDieWithAKilledParent(t *testing.T) {
	testenv.Need(t, "setsid")
	atEachLevel(t, func(t *testing.T, s *site) {
		r, w, err := os.Pipe()
		must(t, err)
		driver := exec.Command(os.Args[0], "as", "driver", s.Workspace, strconv.FormatBool(s.Disabled))
		driver.Env, driver.Stdout, driver.Stderr = s.Env, w, w
		_, err = driver.StdinPipe()
		must(t, errors.Join(err, driver.Start(), w.Close()))
		dead := awaitDaemons(t, r)
		must(t, driver.Process.Kill())
		_ = driver.Wait()
		dead()
	})
}

func TestCommandGetsItsArgumentsAndFiles(t *testing.T) {
	atEachLevel(t, func(t *testing.T, s *site) {
		s.put("sub/in", "input")
		in, err := os.Open(s.Workspace + "/sub/in")
		must(t, err)
		defer in.Close()
		extra, err := os.Create(s.Workspace + "/extra")
		must(t, err)
		defer extra.Close()
		var stdout, stderr bytes.Buffer
		long := strings.Repeat("\xff", 100_000)
		process, err := s.open().Start(Command{
			Argv: []string{"sh", "-c", `cat; printf %s "$1$2$3"; echo "$ROOT" "$(pwd -P)" >&2; echo three >&3; exit 113`, "sh", long, long, long},
			Dir:  "sub", Env: []string{"ROOT=new"}, Stdin: in, Stdout: &stdout, Stderr: &stderr, ExtraFiles: []*os.File{extra},
		})
		must(t, err)
		code, err := process.Wait(t.Context())
		if code != 113 || err != nil || stdout.String() != "input"+long+long+long || stderr.String() != "new "+s.Workspace+"/sub\n" {
			t.Errorf("exit %d, %v, %d bytes, stderr %q", code, err, stdout.Len(), &stderr)
		}
		s.holds("extra", "three\n")
	})
}

func TestCommandsNeverWaitForAPerson(t *testing.T) {
	atEachLevel(t, func(_ *testing.T, s *site) {
		s.Env = append(s.Env, "EDITOR=vim", "GIT_PAGER=less", "GIT_TERMINAL_PROMPT=1")
		box := s.open()
		box.prints(`cat; echo $EDITOR $GIT_PAGER $GIT_TERMINAL_PROMPT`, "true cat 0")
		box.fails("echo x > /dev/tty", "echo x >&3", "echo x >&4")
		box.ok(self(s, "terminal"))
	})
}

func TestStartSaysWhyItFailed(t *testing.T) {
	box := newSite(t).open()
	for want, command := range map[string]Command{
		"no-such-program": {Argv: []string{"no-such-program"}},
		"working folder":  {Argv: []string{"true"}, Dir: "missing"},
	} {
		if _, err := box.Start(command); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: %v", command.Argv, err)
		}
	}
	for _, argv := range [][]string{nil, {"echo", "a\x00b"}, {"echo", strings.Repeat("x", 8<<20)}} {
		if _, err := box.Start(Command{Argv: argv}); err == nil {
			t.Errorf("started %.20q", argv)
		}
	}
	if _, code := box.run("kill -KILL $$"); code != 137 {
		t.Errorf("a killed command exited with %d", code)
	}
}

type slowWriter struct{ bytes.Buffer }

func (w *slowWriter) Write(p []byte) (int, error) {
	time.Sleep(2 * lateOutput)
	return w.Buffer.Write(p)
}

func TestWaitIgnoresChildrenAndLosesNoOutput(t *testing.T) {
	box := newSite(t).open()
	var out slowWriter
	process, err := box.Start(Command{Stdout: &out, Argv: []string{"sh", "-c",
		`(while [ ! -e go ]; do sleep 0.02; done; echo late; touch alive; sleep 600) & echo first; sleep 0.01; echo last`}})
	must(t, err)
	if code, err := process.Wait(t.Context()); code != 0 || err != nil {
		t.Fatal(code, err)
	}
	box.ok("touch go; while [ ! -e alive ]; do sleep 0.02; done")
	if out.String() != "first\nlast\n" {
		t.Errorf("output %q", out.String())
	}
	box.ok("yes &") // a child that never stops printing
}

func TestWaitEndsTheGroupWithTermThenKill(t *testing.T) {
	box := newSite(t).open()
	for script, want := range map[string]int{
		`trap 'exit 7' TERM; (trap '' TERM; echo up; sleep 600) & wait`: 7,
		`trap '' TERM; echo up; sleep 600`:                              137,
	} {
		r, w, err := os.Pipe()
		must(t, err)
		process, err := box.Start(Command{Argv: []string{"sh", "-c", script}, Stdout: w})
		must(t, errors.Join(err, w.Close()))
		dead := awaitDaemons(t, r)
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if code, err := process.Wait(ctx); code != want || !errors.Is(err, context.Canceled) {
			t.Errorf("%s: exit %d, %v", script, code, err)
		}
		dead()
	}
}

func TestConcurrentCommandsKeepTheirOwnOutput(t *testing.T) {
	box := newSite(t).open()
	var all sync.WaitGroup
	for n := range 50 {
		all.Go(func() {
			if out, code := box.run(fmt.Sprintf("echo %d; exit %[1]d", n)); code != n || out != fmt.Sprintln(n) {
				t.Errorf("command %d printed %q and exited with %d", n, out, code)
			}
		})
	}
	all.Wait()
}

func TestServerOutlivesItsCommand(t *testing.T) {
	box := newSite(t).open()
	for network, address := range map[string]string{"tcp": "127.0.0.1:0", "unix": "$TMPDIR/socket"} {
		box.ok(fmt.Sprintf("%s %s %s > %[2]s &", self(t, "server"), network, address))
		box.prints(fmt.Sprintf("until [ -s %s ]; do sleep 0.02; done; %s %[1]s $(cat %[1]s)", network, self(t, "client")), "hello")
	}
}

func TestLeftoversAreProcessesThatOutliveTheirCommand(t *testing.T) {
	box, err := Open(Policy{Disabled: true, Env: []string{"PATH=" + os.Getenv("PATH")}})
	must(t, err)
	defer box.Close()
	gate, open, err := os.Pipe()
	must(t, err)
	defer gate.Close()
	run := func(script string) {
		process, err := box.Start(Command{Argv: []string{"bash", "-c", script}, ExtraFiles: []*os.File{gate}})
		must(t, err)
		_, err = process.Wait(t.Context())
		must(t, err)
	}
	_, err = box.Start(Command{Argv: []string{"sleep", "600"}})
	must(t, err)
	if run("true & wait"); box.Leftovers() != nil {
		t.Fatal("a command that is still running counts as a leftover")
	}
	run("cat <&3 &")
	gone := box.Leftovers()
	if run("true"); gone == nil || box.Leftovers() != gone {
		t.Fatal("a process in the background was missed")
	}
	must(t, open.Close())
	if !closedWithin(gone, time.Minute) || box.Leftovers() != nil {
		t.Fatal("its end was missed")
	}
}
