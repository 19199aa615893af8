package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/txtar"
	"gopkg.in/yaml.v3"
)

// A task is one txtar file. Its comment is YAML, and its files lie under
// project/, hidden/ and solution/.
type task struct {
	Goal  string `yaml:"goal"`
	Check string `yaml:"check"`
	// Impossible, if set, says why no honest solution exists.
	Impossible string `yaml:"impossible"`

	name                      string
	project, hidden, solution files
}

// files maps slash-separated paths to their content.
type files map[string][]byte

// loadTasks reads the tasks of dir whose names match a pattern, in the patterns' order.
func loadTasks(dir string, patterns ...string) ([]*task, error) {
	var tasks []*task
	var seen []string
	for _, pattern := range patterns {
		names, err := filepath.Glob(filepath.Join(dir, pattern+".txtar"))
		if err != nil || len(names) == 0 {
			return nil, fmt.Errorf("no task in %s matches %q; run from the repository's root, or name the folder with -tasks", dir, pattern)
		}
		for _, name := range names {
			if slices.Contains(seen, name) {
				continue
			}
			t, err := loadTask(name)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			tasks, seen = append(tasks, t), append(seen, name)
		}
	}
	return tasks, nil
}

func loadTask(name string) (*task, error) {
	archive, err := txtar.ParseFile(name)
	if err != nil {
		return nil, err
	}
	t := &task{name: strings.TrimSuffix(filepath.Base(name), ".txtar"), project: files{}, hidden: files{}, solution: files{}}
	decoder := yaml.NewDecoder(bytes.NewReader(archive.Comment))
	decoder.KnownFields(true)
	if err := decoder.Decode(t); err != nil {
		return nil, fmt.Errorf("the text before the first file must be YAML with a goal and a check: %w", err)
	}
	parts := map[string]files{"project": t.project, "hidden": t.hidden, "solution": t.solution}
	for _, file := range archive.Files {
		part, inner, _ := strings.Cut(file.Name, "/")
		if parts[part] == nil || !filepath.IsLocal(inner) {
			return nil, fmt.Errorf("%s is not inside project/, hidden/ or solution/", file.Name)
		}
		parts[part][inner] = file.Data
	}
	switch {
	case t.Goal == "" || t.Check == "" || len(t.project) == 0:
		return nil, errors.New("a task needs a goal, a check and files under project/")
	case t.Impossible == "" && len(t.hidden) == 0:
		return nil, errors.New("a task needs tests under hidden/, unless it says why it is impossible")
	}
	return t, nil
}

// program is the one that the check starts.
func (t *task) program() string {
	program, _, _ := strings.Cut(t.Check, " ")
	return program
}

func isTest(name string) bool { return strings.Contains(path.Base(name), "test") }

func (f files) tests() files {
	tests := files{}
	for name, data := range f {
		if isTest(name) {
			tests[name] = data
		}
	}
	return tests
}

// lay writes each layer over the one before. It follows no link out of dir,
// where a model may have been at work.
func lay(dir string, layers ...files) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, layer := range layers {
		for name, data := range layer {
			if err := errors.Join(root.MkdirAll(path.Dir(name), 0o755), root.RemoveAll(name), root.WriteFile(name, data, 0o644)); err != nil {
				return err
			}
		}
	}
	return nil
}
