package testenv

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// RerunAs runs the tests that match a pattern again, in a user namespace in which
// this user has another id, and with more variables in the environment.
func RerunAs(t testing.TB, id int, pattern string, env ...string) {
	t.Helper()
	again := exec.Command(os.Args[0], "-test.v", "-test.run="+pattern)
	again.Env = append(os.Environ(), env...)
	again.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: id, HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: id, HostID: os.Getgid(), Size: 1}},
	}
	output, err := again.CombinedOutput()
	if again.Process == nil {
		Missing(t, "user namespaces: "+err.Error())
	}
	if err != nil || !strings.Contains(string(output), "--- PASS") {
		t.Fatalf("the second run failed: %v\n%s", err, output)
	}
}
