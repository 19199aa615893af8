package checkpoint

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/orbit/orbit/internal/checkpoint/treetest"
	"github.com/orbit/orbit/internal/testenv"
)

func TestAnUnreadableFolderIsNotADeletion(t *testing.T) {
	if os.Getuid() == 0 {
		// Root reads everything, unless a user namespace makes it someone else.
		again := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		ids := []syscall.SysProcIDMap{{ContainerID: 1000, HostID: 0, Size: 1}}
		again.SysProcAttr = &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWUSER, UidMappings: ids, GidMappings: ids}
		out, err := again.CombinedOutput()
		if again.Process == nil {
			testenv.Missing(t, "user namespaces, or an ordinary user")
		}
		if err != nil || !strings.Contains(string(out), "--- PASS") {
			t.Fatalf("as an ordinary user: %v\n%s", err, out)
		}
		return
	}
	root := treetest.Dir(t)
	put(t, root, "dir/f", "x")
	want := treetest.Read(t, root)
	s := open(t, Config{Root: root})
	take(t, s)
	must(t, os.Chmod(root+"/dir", 0))
	same(t, take(t, s), "dir")
	must(t, s.Restore(map[string]Entry{"dir": s.Original("dir")}))
	treetest.Equal(t, root, want)
}
