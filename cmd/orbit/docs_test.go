//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/orbit/orbit/settings"
)

const projectRoot = "../.."

// manual returns the text of every page, by its path in the project.
func manual(t *testing.T) map[string]string {
	t.Helper()
	pages := map[string]string{}
	for _, pattern := range []string{"*.md", "docs/*.md"} {
		files, _ := filepath.Glob(filepath.Join(projectRoot, pattern))
		for _, file := range files {
			page, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			pages[strings.TrimPrefix(file, projectRoot+"/")] = string(page)
		}
	}
	if pages["README.md"] == "" || pages["docs/commands.md"] == "" {
		t.Fatal("the manual was not found")
	}
	return pages
}

func examples(page, language string) (found []string) {
	for _, block := range strings.Split(page, "```"+language+"\n")[1:] {
		example, _, _ := strings.Cut(block, "```")
		found = append(found, example)
	}
	return found
}

// orbitCalls returns the arguments of each call of orbit in a page's shell examples.
func orbitCalls(t *testing.T, page string) (calls [][]string) {
	t.Helper()
	for _, example := range examples(page, "sh") {
		file, err := syntax.NewParser().Parse(strings.NewReader(example), "")
		if err != nil {
			t.Fatalf("%v in:\n%s", err, example)
		}
		for node := range syntax.Preorder(file) {
			if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "orbit" {
				args, err := expand.Fields(nil, call.Args[1:]...)
				if err != nil {
					t.Fatalf("%v in:\n%s", err, example)
				}
				calls = append(calls, args)
			}
		}
	}
	return calls
}

func TestTheReadmesFirstRunWorks(t *testing.T) {
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	dir, pages := t.TempDir(), manual(t)
	for _, name := range []string{"README.md", "README.zh-CN.md"} {
		scenario := "model\nenv DEEPSEEK_API_KEY=scripted\nexec sh $WORK/redirect-deepseek\nenv ORBIT_LLM_BASE_URL= ORBIT_LLM_MODEL=\n"
		scenario += fmt.Sprintf("env 'GOCACHE=%s'\n", bytes.TrimSpace(cache)) // a cold one costs a build of package testing
		for _, args := range orbitCalls(t, pages[name]) {
			scenario += "exits 0 orbit '" + strings.Join(args, "' '") + "'\n"
		}
		scenario += `asked final_review
! exists answer.txt
-- redirect-deepseek --
mkdir -p ~/.config/orbit
echo "orbit: {providers: {deepseek: {baseURL: '$ORBIT_LLM_BASE_URL'}}}" > ~/.config/orbit/settings.yaml
-- project/go.mod --
module answer
-- project/answer_test.go --
package answer

import (
	"os"
	"testing"
)

func TestAnswer(t *testing.T) {
	if _, err := os.Stat("answer.txt"); err != nil {
		t.Fatal(err)
	}
}
`
		if err := os.WriteFile(filepath.Join(dir, name+".txtar"), []byte(scenario), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	runScenarios(t, dir)
}

func TestTheManualsCommandLinesParse(t *testing.T) {
	for name, page := range manual(t) {
		for _, args := range orbitCalls(t, page) {
			command, rest, err := rootCommand(new(app)).Find(args)
			if err == nil {
				err = command.ParseFlags(rest)
			}
			if err == nil {
				err = command.ValidateArgs(command.Flags().Args())
			}
			if err != nil {
				t.Errorf("%s: orbit %q: %v", name, args, err)
			}
		}
	}
}

func TestTheManualListsEveryCommandAndFlag(t *testing.T) {
	page := manual(t)["docs/commands.md"]
	for _, command := range commands(new(app)) {
		if !strings.Contains(page, "`orbit "+command.Name()) {
			t.Errorf("it lacks orbit %s", command.Name())
		}
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden && !strings.Contains(page, "--"+flag.Name) {
				t.Errorf("it lacks orbit %s --%s", command.Name(), flag.Name)
			}
		})
	}
}

func TestTheManualsSettingsAndJSONLoad(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("DSH_HOME", t.TempDir())
	file := filepath.Join(t.TempDir(), "settings.yaml")
	for name, page := range manual(t) {
		for _, example := range examples(page, "yaml") {
			if err := os.WriteFile(file, []byte(example), 0o600); err != nil {
				t.Fatal(err)
			}
			if loaded, err := settings.Load(file); err != nil {
				t.Errorf("%s: %v", name, err)
			} else if len(loaded.Warnings) > 0 {
				t.Errorf("%s: %q", name, loaded.Warnings)
			}
		}
		for _, example := range examples(page, "json") {
			if !json.Valid([]byte(example)) {
				t.Errorf("%s: this is not JSON:\n%s", name, example)
			}
		}
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	link, pages := regexp.MustCompile(`\]\(([^):# ]*)(?:#([^)]*))?\)`), manual(t)
	for name, page := range pages {
		for _, match := range link.FindAllStringSubmatch(page, -1) {
			target, anchor := filepath.Join(filepath.Dir(name), match[1]), match[2]
			if match[1] == "" {
				target = name
			}
			if _, err := os.Stat(filepath.Join(projectRoot, target)); err != nil {
				t.Errorf("%s: %v", name, err)
			} else if anchor != "" && !hasHeading(pages[target], anchor) {
				t.Errorf("%s: %s has no heading %s", name, target, anchor)
			}
		}
	}
}

func hasHeading(page, anchor string) bool {
	heading, punctuation := regexp.MustCompile(`(?m)^#+ (.*)$`), regexp.MustCompile(`[^\pL\pN _-]`)
	return slices.ContainsFunc(heading.FindAllStringSubmatch(page, -1), func(match []string) bool {
		return strings.ReplaceAll(strings.ToLower(punctuation.ReplaceAllString(match[1], "")), " ", "-") == anchor
	})
}
