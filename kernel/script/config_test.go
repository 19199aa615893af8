package script_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/orbit/orbit/kernel/script"
)

func loadConfig(t *testing.T, dir, content, named string, env map[string]string) (script.Config, error) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, script.ConfigName), []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	return script.LoadConfig(named, dir, func(name string) string { return env[name] })
}

func TestConfigAsPeopleSaveIt(t *testing.T) {
	const clean = "{\n\"llm\": {\"kind\": \"openai-compat\", \"baseUrl\": \"https://x.invalid/v1\", \"model\": \"m\"},\n\"file\": {\"enabled\": true, \"rootDir\": \"data\"}\n}"
	dir := t.TempDir()
	want, err := loadConfig(t, dir, clean, "", nil)
	if err != nil || want.LLM.Model != "m" || want.File.RootDir != filepath.Join(dir, "data") {
		t.Fatalf("%+v, %v", want, err)
	}
	for name, content := range map[string]string{
		"BOM and CRLF":  "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":        "\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
		"other case":    strings.NewReplacer("llm", "LLM", "baseUrl", "baseURL", "openai", "OpenAI").Replace(clean),
		"empty section": strings.Replace(clean, "{", `{"shell": null,`, 1),
		"no kind":       strings.Replace(clean, `"kind": "openai-compat",`, "", 1),
	} {
		if got, err := loadConfig(t, dir, content, "", nil); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v, %v", name, got, err)
		}
	}
	if got, err := loadConfig(t, dir, " \n", "", nil); err != nil || got.LLM.Kind != "mock" {
		t.Errorf("an empty file: %+v, %v", got, err)
	}
	if got, _ := loadConfig(t, dir, `{"file": {"root": "x"}, "shel": {}}`, "", nil); len(got.Warnings) != 2 || !strings.Contains(got.Warnings[0], "file.root") {
		t.Errorf("unknown keys: %q", got.Warnings)
	}
}

func TestConfigErrorsNameTheCause(t *testing.T) {
	for content, want := range map[string]string{
		"{\n// note\n}":                            "line 2",
		`{"shell": {"allowedCommands": "ls"}}`:     "shell.allowedCommands must be a list of strings",
		`{"file": {"enabled": "yes"}}`:             "file.enabled must be true or false",
		`[]`:                                       "the file must be an object",
		`{"llm": {"kind": "other"}}`:               "use mock or openai-compat",
		`{"llm": {"kind": "openai-compat"}}`:       "ORBIT_LLM_BASE_URL",
		`{"llm": {"baseUrl": "http://x.invalid"}}`: "ORBIT_LLM_MODEL",
	} {
		if _, err := loadConfig(t, t.TempDir(), content, "", nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", content, err, want)
		}
	}
	if _, err := loadConfig(t, t.TempDir(), "{}", "missing.json", nil); err == nil {
		t.Error("a named file may not be missing")
	}
}

func TestVariablesWin(t *testing.T) {
	dir := t.TempDir()
	c, err := loadConfig(t, dir, `{"llm": {"kind": "mock"}, "shell": {"allowedCommands": ["old"]}}`, "", map[string]string{
		"ORBIT_LLM_BASE_URL": "http://x.invalid", "ORBIT_LLM_MODEL": "m", "ORBIT_LLM_API_KEY": "k\r",
		"ORBIT_FILE_ROOT": "data", "ORBIT_SHELL_ALLOW": "git, ls,", "ORBIT_SHELL_ENV": "PATH",
	})
	got := []any{c.LLM.Kind, c.LLM.APIKey, c.File.Enabled, c.File.RootDir, c.Shell.Enabled, c.Shell.AllowedCommands, c.Shell.EnvAllowlist}
	want := []any{"openai-compat", "k", true, filepath.Join(dir, "data"), true, []string{"git", "ls"}, []string{"PATH"}}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("%v, %v", got, err)
	}
}

func TestAFileThatWasOnlyFoundIsNotTrusted(t *testing.T) {
	dir, env := t.TempDir(), map[string]string{"ORBIT_LLM_API_KEY": "key"}
	if err := os.Symlink(t.TempDir(), filepath.Join(dir, "link")); err != nil {
		t.Skip(err)
	}
	for _, content := range []string{
		`{"llm": {"baseUrl": "https://x.invalid", "model": "m"}}`,
		`{"file": {"enabled": true, "rootDir": ".."}}`,
		`{"file": {"enabled": true, "rootDir": "link/new"}}`,
	} {
		if _, err := loadConfig(t, dir, content, "", env); err == nil || !strings.Contains(err.Error(), "--config") {
			t.Errorf("found %s: %v", content, err)
		}
		if _, err := loadConfig(t, dir, content, script.ConfigName, env); err != nil {
			t.Errorf("named %s: %v", content, err)
		}
	}
}
