//go:build unix

package tools

import (
	"bytes"
	"fmt"
	"go/build"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/orbit/orbit/guards"
)

func TestReadSaysWhatWasCutAndHowToGoOn(t *testing.T) {
	b := newBench(t)
	b.put("saved", "\uFEFFa\r\nb")
	b.exactly("read", args{"file_path": "saved"}, "1\ta\n2\tb")
	b.put("many", strings.Repeat("x\n", 2500))
	b.ok("read", args{"file_path": "many", "limit": 9999}, "2000\tx\n[", "offset=2001")
	b.exactly("read", args{"file_path": "many", "offset": 2500}, "2500\tx\n[End of the file.]")
	b.fails("read", args{"file_path": "many", "offset": 2501}, "has 2500 lines")
	b.put("wide", strings.Repeat(strings.Repeat("é", 50_000)+"\n", 40))
	b.ok("read", args{"file_path": "wide"}, "é… [line cut]\n2\t", "offset=13")
	b.put("empty", "")
	b.ok("read", args{"file_path": "empty"}, "empty")
	b.put("gbk", "\xd6\xd0 x\n")
	b.ok("read", args{"file_path": "gbk"}, " x\n", "not UTF-8")
	b.put("binary", "a\x00")
	b.fails("read", args{"file_path": "binary"}, "binary file")
	b.fails("read", args{"file_path": "."}, "folder")
	b.fails("read", args{"file_path": "no/such"}, "does not exist", "glob")
}

func TestAPipeBlocksNoFileTool(t *testing.T) {
	b := newBench(t)
	must(t, syscall.Mkfifo(b.path("pipe"), 0o644))
	must(t, syscall.Mkfifo(b.path(".gitignore"), 0o644))
	b.fails("read", args{"file_path": "pipe"}, "only regular files")
	b.fails("read_image", args{"file_path": "pipe"}, "only regular files")
	b.fails("write", args{"file_path": "pipe", "content": "x"}, "only regular files")
	b.fails("grep", args{"pattern": "x", "path": "pipe"}, "only regular files")
	b.ok("grep", args{"pattern": "x"}, "No matches. Ignored")
	b.ok("grep", args{"pattern": "f(x)"}, `write \( and \)`)
}

func TestFileToolsStayInTheWorkspace(t *testing.T) {
	b, outside := newBench(t), t.TempDir()
	putFile(t, filepath.Join(outside, "private"), "PRIVATE")
	must(t, os.Symlink(outside, b.path("door")))
	must(t, os.Symlink(filepath.Join(outside, "new"), b.path("dangling")))
	must(t, os.Symlink("loop", b.path("loop")))
	for _, name := range []string{"../x", "door/private", "door/a/b", "dangling", filepath.Join(outside, "private"), b.step.Root + "-twin/x"} {
		b.fails("read", args{"file_path": name}, "outside the workspace")
		if result := b.fails("write", args{"file_path": name, "content": "x"}, "outside the workspace"); result.Denial != nil {
			t.Errorf("%s counts as a guard's denial", name)
		}
	}
	b.fails("read", args{"file_path": "loop"}, "too many links")
	b.fails("glob", args{"pattern": "door/*"}, "outside the workspace")
	b.ok("grep", args{"pattern": "PRIVATE"}, "No matches")
	if entries, _ := os.ReadDir(outside); len(entries) != 1 {
		t.Errorf("outside are now %v", entries)
	}
}

func TestLibrariesCanBeReadAndNotWritten(t *testing.T) {
	t.Setenv("GOROOT", build.Default.GOROOT)
	b := newBench(t)
	b.ok("grep", args{"pattern": "^package errors$", "path": filepath.Join(build.Default.GOROOT, "src", "errors")}, "errors.go")

	python := t.TempDir()
	module := filepath.Join(python, "site-packages", "m.py")
	putFile(t, module, "x = 1\n")
	putFile(t, filepath.Join(python, "private"), "PRIVATE")
	must(t, os.Symlink("../private", filepath.Join(python, "site-packages", "link")))
	b.ok("read", args{"file_path": module}, "x = 1")
	b.ok("glob", args{"pattern": filepath.Dir(module) + "/*.py"}, "site-packages/m.py")
	b.fails("write", args{"file_path": module, "content": "x"}, "outside the workspace")
	b.fails("read", args{"file_path": filepath.Join(python, "site-packages", "link")}, "outside the workspace")
}

