package checkpoint

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orbit/orbit/internal/checkpoint/treetest"
	"github.com/orbit/orbit/internal/testenv"
)

func TestAFileTooLargeToStoreIsKeptFromAnotherFileSystem(t *testing.T) {
	elsewhere, err := os.MkdirTemp("/dev/shm", "orbit-test-")
	if err != nil {
		testenv.Missing(t, "a second file system: "+err.Error())
	}
	t.Cleanup(func() { _ = os.RemoveAll(elsewhere) })
	content := strings.Repeat("x", 101)
	for _, root := range []string{treetest.Dir(t), elsewhere} {
		put(t, root, "data/large", content)
		s := open(t, Config{Root: root, MaxFile: 100})
		take(t, s)
		dir, err := s.Export([]string{"data/large"})
		must(t, err)
		must(t, s.Restore(map[string]Entry{"data/large": {}}))
		if kept, err := os.ReadFile(filepath.Join(dir, "data/large")); string(kept) != content {
			t.Errorf("from %s, kept %q: %v", root, kept, err)
		}
	}
}
