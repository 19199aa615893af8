package channels_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orbit/orbit/internal/testenv"
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/kernel/channels"
	"github.com/orbit/orbit/kernel/llm"
	"github.com/orbit/orbit/kernel/llm/llmtest"
)

// A caller returns a call's result as JSON, or its error's code.
type caller func(method string, args ...any) string

func open(t *testing.T, channel kernel.Channel) caller {
	stream := kernel.New(kernel.Config{Unrecorded: true, Channels: []kernel.Channel{channel}}).Stream("main")
	return func(method string, args ...any) string {
		record, err := stream.Call(t.Context(), kernel.Call{Channel: channel.Name, Method: method, Args: append([]any{}, args...)})
		if err != nil {
			t.Fatal(err)
		} else if record.Error != nil {
			return record.Error.Code
		}
		return string(record.Result)
	}
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %.200s, want %.200s", got, want)
	}
}

func TestMemoryExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		call := open(t, channels.Memory())
		call("writeEntry", `brief",`, []any{1, "]"}, 1000)
		call("writeEntry", "lasting", "v", 0)
		call("writeEntry", "ages", "v", 1e300)
		time.Sleep(999 * time.Millisecond)
		expect(t, call("readEntry", `brief",`), `[1,"]"]`)
		time.Sleep(time.Millisecond)
		expect(t, call("readEntry", `brief",`)+call("readEntry", "lasting")+call("readEntry", "ages"), `null"v""v"`)
		call("removeEntry", "lasting")
		expect(t, call("readEntry", "lasting"), "null")
		for _, args := range [][]any{{}, {nil}, {1}, {"a", "b"}} {
			expect(t, call("readEntry", args...), kernel.CodeBadArguments)
		}
	})
}

func TestModels(t *testing.T) {
	expect(t, open(t, channels.Model(channels.Mock{}, ""))("chatRound", "hi"), `"[mock] hi"`)
	server := llmtest.New(t, llmtest.Sequence(llmtest.Error(503, "busy").WithHeader("Retry-After-Ms", "1"),
		llmtest.Say("hello"), llmtest.Say("half").CutOff()))
	call := open(t, channels.Model(llm.Retrying(llm.New(llm.Endpoint{BaseURL: server.URL})), "m"))
	expect(t, call("chatRound", "hi"), `"hello"`)
	expect(t, call("chatRound", "hi"), kernel.CodeFailed)
}

func openFiles(t *testing.T, guard func(string, bool) error) (caller, string) {
	root, err := os.OpenRoot(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { root.Close() })
	return open(t, channels.Files(root, guard)), root.Name()
}

func TestFiles(t *testing.T) {
	call, dir := openFiles(t, nil)
	expect(t, call("readTextFile", "none")+call("statPath", "none")+call("listDir"), "nullnull[]")
	call("writeTextFile", "d/b", "one")
	call("appendTextFile", filepath.Join(dir, "d/b"), "two")
	call("makeDir", "d/a/deep")
	expect(t, call("readTextFile", "d/b")+call("listDir", "d"), `"onetwo"["a","b"]`)
	var stat channels.Stat
	if err := json.Unmarshal([]byte(call("statPath", "d/b")), &stat); err != nil || !stat.IsFile || stat.Size != 6 {
		t.Errorf("%+v, %v", stat, err)
	}
	expect(t, call("readTextFile", "d"), channels.CodeFile)
	expect(t, call("removePath", "d/.."), channels.CodeFile)
	expect(t, call("removePath", "d")+call("listDir", "."), "null[]")

	full := strings.Repeat("x", channels.MaxFileSize)
	expect(t, call("writeTextFile", "big", full+"x"), channels.CodeFile)
	expect(t, call("writeTextFile", "big", full)+call("appendTextFile", "big", "x")+call("readTextFile", "big"), "nullnull"+channels.CodeFile)
}

func TestFilesStayInTheirRoot(t *testing.T) {
	call, dir := openFiles(t, func(path string, _ bool) error {
		if filepath.Base(path) == "private" {
			return errors.New("it is private")
		}
		return nil
	})
	outside := t.TempDir()
	secret := filepath.Join(outside, "secret")
	if err := errors.Join(os.WriteFile(secret, []byte("kept"), 0o600),
		os.WriteFile(filepath.Join(dir, "private"), nil, 0o600), os.WriteFile(filepath.Join(dir, "real"), nil, 0o600),
		os.Symlink(outside, filepath.Join(dir, "out")), os.Symlink(secret, filepath.Join(dir, "link")),
		os.Symlink("private", filepath.Join(dir, "alias")), os.Symlink("real", filepath.Join(dir, "inner"))); err != nil {
		t.Skip(err)
	}
	for path, want := range map[string]string{
		"../" + filepath.Base(outside) + "/secret": kernel.CodeDenied, secret: kernel.CodeDenied, "alias": kernel.CodeDenied,
		"out/secret": channels.CodeFile, "link": channels.CodeFile,
	} {
		expect(t, call("readTextFile", path)+call("writeTextFile", path, "x")+call("appendTextFile", path, "x"), want+want+want)
		call("removePath", path)
	}
	kept, _ := os.ReadFile(secret)
	expect(t, string(kept), "kept")
	expect(t, call("writeTextFile", "inner", "through")+call("readTextFile", "real"), `null"through"`)
}

func TestCommands(t *testing.T) {
	for _, program := range []string{"sh", "env", "seq", "sleep"} {
		testenv.Need(t, program)
	}
	commands := channels.Commands{Allow: []string{"sh", "env", "seq", "sleep", "not-installed"}}
	call := open(t, commands.Channel())
	run := func(program string, args ...string) (exit channels.Exit) {
		t.Helper()
		if err := json.Unmarshal([]byte(call("execCommand", program, args)), &exit); err != nil {
			t.Fatal(err)
		}
		return exit
	}
	if exit := run("sh", "-c", `echo "$0" >&2; exit 3`, "a; b"); exit != (channels.Exit{Stderr: "a; b\n", ExitCode: 3}) {
		t.Errorf("%+v", exit)
	}
	expect(t, run("env").Stdout, "")
	if exit := run("seq", "300000"); !exit.Truncated || len(exit.Stdout) > channels.MaxOutput || !strings.HasSuffix(exit.Stdout, "\n") {
		t.Errorf("%d bytes, truncated: %v", len(exit.Stdout), exit.Truncated)
	}
	for _, program := range []string{"true", "./env", "env -i", "ENV"} {
		expect(t, call("execCommand", program), kernel.CodeDenied)
	}
	expect(t, call("execCommand", "not-installed"), channels.CodeCommand)

	commands.Timeout = 50 * time.Millisecond
	if call = open(t, commands.Channel()); !run("sleep", "60").TimedOut {
		t.Error("the command was not timed out")
	}
}