func TestHiddenPathsAreNeverOpened(t *testing.T) {
	b := newBench(t, func(c *Config) {
		t.Setenv("HOME", c.Root)
		c.Hidden = []string{filepath.Join(c.Root, "settings.yaml")}
	})
	b.put("settings.yaml", "KEY")
	b.put(".ssh/id", "KEY")
	must(t, os.Symlink(".ssh", b.path("keys")))
	for _, name := range []string{"settings.yaml", ".ssh/id", "~/.ssh/id", "keys/id"} {
		b.fails("read", args{"file_path": name}, "no tool opens it")
		b.fails("write", args{"file_path": name, "content": "x"}, "no tool opens it")
		b.fails("grep", args{"pattern": "KEY", "path": name}, "no tool opens it")
	}
	b.ok("grep", args{"pattern": "KEY"}, "No matches")
	b.exactly("glob", args{"pattern": "*"}, "keys")
	b.exactly("glob", args{"pattern": "**"}, "keys")
}

func TestASecretFileIsAnnouncedBeforeItIsShown(t *testing.T) {
	var announced []string
	b := newBench(t, func(c *Config) { c.OnSecretFile = func(path string) { announced = append(announced, path) } })
	b.put("api/.env", "PASSWORD=1\n")
	b.put(".env.example", "PASSWORD=\n")
	must(t, os.Symlink("api/.env", b.path("alias")))
	b.ok("read", args{"file_path": "alias"})
	b.ok("grep", args{"pattern": "PASSWORD"})
	b.ok("read", args{"file_path": ".env.example"})
	if secret := b.path("api/.env"); !slices.Equal(announced, []string{secret, secret}) {
		t.Errorf("announced %v", announced)
	}
}

func TestProtectedWritesAreRefusedByTheirRealPath(t *testing.T) {
	b := newBench(t)
	b.step.Scope = guards.Scope{Protect: []string{"locked"}}
	b.put(".cx/state.json", "{}")
	b.put("locked", "old")
	must(t, os.Symlink(".cx", b.path("records")))
	must(t, os.Symlink(b.path("locked"), b.path("alias")))
	for _, name := range []string{".cx/x", "records/state.json", b.path("sub/.git/config"), "a/../.env"} {
		if b.fails("write", args{"file_path": name, "content": "x"}).Denial == nil {
			t.Errorf("%s: no denial", name)
		}
	}
	if b.fails("edit", args{"file_path": "alias", "old_string": "old", "new_string": "new"}, "locked").Denial != nil {
		t.Error("a scope refusal counts as a guard's denial")
	}
	b.holds("locked", "old")
	b.holds(".cx/state.json", "{}")
}

func TestAMaskIsNeverAddedToAFile(t *testing.T) {
	b := newBench(t)
	b.put("config", "token=real\n")
	b.fails("write", args{"file_path": "config", "content": "token=" + guards.Mask}, "secret")
	b.fails("edit", args{"file_path": "config", "old_string": "real", "new_string": guards.Mask}, "secret")
	b.fails("edit", args{"file_path": "config", "old_string": "token=" + guards.Mask, "new_string": ""}, "text around it")
	b.holds("config", "token=real\n")
	b.put("doc", "prints "+guards.Mask)
	b.ok("write", args{"file_path": "doc", "content": "shows " + guards.Mask})
}

