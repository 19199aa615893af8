//go:build unix

package guards

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestFindProgramPassesOverTheWorkspace(t *testing.T) {
	workspace, links, system := t.TempDir(), t.TempDir(), t.TempDir()
	planted, installed := filepath.Join(workspace, "tool"), filepath.Join(system, "tool")
	if err := errors.Join(
		os.WriteFile(planted, nil, 0o700), os.WriteFile(installed, nil, 0o700),
		os.Symlink(planted, filepath.Join(links, "tool")), os.Symlink(workspace, filepath.Join(links, "bin")),
	); err != nil {
		t.Fatal(err)
	}
	t.Chdir(workspace)
	t.Setenv("PATH", strings.Join([]string{"", ".", workspace, links, filepath.Join(links, "bin"), system}, ":"))
	if got, err := FindProgram("tool", workspace); got != installed {
		t.Errorf("got %q, %v", got, err)
	}
	for _, name := range []string{"missing", "./tool", planted} {
		if got, err := FindProgram(name, workspace); !errors.Is(err, exec.ErrNotFound) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}
