// Package treetest builds and compares real folder trees for tests.
package treetest

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TB is the part of a test that both testing and rapid provide.
type TB interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Must ends the test on an error.
func Must(t TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Dir returns a temporary folder, by a path without links.
func Dir(t testing.TB) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	Must(t, err)
	return dir
}

// Put writes files under root, given as name, content, name, content.
func Put(t TB, root string, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		name := filepath.Join(root, pairs[i])
		Must(t, os.MkdirAll(filepath.Dir(name), 0o755))
		Must(t, os.WriteFile(name, []byte(pairs[i+1]), 0o644))
	}
}

// Read describes every path under root, except in its own .cx and .git, by mode
// and content.
func Read(t TB, root string) map[string]string {
	t.Helper()
	tree := map[string]string{}
	Must(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		} else if (name == ".cx" || name == ".git") && entry.IsDir() {
			return fs.SkipDir
		}
		info, err := entry.Info()
		Must(t, err)
		content, err := os.Readlink(filepath.Join(root, name))
		if err != nil && !info.IsDir() {
			data, err := os.ReadFile(filepath.Join(root, name))
			Must(t, err)
			content = string(data)
		}
		tree[name] = fmt.Sprintf("%v %q", info.Mode(), content)
		return nil
	}))
	return tree
}

// Equal ends the test unless the tree under root is the wanted one.
func Equal(t TB, root string, want map[string]string) {
	t.Helper()
	got, rest := Read(t, root), maps.Clone(want)
	maps.DeleteFunc(rest, func(name, state string) bool { return got[name] == state })
	maps.DeleteFunc(got, func(name, state string) bool { return want[name] == state })
	if len(got)+len(rest) > 0 {
		t.Fatalf("the tree has %.200v\nin place of %.200v", got, rest)
	}
}

// Git runs git in dir, untouched by the machine's configuration.
func Git(t TB, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "gc.auto=0", "-c", "maintenance.auto=false"}, args...)...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return string(output)
}

// Commit makes dir a repository whose objects are packed, as a clone's are.
func Commit(t TB, dir string) {
	t.Helper()
	for _, args := range [][]string{{"init", "-q"}, {"add", "-A"}, {"commit", "-qm", "all"}, {"gc", "-q"}} {
		Git(t, dir, args...)
	}
}

// GoSource returns a git copy of the standard library's source. Making one is
// slow, so ORBIT_BENCH_TREE may name a folder to keep it in.
func GoSource(b *testing.B) string { return GoSourceOr(b, Dir(b)) }

// GoSourceOr is GoSource, with dir for when ORBIT_BENCH_TREE is not set.
func GoSourceOr(t TB, dir string) string {
	dir = cmp.Or(os.Getenv("ORBIT_BENCH_TREE"), dir)
	if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
		return dir
	}
	CopyGoSource(t, dir)
	Commit(t, dir)
	return dir
}

// CopyGoSource copies the standard library's source into dir.
func CopyGoSource(t TB, dir string) {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	Must(t, err)
	Must(t, os.CopyFS(dir, os.DirFS(filepath.Join(strings.TrimSpace(string(goroot)), "src"))))
}