func TestChangesKeepBytesModesAndLinks(t *testing.T) {
	b := newBench(t)
	b.put("run.sh", "\uFEFFa\r\n\xd6\xd0\r\nb\r\n")
	must(t, os.Chmod(b.path("run.sh"), 0o755))
	must(t, os.Symlink("run.sh", b.path("link")))
	must(t, os.Link(b.path("run.sh"), b.path("twin")))
	b.ok("edit", args{"file_path": "link", "old_string": "b\n", "new_string": "b\nc\n"}, "run.sh", "hard link")
	b.holds("run.sh", "\uFEFFa\r\n\xd6\xd0\r\nb\r\nc\r\n")
	b.ok("write", args{"file_path": b.path("link"), "content": "z\n"}, "Replaced")
	b.holds("run.sh", "\uFEFFz\r\n")
	info, err := os.Stat(b.path("run.sh"))
	if target, _ := os.Readlink(b.path("link")); err != nil || info.Mode() != 0o755 || target != "run.sh" {
		t.Errorf("file %v, %v; link to %q", info, err, target)
	}
	b.ok("write", args{"file_path": "new/deep/file", "content": ""}, "Created")
	b.holds("new/deep/file", "")
}

func TestAMissOrAnElisionChangesNothing(t *testing.T) {
	b, source := newBench(t), strings.Repeat("step()\n", 300)+"\tfinish()\n"
	b.put("main.go", source)
	b.fails("edit", args{"file_path": "main.go", "old_string": "    finish()", "new_string": ""}, "301\t\tfinish()")
	b.fails("write", args{"file_path": "main.go", "content": "step()\n// rest unchanged\n"}, "not changed")
	b.fails("edit", args{"file_path": "absent", "old_string": "a", "new_string": "b"}, "create it with write")
	b.holds("main.go", source)
}

func TestGlobAndGrep(t *testing.T) {
	b := newBench(t)
	b.put(".gitignore", "build/\n")
	for _, name := range []string{"a.go", "src/b.go", "src/c.ts", "src/in/d.go", "build/e.go", ".cx/f.go", "src/.git/g.go"} {
		b.put(name, "one\nneedle\n")
	}
	b.exactly("glob", args{"pattern": "*.go"}, "a.go\nsrc/b.go\nsrc/in/d.go")
	b.exactly("glob", args{"pattern": "./src/*.{go,ts}"}, "src/b.go\nsrc/c.ts")
	b.exactly("glob", args{"pattern": "**/*", "path": "build"}, "build/e.go")
	b.fails("glob", args{"pattern": "[a"}, "no valid glob")
	b.exactly("grep", args{"pattern": "(?i)NEED", "include": "*.go", "path": "src"}, "src/b.go\n2:needle\nsrc/in/d.go\n2:needle")
	b.exactly("grep", args{"pattern": "e$", "include": "!*.go"}, "src/c.ts\n1:one\n2:needle")
	b.fails("grep", args{"pattern": "needle", "path": ".cx"}, "not searched")
	b.fails("grep", args{"pattern": "f(x"}, "missing closing )")
	b.fails("grep", args{"pattern": `one\nneedle`}, "within one line")

	for i := range 130 {
		b.put(fmt.Sprintf("many/%03d", i), "hit\nhit\n")
	}
	b.ok("glob", args{"pattern": "many/*"}, "many/099\n[100 of 130 files")
	b.ok("grep", args{"pattern": "hit"}, "many/124\n1:hit\n2:hit\n[Only the first 250 matches")
}

func TestAnImageGoesOnlyToAModelThatSees(t *testing.T) {
	b := newBench(t, func(c *Config) { c.Sees = func(role string) bool { return role == RoleExecutor } })
	var encoded bytes.Buffer
	must(t, png.Encode(&encoded, image.NewGray(image.Rect(0, 0, 3, 2))))
	b.put("misnamed.jpg", encoded.String())
	look := args{"file_path": "misnamed.jpg"}
	if got := b.ok("read_image", look, "3x2").Image; !strings.HasPrefix(got, "data:image/png;base64,iVBOR") {
		t.Errorf("image %q", got)
	}
	if b.expect(b.callAs(Grant{Role: RoleCommander}, toolCall("read_image", look)), false, "cannot see").Image != "" {
		t.Error("a text-only model got the image")
	}
	for content, why := range map[string]string{
		"<svg/>": "use read", encoded.String()[:12]: "damaged", encoded.String() + strings.Repeat(" ", maxImageBytes): "smaller copy",
	} {
		b.put("bad.png", content)
		b.fails("read_image", args{"file_path": "bad.png"}, why)
	}
}
