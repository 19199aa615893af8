//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/orbit/orbit/bench/internal/rig"
	"github.com/orbit/orbit/internal/checkpoint/treetest"
)

// The sides of the comparison.
const (
	orbitSide = iota
	codexSide
)

// A work is one job, in each side's own tools.
type work struct {
	dir   string
	calls [2][]rig.Call
	// settle, if set, checks what a run did to the files, and takes it back.
	settle func() error
}

func (w *work) add(orbit, codex rig.Call) {
	w.calls[orbitSide], w.calls[codexSide] = append(w.calls[orbitSide], orbit), append(w.calls[codexSide], codex)
}

func codexShell(command string, want []string) rig.Call {
	return rig.Call{Tool: "exec_command", Args: rig.Args{"cmd": command}, Want: want}
}

// smallWorks share a repository that has one 10 kB file for each turn.
func smallWorks(t treetest.TB, dir string, turns int) (idle, shell, read work) {
	idle.dir, shell.dir, read.dir = dir, dir, dir
	for turn := range turns {
		command, want := rig.Echo(turn)
		shell.add(rig.Call{Tool: "bash", Args: rig.Args{"command": command}, Want: want}, codexShell(command, want))

		name := fmt.Sprintf("file%d.go", turn)
		content, want := rig.Source(turn, 10_000)
		treetest.Put(t, dir, name, content)
		// Codex has no tool for reading.
		read.add(rig.Call{Tool: "read", Args: rig.Args{"file_path": name}, Want: want}, codexShell("cat "+name, want))
	}
	treetest.Commit(t, dir)
	return idle, shell, read
}

// searchAndEdit finds a function in the standard library, and changes its first line.
func searchAndEdit(t treetest.TB, dir string) work {
	const (
		file    = "net/http/server.go"
		pattern = "^func ListenAndServe\\("
		before  = "func ListenAndServe(addr string, handler Handler) error {"
		after   = before + " // edited"
	)
	original, err := os.ReadFile(filepath.Join(dir, file))
	treetest.Must(t, err)
	w := work{dir: dir, settle: func() error {
		got, _ := os.ReadFile(filepath.Join(dir, file))
		treetest.Put(t, dir, file, string(original))
		if string(got) != strings.Replace(string(original), before, after, 1) {
			return fmt.Errorf("%s was not edited as asked", file)
		}
		return nil
	}}
	found := []string{file, before}
	w.add(rig.Call{Tool: "grep", Args: rig.Args{"pattern": pattern}, Want: found}, codexShell("rg -n '"+pattern+"' .", found))
	w.add(rig.Call{Tool: "edit", Args: rig.Args{"file_path": file, "old_string": before, "new_string": after}},
		rig.Call{Tool: "apply_patch", Args: fmt.Sprintf("*** Begin Patch\n*** Update File: %s\n@@\n-%s\n+%s\n*** End Patch\n", file, before, after)})
	return w
}
