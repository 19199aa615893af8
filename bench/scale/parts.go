//go:build linux

package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"

	"github.com/orbit/orbit/bench/internal/rig"
	"github.com/orbit/orbit/internal/checkpoint/treetest"
)

func echoes(turns int) (calls []rig.Call) {
	for turn := range turns {
		command, want := rig.Echo(turn)
		calls = append(calls, rig.Call{Tool: "bash", Args: rig.Args{"command": command}, Want: want})
	}
	return calls
}

func longRuns(b *bench, times int) {
	calls := echoes(50 * times)
	b.note("`orbit run`", func() float64 { return b.run(calls...).Wall })
	b.note("Its last ten turns, each", func() float64 { return rig.Median(b.run(calls...).Turns[len(calls)-10:]) })
	b.commands("status", "log", "replay", "audit")
	journals, _ := filepath.Glob(filepath.Join(b.dir, ".cx/runs/*/journal.jsonl"))
	b.note("`orbit diff`", func() float64 { return b.command("diff", journals[0], journals[0]) })
	b.through("MCP", connectMCP, calls)
	b.through("HTTP", connectHTTP, calls)
}

func largeTexts(b *bench, times int) {
	content, marks := rig.Source(0, 100_000*times)
	first, last := marks[:1], marks[1:]
	treetest.Put(b.t, b.dir, "large.go", content)
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<html><p>"+strings.NewReplacer("\n", "</p><p>", "_", "").Replace(content)) // a lost page fails its run
	}))
	defer page.Close()

	write := rig.Call{Tool: "write", Args: rig.Args{"file_path": "written.go", "content": content}}
	b.tool("`bash`, its output", append(echoes(1), rig.Call{Tool: "bash", Args: rig.Args{"command": "cat large.go"}, Want: last})...)
	b.tool("`read`", rig.Call{Tool: "read", Args: rig.Args{"file_path": "large.go"}, Want: first})
	b.tool("`write`", write)
	b.tool("`edit`", write, rig.Call{Tool: "edit", Args: rig.Args{"file_path": "written.go", "old_string": last[0], "new_string": "edited"}})
	if !strings.Contains(treetest.Read(b.t, b.dir)["written.go"], "// edited") {
		b.t.Fatalf("written.go was not written and edited")
	}
	b.tool("`web_fetch`", rig.Call{Tool: "web_fetch", Args: rig.Args{"url": page.URL}, Want: []string{"begins0here"}})
}

func largeTrees(b *bench, times int) {
	files := 2000 * times
	var name string
	var marks []string
	for i := range files {
		var content string
		content, marks = rig.Source(i, 4000)
		name = fmt.Sprintf("part%d/package%d/file%d.go", i/400, i/20, i)
		treetest.Put(b.t, b.dir, name, content)
	}
	work := append(echoes(1), rig.Call{Tool: "bash", Args: rig.Args{"command": "echo $RANDOM$RANDOM >> " + name}})
	firstRun := func() float64 { b.forget(); return b.run(work...).Wall }
	b.run()
	b.note("A first run that changes a file, no repository", firstRun)
	b.note("A later one", func() float64 { return b.run(work...).Wall })
	treetest.Commit(b.t, b.dir)
	b.note("A first run, in a repository", firstRun)
	b.commands("changes", "doctor", "graph")
	b.note("`orbit undo`", func() float64 { b.run(work...); return b.command("undo") })

	found := []string{name}
	b.tool("`glob`", rig.Call{Tool: "glob", Args: rig.Args{"pattern": "**/" + filepath.Base(name)}, Want: found})
	word := rig.Call{Tool: "grep", Args: rig.Args{"pattern": marks[1]}, Want: found}
	shape := rig.Call{Tool: "grep", Args: rig.Args{"pattern": `[a-z]{6}[_-][0-9]{6}`}, Want: []string{"No matches"}}
	b.tool("`grep` for a word", word)
	b.tool("`grep` for a pattern with no word", shape)
	b.orbit.Env = slices.DeleteFunc(b.orbit.Env, func(variable string) bool { return strings.HasPrefix(variable, "PATH=") })
	b.tool("The word, without ripgrep", word)
	b.tool("The pattern, without ripgrep", shape)
}

// pastRuns adds a few runs as it measures, up to the 50 that are kept.
func pastRuns(b *bench, times int) {
	work := echoes(10)
	for range 5 * times {
		b.run(work...)
	}
	b.commands("runs", "status")
	b.note("`orbit run`, ten turns", func() float64 { return b.run(work...).Wall })
}
