//go:build unix

package tools

import (
	"context"
	"errors"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/kernel"
)

func (b *bench) await(what string, happened func() bool) {
	b.t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.t.Fatalf("still waiting for %s", what)
		}
	}
}

func TestBashAlwaysGivesTextAndTheExitCode(t *testing.T) {
	b := newBench(t)
	b.exactly("bash", args{"command": "mkdir sub", "description": "silent"}, "(no output)\n[exit code: 0]")
	b.ok("bash", args{"command": "pwd", "workdir": "sub"}, b.path("sub"))
	b.fails("bash", args{"command": "pwd", "workdir": "absent"}, "no folder")
	b.fails("bash", args{"command": " "}, "empty")
	b.step.Notice = "A hook was put back."
	result := b.fails("bash", args{"command": "echo out; echo err >&2; exit 3"})
	if result.Text != "out\nerr\nA hook was put back.\n[exit code: 3]" || *result.ExitCode != 3 || b.step.Running.Load() != 0 {
		t.Errorf("%+v", result)
	}
}

func TestTheGuardComesBeforeTheSandbox(t *testing.T) {
	// Without a workspace to lend a sandbox, the command cannot run whatever the guard says.
	b := newBench(t, func(c *Config) { c.Commands, c.Workspace = &guards.CommandRules{Workspace: c.Root}, nil })
	if result := b.fails("bash", args{"command": "git push"}, "Denied"); result.Denial == nil || result.ExitCode != nil {
		t.Errorf("%+v", result)
	}
}

func TestCommandsCannotHang(t *testing.T) {
	b := newBench(t)
	b.step.Env = []string{"EDITOR=vim", "GIT_PAGER=less"}
	b.exactly("bash", args{"command": "sleep 600 & echo up"}, "up\n[exit code: 0]")
	b.ok("bash", args{"command": "cat; echo $EDITOR $GIT_PAGER $GIT_TERMINAL_PROMPT"}, "true cat 0")
	b.fails("bash", args{"command": "(trap '' TERM; sleep 600) & wait", "timeoutMs": 200}, "Timed out", "[exit code: 124]")
}

func TestAFloodIsCutInBoundedMemory(t *testing.T) {
	b := newBench(t)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	b.fails("bash", args{"command": "echo START; yes | head -c 200000000; echo VERDICT; exit 113"}, "START", "VERDICT\n", "send the output to a file", "[exit code: 113]")
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 20<<20 {
		t.Errorf("200 MB of output allocated %d bytes", allocated)
	}
	b.ok("bash", args{"command": "head -c 200000 /dev/urandom; echo; echo END"}, "END\n")
}

func TestCancellingACommandIsAnErrorAndNoResult(t *testing.T) {
	b := newBench(t)
	ctx, cancel := context.WithCancel(t.Context())
	failure := make(chan error, 1)
	go func() {
		_, err := b.invoke(ctx, executor, toolCall("bash", args{"command": "touch started; sleep 600"}))
		failure <- err
	}()
	b.await("the command", func() bool { _, err := os.Stat(b.path("started")); return err == nil })
	cancel()
	if err, ok := errors.AsType[*kernel.Error](<-failure); !ok || err.Code != kernel.CodeCancelled || b.step.Running.Load() != 0 {
		t.Errorf("got %v", err)
	}
}

func TestOneBlockingWaitReplacesPolling(t *testing.T) {
	b := newBench(t)
	build := args{"command": "until [ -e go ]; do sleep 0.02; done; echo built; exit 2", "run_in_background": true}
	b.ok("bash", build, "job_id: 1")
	b.fails("bash", build, "already running as job 1")
	b.exactly("job_output", args{"job_id": 1, "wait": true, "timeout_ms": 20}, "(no output)\n[still running]")
	if b.step.Running.Load() != 1 {
		t.Error("the job's changes would not count as the run's")
	}
	b.put("go", "")
	b.fails("job_output", args{"job_id": "1", "wait": true}, "built\n[exit code: 2]")
	b.fails("job_output", args{"job_id": "1"}, "(no output)\n[exit code: 2]")
	b.ok("bash", build, "job_id: 1")
}

func TestJobsEndWhenKilledOrWithTheirStep(t *testing.T) {
	b := newBench(t)
	b.ok("bash", args{"command": "sleep 600", "run_in_background": true}, "job_id: 1")
	b.ok("bash", args{"command": "sleep 601", "run_in_background": true}, "job_id: 2")
	b.ok("job_kill", args{"job_id": "1"}, "Stopped")
	b.fails("job_kill", args{"job_id": "3"}, "no job", "job 2 is running: sleep 601")
	b.step.End()
	b.await("the second job's end", func() bool { return b.step.Running.Load() == 0 })
	b.ok("bash", args{"command": "sleep 602", "run_in_background": true}, "job_id: 1")
}
