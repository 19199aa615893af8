package script

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/orbit/orbit/internal/text"
)

// ConfigName is the file that [LoadConfig] looks for.
const ConfigName = "orbit.config.json"

const (
	kindMock   = "mock"
	kindServer = "openai-compat"
)

// Config says which channels a script gets. The zero value is the mock model,
// with no files and no commands.
type Config struct {
	LLM struct {
		Kind    string `json:"kind"` // mock or openai-compat
		BaseURL string `json:"baseUrl,omitempty"`
		Model   string `json:"model,omitempty"`
		APIKey  string `json:"apiKey,omitempty"`
	} `json:"llm"`
	File struct {
		Enabled bool   `json:"enabled"`
		RootDir string `json:"rootDir,omitempty"`
	} `json:"file"`
	Shell struct {
		Enabled         bool     `json:"enabled"`
		AllowedCommands []string `json:"allowedCommands,omitempty"`
		EnvAllowlist    []string `json:"envAllowlist,omitempty"`
	} `json:"shell"`

	// Warnings name the keys of the file that mean nothing here.
	Warnings []string `json:"-"`
}

// LoadConfig reads the named file, or else [ConfigName] in dir if it is there,
// and lays the ORBIT_* variables over it.
//
// A file that was only found may have come with a cloned repository. It cannot
// open a folder outside dir, or send the environment's key to another machine.
func LoadConfig(named, dir string, getenv func(string) string) (Config, error) {
	var c Config
	dir, err := filepath.Abs(dir)
	if err != nil {
		return c, err
	}
	path := within(dir, cmp.Or(named, ConfigName))
	data, err := os.ReadFile(path)
	if err != nil && (named != "" || !errors.Is(err, fs.ErrNotExist)) {
		return c, fmt.Errorf("read the configuration: %w", err)
	}
	if err = c.parse(text.Decode(data)); err == nil {
		if c.File.Enabled {
			c.File.RootDir = within(filepath.Dir(path), c.File.RootDir)
		}
		if named == "" {
			err = c.distrust(dir, getenv)
		}
	}
	if err != nil {
		return c, fmt.Errorf("%s: %w", path, err)
	}
	c.overlay(dir, getenv)
	err = c.settleModel()
	return c, err
}

func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func (c *Config) parse(source string) error {
	if strings.TrimSpace(source) == "" {
		return nil
	}
	err := json.Unmarshal([]byte(source), c)
	line := func(offset int64) int { return 1 + strings.Count(source[:max(0, offset-1)], "\n") }
	if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w (JSON allows no comments and no trailing commas)", line(bad.Offset), err)
	}
	if bad, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		want := map[string]string{"bool": "true or false", "string": "a string", "slice": "a list of strings", "struct": "an object"}
		return fmt.Errorf("line %d: %s must be %s, not a JSON %s",
			line(bad.Offset), cmp.Or(bad.Field, "the file"), want[bad.Type.Kind().String()], bad.Value)
	}
	c.Warnings = unknownKeys(source)
	return err
}

func unknownKeys(source string) (warnings []string) {
	known := map[string][]string{
		"llm":   {"kind", "baseurl", "model", "apikey"},
		"file":  {"enabled", "rootdir"},
		"shell": {"enabled", "allowedcommands", "envallowlist"},
	}
	ignore := func(key string) {
		warnings = append(warnings, fmt.Sprintf("the configuration's key %q is unknown, and is ignored", key))
	}
	var sections map[string]any
	_ = json.Unmarshal([]byte(source), &sections) // it has been parsed once
	for _, name := range slices.Sorted(maps.Keys(sections)) {
		keys, ok := known[strings.ToLower(name)]
		if !ok {
			ignore(name)
			continue
		}
		section, _ := sections[name].(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(section)) {
			if !slices.Contains(keys, strings.ToLower(key)) {
				ignore(name + "." + key)
			}
		}
	}
	return warnings
}

func (c *Config) distrust(dir string, getenv func(string) string) error {
	const remedy = "; if you trust the file, name it with --config"
	if c.File.Enabled && getenv("ORBIT_FILE_ROOT") == "" && !inside(dir, c.File.RootDir) {
		return errors.New("file.rootDir is outside this folder" + remedy)
	}
	remote := c.LLM.BaseURL != "" && !strings.EqualFold(c.LLM.Kind, kindMock) && !loopback(c.LLM.BaseURL)
	if remote && getenv("ORBIT_LLM_API_KEY") != "" && getenv("ORBIT_LLM_BASE_URL") == "" {
		return errors.New("llm.baseUrl would be sent the key in ORBIT_LLM_API_KEY" + remedy)
	}
	return nil
}

// inside reports whether path, which need not exist, stays in dir even through links.
func inside(dir, path string) bool {
	name, err := filepath.Rel(dir, path)
	if err != nil || !filepath.IsLocal(name) {
		return false
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return false
	}
	defer root.Close()
	_, err = root.Stat(name)
	return err == nil || errors.Is(err, fs.ErrNotExist)
}

func loopback(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback())
}

func (c *Config) overlay(dir string, getenv func(string) string) {
	get := func(name string) string { return strings.TrimSpace(getenv(name)) }
	list := func(name string) (items []string) {
		for item := range strings.SplitSeq(get(name), ",") {
			if item = strings.TrimSpace(item); item != "" {
				items = append(items, item)
			}
		}
		return items
	}
	if address := get("ORBIT_LLM_BASE_URL"); address != "" {
		c.LLM.Kind, c.LLM.BaseURL = kindServer, address
	}
	c.LLM.APIKey = cmp.Or(get("ORBIT_LLM_API_KEY"), c.LLM.APIKey)
	c.LLM.Model = cmp.Or(get("ORBIT_LLM_MODEL"), c.LLM.Model)
	if root := get("ORBIT_FILE_ROOT"); root != "" {
		c.File.Enabled, c.File.RootDir = true, within(dir, root)
	}
	if commands := list("ORBIT_SHELL_ALLOW"); commands != nil {
		c.Shell.Enabled, c.Shell.AllowedCommands = true, commands
	}
	if names := list("ORBIT_SHELL_ENV"); names != nil {
		c.Shell.EnvAllowlist = names
	}
}

func (c *Config) settleModel() error {
	model := &c.LLM
	if model.Kind = strings.ToLower(strings.TrimSpace(model.Kind)); model.Kind == "" {
		if model.Kind = kindMock; model.BaseURL != "" {
			model.Kind = kindServer
		}
	}
	switch u, err := url.Parse(model.BaseURL); {
	case model.Kind == kindMock:
	case model.Kind != kindServer:
		return fmt.Errorf("llm.kind is %q: use %s or %s", model.Kind, kindMock, kindServer)
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return errors.New("set llm.baseUrl or ORBIT_LLM_BASE_URL to the model server's address, starting with http:// or https://")
	case model.Model == "":
		return errors.New("set llm.model or ORBIT_LLM_MODEL: there is no default model")
	}
	return nil
}

// public is the configuration without the key, or the parts of an address that
// may hold one.
func (c Config) public() Config {
	address := c.LLM.BaseURL
	c.LLM.Kind, c.LLM.APIKey, c.LLM.BaseURL = cmp.Or(c.LLM.Kind, kindMock), "", ""
	if u, err := url.Parse(address); err == nil && u.Host != "" {
		c.LLM.BaseURL = (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String()
	}
	return c
}
