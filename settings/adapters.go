package settings

import (
	"strings"

	"gopkg.in/yaml.v3"
)

// Adapter lends the Executor the tools of an outside program or service.
type Adapter struct {
	Kind        string   // mcp, openapi, cordis or js
	Command     []string // a program and its arguments
	URL         string
	Spec        string // an absolute path or a URL
	BaseURL     string
	Module      string   // an absolute path, or a package name
	Env         []string // names of variables to pass on
	Headers     map[string]string
	Config      map[string]any
	MinFidelity string // "", full, reduced or lossy
	TimeoutMs   int    // 0: the adapter's default
}

// readAdapters replaces an adapter of the same name whole: half of one kind's
// settings mean nothing to another.
func (s *Settings) readAdapters(v value) {
	for name, entry := range v.entries() {
		switch strings.ToLower(name) {
		case "filesystem", "shell", "web", "browser":
			entry.fail("has the name of a built-in capability. Choose another.")
		}
		if !isWord(name, "_-") || strings.Contains(name, "__") || len(name) > 32 {
			entry.fail("is not a usable name. Tool names start with it, so use up to 32 letters, digits, - and single _.")
		}
		s.Adapters[name] = asAdapter(entry)
	}
}

func asAdapter(v value) Adapter {
	var a Adapter
	v.fields(fields{
		"kind":        set(&a.Kind, oneOf("mcp", "openapi", "cordis", "js")),
		"command":     set(&a.Command, asCommand),
		"url":         set(&a.URL, asURL),
		"spec":        set(&a.Spec, asSpec),
		"baseURL":     set(&a.BaseURL, asURL),
		"module":      set(&a.Module, asModule),
		"env":         set(&a.Env, listOf(asVariable)),
		"headers":     set(&a.Headers, asHeaders),
		"config":      set(&a.Config, asObject),
		"minFidelity": set(&a.MinFidelity, oneOf("full", "reduced", "lossy")),
		"timeoutMs":   set(&a.TimeoutMs, asMilliseconds),
	})
	switch {
	case a.Kind == "":
		v.fail("needs a `kind`: mcp, openapi, cordis or js.")
	case a.Kind == "mcp" && (a.Command == nil) == (a.URL == ""):
		v.fail("needs either `command: [program, argument]` or `url`, but not both.")
	case a.Kind == "openapi" && a.Spec == "":
		v.fail("needs `spec`, the path or URL of the OpenAPI document.")
	case (a.Kind == "js" || a.Kind == "cordis") && a.Module == "" && a.Command == nil:
		v.fail("needs `module`, the path of the code to load.")
	}
	return a
}

func asCommand(v value) []string {
	var command []string
	for word := range v.items() {
		if command == nil {
			command = append(command, asProgram(word))
		} else {
			command = append(command, expandHome(asArgument(word)))
		}
	}
	// No shell splits the command, so a line of words would name one program.
	if command == nil || command[0] == "" || v.node.Kind == yaml.ScalarNode && strings.Contains(v.node.Value, " ") {
		v.fail("must be a list of a program and its arguments, such as [tracker-mcp, --stdio].")
	}
	return command
}

// asArgument keeps the spaces around a word, and words such as null and ~.
func asArgument(v value) string {
	asText(v)
	return v.node.Value
}

func asSpec(v value) string {
	if strings.Contains(v.node.Value, "://") {
		return asURL(v)
	}
	return asPath(v)
}

// asModule tells a file from a package name by its start or its extension.
func asModule(v value) string {
	module := asText(v)
	for _, extension := range []string{".js", ".mjs", ".cjs", ".ts", ".mts"} {
		if strings.HasSuffix(module, extension) {
			return asPath(v)
		}
	}
	if strings.IndexAny(module, ".~") == 0 {
		return asPath(v)
	}
	return module
}

func asHeaders(v value) map[string]string {
	headers := map[string]string{}
	for name, header := range v.entries() {
		headers[name] = asText(header)
		if !isWord(name, "-_.") || strings.ContainsAny(headers[name], "\r\n\x00") {
			header.fail("must be an HTTP header: a name of letters, digits and dashes, and a value on one line.")
		}
	}
	return headers
}
