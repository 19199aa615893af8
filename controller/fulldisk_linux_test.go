package controller_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/testenv"
	"github.com/orbit/orbit/kernel"
)

// smallDisk returns a small tmpfs on which this test's temporary folders lie.
// Mounting one takes a namespace, so the test is first run again in a process
// of its own, and here gets "".
func smallDisk(t *testing.T) string {
	const variable = "ORBIT_TEST_SMALL_DISK"
	if disk := os.Getenv(variable); disk != "" {
		if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=2m"); err != nil {
			t.Fatal(err)
		}
		return disk
	}
	disk := t.TempDir()
	again := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	again.Env = append(os.Environ(), variable+"="+disk, "TMPDIR="+disk, "GOTMPDIR=")
	again.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	if said, err := again.CombinedOutput(); again.ProcessState == nil {
		testenv.Missing(t, "user namespaces: "+err.Error())
	} else if err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	return ""
}

// A fillingFile fills the disk just before one of its writes.
type fillingFile struct {
	kernel.File
	write int
	fill  func()
}

func (f *fillingFile) Write(line []byte) (int, error) {
	if f.write--; f.write == 0 {
		f.fill()
	}
	return f.File.Write(line)
}

// The disk holds the workspace and the state home, so whichever write comes
// next is the one that fails: the journal's, the state's, a checkpoint's or a tool's.
func TestADiskThatFillsAtAnyPointChangesNoOutcome(t *testing.T) {
	disk := smallDisk(t)
	if disk == "" {
		return
	}
	ballast := filepath.Join(disk, "ballast")
	fill := func() {
		if err := os.WriteFile(ballast, make([]byte, 2<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("filling the disk: %v", err)
		}
	}
	t.Run("before the start", func(t *testing.T) {
		r := plain.begin(t)
		fill()
		r.run(plain.request, controller.ExitRefused, controller.CodeStorage, "no space left")
		r.must(os.Remove(ballast))
		plain.check(r, r.finish(plain.request))
	})
	everyCut(t, plain, false, func(r *rig, at cut) bool {
		c := r.open(controller.Options{})
		c.WrapJournal(func(file kernel.File) kernel.File { return &fillingFile{file, at.Write, fill} })
		result := c.Run(r.t.Context(), plain.request)
		filled := os.Remove(ballast) == nil
		if !result.OK { // only the seal may still fit in the journal's last block
			holds(r.t, result.Message, "no space left")
		}
		return filled
	})
}
