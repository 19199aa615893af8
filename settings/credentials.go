package settings

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/joho/godotenv"
	"gopkg.in/yaml.v3"
)

// signInPrefix starts the name of a key that DSH stored for a provider rather
// than for a variable.
const signInPrefix = "llm-pi-ai/"

// credentials are the files in which DSH looks for a key after the environment.
type credentials struct {
	stored    map[string]string // $DSH_HOME/.credentials.yaml
	launchEnv map[string]string // .env in the current folder
	homeEnv   map[string]string // $DSH_HOME/.env
	// unread says why a file was of no use. It matters only if a key is missing.
	unread []error
}

// Credential returns the secret that a variable names, or "". It looks in the
// environment, then in DSH's credentials file and DSH's .env.
func (s *Settings) Credential(name string) string {
	return cmp.Or(variable(name), s.credentials.stored[name], s.credentials.homeEnv[name])
}

// providerKey also looks in the current folder's .env, as DSH does. Nothing else
// does, so that a repository can supply a provider's key and no other value.
func (s *Settings) providerKey(name string) string {
	c := s.credentials
	return cmp.Or(variable(name), c.stored[name], c.launchEnv[name], c.homeEnv[name])
}

// Secrets returns every key that Orbit can see, whether or not a route uses it,
// and the variables that hold keys.
func (s *Settings) Secrets() (values, envNames []string) {
	c := s.credentials
	envNames = []string{"ORBIT_LLM_API_KEY", s.Web.Search.APIKeyEnv}
	for _, known := range WellKnown() {
		envNames = append(envNames, known.APIKeyEnv)
	}
	for _, p := range s.providers {
		envNames = append(envNames, p.APIKeyEnv)
	}
	for name, key := range c.stored {
		if values = append(values, key); isVariableName(name) {
			envNames = append(envNames, name)
		}
	}
	envNames = distinct(envNames)
	for _, name := range envNames {
		values = append(values, variable(name), c.launchEnv[name], c.homeEnv[name])
	}
	return distinct(values), envNames
}

// ProviderHeaders returns the headers of each provider, which may hold keys too.
func (s *Settings) ProviderHeaders() (headers []map[string]string) {
	for _, p := range s.providers {
		headers = append(headers, p.headers)
	}
	return headers
}

// distinct sorts, and drops repeats and blanks.
func distinct(list []string) []string {
	slices.Sort(list)
	return slices.DeleteFunc(slices.Compact(list), func(s string) bool { return s == "" })
}

func (s *Settings) loadCredentials() {
	c := &s.credentials
	c.launchEnv = c.read(".env", parseDotEnv)
	if s.dshHome == "" {
		return
	}
	file := filepath.Join(s.dshHome, ".credentials.yaml")
	c.stored = c.read(file, parseStored)
	c.homeEnv = c.read(filepath.Join(s.dshHome, ".env"), parseDotEnv)
	if len(c.stored) == 0 || runtime.GOOS == "windows" {
		return
	}
	if info, err := os.Stat(file); err == nil && info.Mode().Perm()&0o077 != 0 {
		s.Warnings = append(s.Warnings, "other users can read the keys in "+file+". Run `chmod 600` on it.")
	}
}

func (c *credentials) read(file string, parse func(file, content string) (map[string]string, error)) map[string]string {
	// A .env is often a Python environment's folder, and opening a pipe would hang.
	if info, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil
	}
	content, err := readText(file)
	if err != nil {
		c.unread = append(c.unread, unreadable(file, err))
		return nil
	}
	keys, err := parse(file, content)
	if err != nil {
		c.unread = append(c.unread, err)
	}
	return keys
}

// parseDotEnv reads each line alone. One odd line then hides no other, and
// values that refer to each other cannot multiply.
func parseDotEnv(file, content string) (keys map[string]string, err error) {
	keys = map[string]string{}
	for i, line := range strings.Split(content, "\n") {
		pairs, lineErr := godotenv.Unmarshal(line)
		if lineErr != nil && err == nil {
			// The parser's own message quotes the line, key and all.
			err = refuse(CodeInvalid, "%s, line %d is not NAME=value. Check its name and quotes.", file, i+1)
		}
		for name, key := range pairs {
			keys[name] = strings.TrimSpace(key)
		}
	}
	return keys, err
}

// parseStored reads both of DSH's layouts: flat `NAME: key` lines, and the same
// under `refs`, beside `version: 1` and the `records` of sign-ins.
func parseStored(file, content string) (map[string]string, error) {
	document, err := parse(file, content)
	if err != nil {
		return nil, err
	}
	keys := map[string]string{}
	readKeys := func(v value) {
		for name, key := range v.entries() {
			if key.node.Kind == yaml.ScalarNode {
				keys[name] = asText(key)
			}
		}
	}
	readRecords := func(v value) {
		for name, record := range v.entries() {
			record.someFields(fields{"key": func(v value) { keys[name] = asText(v) }})
		}
	}
	top, version := rootValue(file, document), ""
	top.someFields(fields{"version": func(v value) {
		if version = v.node.Value; version != "1" {
			v.fail("is not 1, the only version that Orbit can read.")
		}
	}})
	if version == "" {
		readKeys(top)
	} else {
		top.someFields(fields{"refs": readKeys, "records": readRecords})
	}
	return keys, top.source.err
}
