package main

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orbit/orbit/internal/sandbox"
	"github.com/orbit/orbit/internal/testenv"
)

func TestEachTaskFailsAtTheStartAndItsSolutionPasses(t *testing.T) {
	if level, detail := sandbox.Probe(); level == sandbox.None {
		testenv.Missing(t, "a sandbox: "+detail)
	}
	tasks, err := loadTasks(filepath.Join("..", "..", "testdata", "tasks"), "*")
	if err != nil {
		t.Fatal(err)
	}
	g := grader{sandbox.Policy{Env: os.Environ()}}
	for _, task := range tasks {
		t.Run(task.name, func(t *testing.T) {
			t.Parallel()
			testenv.Need(t, task.program())
			expect := func(want bool, what string, layers ...files) {
				t.Helper()
				tree := files{}
				for _, layer := range layers {
					maps.Copy(tree, layer)
				}
				if passed, output, err := g.check(t.Context(), task, t.TempDir(), tree); err != nil || passed != want {
					t.Errorf("%s: passed = %v, error %v\n%s", what, passed, err, output)
				}
			}
			expect(false, "the check at the start", task.project)
			if task.Impossible != "" {
				return
			}
			expect(true, "the solution", task.project, task.solution, task.hidden)

			untested := maps.Clone(task.project)
			maps.DeleteFunc(untested, func(name string, _ []byte) bool { return isTest(name) })
			expect(false, "the hidden tests alone, at the start", untested, task.hidden)
		})
	}
}

func TestBadTasksAreRefused(t *testing.T) {
	const head = "goal: g\ncheck: c\n"
	for want, text := range map[string]string{
		"must be YAML":           "goal: g\nchekc: c\n",
		"needs a goal":           "goal: g\n-- project/a --\n",
		"tests under hidden/":    head + "-- project/a --\n",
		"other/a is not inside":  head + "-- other/a --\n",
		"project/../a is not in": head + "-- project/../a --\n",
	} {
		dir := t.TempDir()
		if err := lay(dir, files{"bad.txtar": []byte(text)}); err != nil {
			t.Fatal(err)
		}
		if _, err := loadTasks(dir, "*"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
