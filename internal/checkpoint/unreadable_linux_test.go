package checkpoint

import (
	"os"
	"testing"

	"github.com/orbit/orbit/internal/checkpoint/treetest"
	"github.com/orbit/orbit/internal/testenv"
)

func TestAnUnreadableFolderIsNotADeletion(t *testing.T) {
	if os.Getuid() == 0 {
		// Root reads everything, unless a user namespace makes it someone else.
		testenv.RerunAs(t, 1000, "^"+t.Name()+"$")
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
