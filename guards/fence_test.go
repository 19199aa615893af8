package guards

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

func TestFenceAdmitsOneGoroutine(t *testing.T) {
	file := filepath.Join(t.TempDir(), "store", "lock")
	if Held(file) {
		t.Error("held before anyone took it")
	}
	if _, err := os.Stat(filepath.Dir(file)); err == nil {
		t.Error("Held created a folder")
	}
	var winner atomic.Pointer[Fence]
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			fence, err := Acquire(file)
			if err == nil && winner.Swap(fence) != nil || err != nil && !errors.Is(err, ErrFenceHeld) {
				t.Errorf("a second holder, or the wrong error: %v", err)
			}
		})
	}
	group.Wait()
	if !Held(file) {
		t.Fatal("nobody holds it")
	}
	if err := winner.Load().Release(); err != nil || Held(file) {
		t.Errorf("still held after Release: %v", err)
	}
}

func TestSlowProbeDoesNotFailADriver(t *testing.T) {
	file := filepath.Join(t.TempDir(), "lock")
	probe := flock.New(file)
	if err := probe.RLock(); err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(fencePatience+200*time.Millisecond, func() { _ = probe.Unlock() })
	fence, err := Acquire(file)
	if err != nil {
		t.Fatal(err)
	}
	_ = fence.Release()
}

func TestFenceDiesWithItsHolder(t *testing.T) {
	if file := os.Getenv("FENCE_TO_HOLD"); file != "" {
		fence, err := Acquire(file)
		fmt.Println(err)
		_, _ = io.Copy(io.Discard, os.Stdin)
		_ = fence.Release()
		return
	}
	file := filepath.Join(t.TempDir(), "lock")
	holder := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	holder.Env = append(os.Environ(), "FENCE_TO_HOLD="+file)
	stdin, _ := holder.StdinPipe()
	defer stdin.Close()
	stdout, _ := holder.StdoutPipe()
	if err := holder.Start(); err != nil {
		t.Fatal(err)
	}
	if said, _ := bufio.NewReader(stdout).ReadString('\n'); !Held(file) {
		t.Errorf("not held; the holder said %q", said)
	}
	_ = holder.Process.Kill()
	_ = holder.Wait()
	if Held(file) {
		t.Error("held by a dead process")
	}
}
