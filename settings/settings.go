// Package settings reads Orbit's configuration and turns it into model routes
// and endpoints.
//
// Later sources win: DSH's settings.yaml, Orbit's own file, the environment,
// and the flags in a [Choice]. No settings file is looked for in a workspace,
// so a repository cannot name an endpoint, a hook or an adapter.
package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// The codes of an [Error].
const (
	CodeInvalid           = "ORBIT_SETTINGS_INVALID"
	CodeRouteRequired     = "ORBIT_ROLE_MODEL_CONFIGURATION_REQUIRED"
	CodeRouteUnavailable  = "ORBIT_ROLE_MODEL_UNAVAILABLE"
	CodeMoARouteRequired  = "ORBIT_MOA_MODEL_CONFIGURATION_REQUIRED"
	CodeMoACandidateCount = "ORBIT_MOA_CANDIDATE_COUNT_INVALID"
	CodeMoAStepBudget     = "ORBIT_MOA_STEP_BUDGET_INVALID"
)

// Error is a refusal whose message names the cause and the remedy.
type Error struct{ Code, Message string }

func (e *Error) Error() string { return e.Code + ": " + e.Message }

func refuse(code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// Settings is the merged configuration, with defaults filled in. It does not
// change after [Load], so it is safe for concurrent use.
type Settings struct {
	ExecutorTimeout, CheckTimeout time.Duration
	// CommanderTimeouts are the first review, the second review and the hard limit.
	CommanderTimeouts [3]time.Duration
	TestGlobs         []string
	Sandbox           Sandbox
	KeepRuns          int
	// Prices is keyed by "provider/model", "model", "provider/*" or "*", in lower case.
	Prices     map[string]Price
	Web        Web
	Browser    Browser
	Governance string // sandbox, standard or strict
	Adapters   map[string]Adapter
	Hooks      Hooks

	// The tools that each role keeps. Nil means that the set is not narrowed.
	ExecutorTools, CommanderTools, WatchdogTools, BrowserTools []string

	RegisterTool, RegisterGuards, SlashCommand bool
	ProjectDir                                 string

	// Files are the settings files that were read, the weakest first.
	Files []string
	// Warnings are faults that stop nothing, such as a credentials file that
	// other users can read.
	Warnings []string

	ownFile, dshHome string
	routes           Routes // from the files and the environment
	defaultRoute     Route  // DSH's agent-default-model
	moa              moaSettings
	providers        map[string]*provider
	credentials      credentials
}

// Sandbox widens what the shell of every step may reach.
type Sandbox struct {
	Writable []string // absolute folders
	Env      []string // names of variables to pass on
	Network  bool
}

// Price is in US dollars for a million tokens.
type Price struct {
	Input, Output float64
	CacheHit      *float64 // nil: as Input
}

// Web configures the web tools.
type Web struct {
	AllowHosts []string // private or loopback hosts that may be fetched
	Search     Search
}

// Search names the service behind web_search. An empty Kind means none.
type Search struct {
	Kind      string // searxng or brave
	URL       string
	APIKeyEnv string
}

// Browser configures the browser tool.
type Browser struct {
	Path string // absolute, or a name to look up on PATH
}

// Hooks are shell commands that get a run's result on standard input.
type Hooks struct{ OnPause, OnFinish string }

// Load reads every source. file is the value of --settings, or "". A file that
// the user named must exist; the default ones need not.
func Load(file string) (*Settings, error) {
	ownFile, named, err := locateOwnFile(file)
	if err != nil {
		return nil, err
	}
	s, err := loadDSH(ownFile)
	if err != nil {
		return nil, err
	}
	if err := s.mergeFile(ownFile, named); err != nil {
		return nil, err
	}
	if err := s.mergeEnvironment(); err != nil {
		return nil, err
	}
	s.loadCredentials()
	return s, nil
}

// loadDSH returns what lies beneath Orbit's own file.
func loadDSH(ownFile string) (*Settings, error) {
	home, err := dshHome()
	if err != nil {
		return nil, err
	}
	s := Defaults()
	s.ownFile, s.dshHome = ownFile, home
	if file := filepath.Join(home, settingsName); home != "" && file != ownFile {
		err = s.mergeFile(file, false)
	}
	return s, err
}

// Defaults returns the settings of a user who has none.
func Defaults() *Settings {
	return &Settings{
		ExecutorTimeout:   8 * time.Minute,
		CommanderTimeouts: [3]time.Duration{6 * time.Minute, 10 * time.Minute, 14 * time.Minute},
		CheckTimeout:      30 * time.Minute,
		TestGlobs: []string{
			"**/*_test.*", "**/test_*.py", "**/*.test.*", "**/*.spec.*", "**/*_spec.rb",
			"**/*Test.{java,kt,cs,php,swift}", "**/*Tests.{java,kt,cs,php,swift}",
			"**/test/**", "**/tests/**", "**/__tests__/**", "**/testdata/**",
		},
		KeepRuns:       50,
		Prices:         map[string]Price{},
		Governance:     "standard",
		Adapters:       map[string]Adapter{},
		RegisterTool:   true,
		RegisterGuards: true,
		SlashCommand:   true,
		moa:            moaSettings{count: 3, MoA: MoA{MaxSteps: 2}},
		providers:      builtInProviders(),
	}
}

func (s *Settings) mergeFile(file string, required bool) error {
	content, err := readText(file)
	if errors.Is(err, fs.ErrNotExist) {
		if required {
			return refuse(CodeInvalid, "the settings file %s does not exist. Correct --settings or ORBIT_SETTINGS, or create the file with `orbit init`.", file)
		}
		return nil
	}
	if err != nil {
		return unreadable(file, err)
	}
	s.Files = append(s.Files, file)
	return s.merge(file, content)
}

// merge lays one file over what was read before it.
func (s *Settings) merge(file, content string) error {
	root, err := parse(file, content)
	if err != nil {
		return err
	}
	top := rootValue(file, root)
	// One pass for each namespace, so that orbit wins wherever it stands.
	top.someFields(fields{"llm-deepseek": s.readDeepSeek, "agent-default-model": s.readDefaultModel, "dsh-moa": s.readMoAPrices})
	top.someFields(fields{"llm-pi-ai": s.readPiProviders})
	top.someFields(fields{"orbit": s.readOrbit})
	if file == s.ownFile {
		s.checkStrayKeys(top)
	}
	return top.source.err
}

// checkStrayKeys catches what would pass for another program's namespace only
// because it lost its indentation or misspells orbit. A key that another
// program could have chosen too earns just a warning.
func (s *Settings) checkStrayKeys(top value) {
	known := s.orbitFields(&Routes{}, &Routes{})
	misplaced := func(v value) { v.fail("has no effect here. Indent it by two spaces, under a line `orbit:`.") }
	for key, v := range top.entries() {
		switch {
		case strings.HasPrefix(key, noBreakSpace):
			v.fail("is indented with no-break spaces, as a copy from a web page is. Type ordinary spaces instead.")
		case slices.Contains([]string{"providers", "commander", "executor", "watchdog"}, key):
			misplaced(v)
		case known[key] != nil:
			s.warn(v.try(misplaced))
		case len(key) < 8 && !strings.EqualFold(key, "orbit") && editDistance(key, "orbit") <= 2:
			s.warn(v.try(func(v value) { v.fail(`has no effect. Did you mean "orbit"?`) }))
		}
	}
}
