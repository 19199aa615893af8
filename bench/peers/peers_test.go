//go:build linux

package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/orbit/orbit/bench/internal/rig"
	"github.com/orbit/orbit/internal/checkpoint/treetest"
	"github.com/orbit/orbit/internal/sandbox"
	"github.com/orbit/orbit/internal/testenv"
)

// TestOrbitsSide keeps the harness in step with Orbit. It judges no speed.
func TestOrbitsSide(t *testing.T) {
	if level, detail := sandbox.Probe(); level == sandbox.None {
		testenv.Missing(t, "a sandbox: "+detail)
	}
	scratch := treetest.Dir(t)
	t.Cleanup(func() { _ = sandbox.RemoveScratch(scratch) })
	rig.Build(t, scratch)
	c := newContest(t, scratch, 1)
	orbit := c.agents[orbitSide]
	t.Cleanup(orbit.Model.Close)
	idle, shell, read := smallWorks(t, filepath.Join(scratch, "small"), 2)
	treetest.Put(t, idle.dir, "net/http/server.go", "func ListenAndServe(addr string, handler Handler) error {\n}\n")

	for name, w := range map[string]work{"idle": idle, "shell": shell, "read": read, "edit": searchAndEdit(t, idle.dir)} {
		sample := c.time(w)[orbitSide][0]
		if len(sample.Turns) != len(w.calls[orbitSide]) || sample.Wall <= 0 || sample.CPU <= 0 || sample.FirstRequest == 0 || sample.FirstWorkRequest == 0 {
			t.Errorf("%s: %+v", name, sample)
		}
	}
	if memory := c.weigh(shell)[orbitSide][0]; memory.Main <= 0 || memory.WithHelpers <= memory.Main {
		t.Errorf("the sandbox helper was not weighed: %+v", memory)
	}

	failing := []rig.Call{{Tool: "read", Args: rig.Args{"file_path": "missing.go"}, Want: []string{"begins_0_here"}}}
	if _, err := orbit.Run(idle.dir, failing); err == nil || !strings.Contains(err.Error(), `lacks "begins_0_here"`) {
		t.Errorf("a run whose result never came was counted: %v", err)
	}
}
