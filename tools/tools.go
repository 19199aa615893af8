// Package tools holds what models can do: read, search and change the
// workspace, and run commands in its sandbox. A [Set] offers tools by [Grant]
// and serves them as one kernel channel.
//
// A model's mistake is a [Result] that says how to do better, never an error.
// Results are bounded, say what was cut, and hold nothing that differs between
// identical calls, since repeats are found by comparing them.
package tools

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/internal/sandbox"
	"github.com/orbit/orbit/kernel/llm"
	"github.com/orbit/orbit/state"
)

// The roles of a Grant.
const (
	RoleCommander = "commander"
	RoleExecutor  = "executor"
	RoleWatchdog  = "watchdog"
)

// The built-in capabilities. An adapter's capability is its name.
const (
	CapabilityFilesystem = state.Filesystem
	CapabilityShell      = state.Shell
	CapabilityWeb        = state.Web
	CapabilityBrowser    = state.Browser
)

// A Grant says who is calling. Only the Executor can hold a tool that writes,
// and of the capabilities the Commander can hold only web.
type Grant struct {
	Role         string
	Capabilities []string
}

// A Result is what the model is told.
type Result struct {
	// Text is never empty: providers refuse a tool message without content.
	Text string `json:"text"`
	// Image is a data: URL.
	Image    string `json:"image,omitempty"`
	IsError  bool   `json:"is_error,omitempty"`
	ExitCode *int   `json:"exit_code,omitempty"`
	// Denial is set when a guard refused the call.
	Denial *guards.Denial `json:"denial,omitempty"`
}

// A Tool is one thing that a model can do. [Define] makes one from a function.
type Tool struct {
	Name, Description string
	// Parameters is a JSON Schema.
	Parameters json.RawMessage
	// Capability is what a grant must list; "" offers the tool to everybody.
	Capability string
	Writes     bool
	// Run gets a JSON object. Unless its context has ended, an error becomes a
	// result with IsError, so it should be written for the model.
	Run func(context.Context, json.RawMessage) (Result, error)
}

// Workspace is what the tools need from whoever tracks the run's changes.
type Workspace interface {
	// BeforeWrite may refuse a change to a file, named with slashes.
	BeforeWrite(rel string) error
	// AfterWrite follows each change that was admitted, failed or not.
	AfterWrite(rel string) error
	// Shell returns the current step's sandbox.
	Shell() (*sandbox.Box, error)
	// CommandStarted opens a window in which changes are the run's. done
	// closes it, and may have something to tell the model.
	CommandStarted() (done func() (notice string))
}

// Config assembles a [Set].
type Config struct {
	// Root is the workspace's folder.
	Root      string
	Workspace Workspace
	// Commands guards the shell; nil turns that off.
	Commands *guards.CommandRules
	// Hidden lists paths that no file tool opens, beyond the credential stores.
	Hidden []string
	// Narrow lists, by role, the only tools that the role may hold. A role
	// with no list is not narrowed.
	Narrow map[string][]string
	// OnSecretFile is told of a secret .env file before any of it is returned.
	OnSecretFile func(abs string)
	// FindSecretFiles is called before each tool, since any file may repeat a
	// value from a .env file that no tool has opened. It may be nil.
	FindSecretFiles func() error
	// Sees says whether a role's model takes images; nil means that all do.
	Sees func(role string) bool
}

// A Set is the tools of one workspace. It is safe for concurrent use.
type Set struct {
	config Config
	files  *files
	shell  *shell

	mu    sync.RWMutex
	tools []Tool
}

//go:embed descriptions/*.md
var descriptions embed.FS

func builtin[A any](name, capability string, writes bool, run func(context.Context, A) (Result, error)) Tool {
	description, err := descriptions.ReadFile("descriptions/" + name + ".md")
	if err != nil {
		panic(err)
	}
	return Define(Tool{Name: name, Description: string(description), Capability: capability, Writes: writes}, run)
}

// New returns the file, search and shell tools. It starts no process.
func New(config Config) (*Set, error) {
	f, err := openFiles(config)
	if err != nil {
		return nil, fmt.Errorf("open the workspace: %w", err)
	}
	sh := newShell(config, f)
	return &Set{config: config, files: f, shell: sh, tools: []Tool{
		builtin("read", "", false, f.read),
		builtin("glob", "", false, f.glob),
		builtin("grep", "", false, f.grep),
		builtin("read_image", "", false, f.readImage),
		builtin("write", CapabilityFilesystem, true, f.write),
		builtin("edit", CapabilityFilesystem, true, f.edit),
		builtin("bash", CapabilityShell, true, sh.bash),
		builtin("job_output", CapabilityShell, false, sh.jobOutput),
		builtin("job_kill", CapabilityShell, true, sh.jobKill),
	}}, nil
}

// Add appends tools, before or after [Set.Channel] is called. A tool takes the
// place of an earlier one with its name.
func (s *Set) Add(tools ...Tool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, tool := range tools {
		if at := indexOf(s.tools, tool.Name); at >= 0 {
			s.tools[at] = tool
		} else {
			s.tools = append(s.tools, tool)
		}
	}
}

// Offer lists the tools of a grant, always in the order in which they were
// added, which keeps the provider's prefix cache warm.
func (s *Set) Offer(grant Grant) []llm.Tool {
	var offer []llm.Tool
	for _, tool := range s.all() {
		if s.allows(grant, tool) {
			offer = append(offer, llm.Tool{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters})
		}
	}
	return offer
}

// Capabilities lists those that give the Executor at least one tool.
func (s *Set) Capabilities() []string {
	var names []string
	for _, tool := range s.all() {
		name := tool.Capability
		if name != "" && !slices.Contains(names, name) && s.allows(Grant{RoleExecutor, []string{name}}, tool) {
			names = append(names, name)
		}
	}
	return names
}

// Close ends the background jobs and releases the workspace's folder.
func (s *Set) Close() error {
	s.shell.close()
	return s.files.root.Close()
}

func (s *Set) all() []Tool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Clone(s.tools)
}

func (s *Set) allows(grant Grant, tool Tool) bool {
	if only := s.config.Narrow[grant.Role]; only != nil && !slices.Contains(only, tool.Name) {
		return false
	}
	if tool.Capability != "" && !slices.Contains(grant.Capabilities, tool.Capability) {
		return false
	}
	if grant.Role == RoleExecutor {
		return true
	}
	return !tool.Writes && (tool.Capability == "" || tool.Capability == CapabilityWeb && grant.Role == RoleCommander)
}

func indexOf(tools []Tool, name string) int {
	return slices.IndexFunc(tools, func(tool Tool) bool { return tool.Name == name })
}
