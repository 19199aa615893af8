package state

import (
	"slices"
	"strconv"
	"strings"
)

// The built-in capabilities of a step. Each adapter adds one under its name.
const (
	Filesystem = "filesystem"
	Shell      = "shell"
	Web        = "web"
	Browser    = "browser"
)

// BuiltInCapabilities lists them.
func BuiltInCapabilities() []string { return []string{Filesystem, Shell, Web, Browser} }

// A Plan is the Commander's steps, with corrections and additions in place.
type Plan struct {
	Summary         string   `json:"summary"`
	Steps           []Step   `json:"steps"`
	Checks          []string `json:"checks,omitempty"`
	UncheckedReason string   `json:"unchecked_reason,omitempty"`
}

// StepStatus is how far a step has come.
type StepStatus string

// The statuses of a step.
const (
	Pending         StepStatus = "pending"
	Running         StepStatus = "running"
	Passed          StepStatus = "passed"
	NeedsCorrection StepStatus = "needs_correction"
)

// MoA is the execution mode of a step that a Mixture of Agents carries out.
const MoA = "MOA"

// A Step is one execution. P1 is a base step; P1-2 and P1-3 correct it.
type Step struct {
	ID            string     `json:"id"`
	Goal          string     `json:"goal"`
	Capabilities  []string   `json:"capabilities,omitempty"`
	ExecutionMode string     `json:"execution_mode,omitempty"`
	Checks        []string   `json:"checks,omitempty"`
	EditsTests    bool       `json:"edits_tests,omitempty"`
	Files         []string   `json:"files,omitempty"`
	Why           string     `json:"why,omitempty"` // what made a correction or an addition necessary
	Status        StepStatus `json:"status"`
}

// Base is the id of the step that this one corrects, or its own.
func (s Step) Base() string {
	base, _, _ := strings.Cut(s.ID, "-")
	return base
}

// Depth counts the corrections that led to this step.
func (s Step) Depth() int {
	_, suffix, _ := strings.Cut(s.ID, "-")
	try, _ := strconv.Atoi(suffix)
	return max(0, try-1)
}

// Mixed reports whether a Mixture of Agents carries out the step.
func (s Step) Mixed() bool { return s.ExecutionMode == MoA }

// Online reports whether the step shares the host's network.
func (s Step) Online() bool {
	return slices.Contains(s.Capabilities, Web) || slices.Contains(s.Capabilities, Browser)
}

// Changes reports whether the step can change files.
func (s Step) Changes() bool {
	return s.Mixed() || slices.ContainsFunc(s.Capabilities, func(name string) bool { return name != Web })
}

// First returns the first step with that status, or nil.
func (p *Plan) First(status StepStatus) *Step {
	if i := slices.IndexFunc(p.Steps, func(step Step) bool { return step.Status == status }); i >= 0 {
		return &p.Steps[i]
	}
	return nil
}

// Index returns the position of the step with that id, or -1.
func (p *Plan) Index(id string) int {
	return slices.IndexFunc(p.Steps, func(step Step) bool { return step.ID == id })
}

// Current returns the step being executed or reviewed, or nil.
func (s *State) Current() *Step { return s.Plan.First(Running) }

// CurrentStep names the latest step to begin.
type CurrentStep struct {
	ID      string `json:"id"`
	Attempt int    `json:"attempt"`
}

// The statuses of a Child.
const (
	ChildRunning     = "running"
	ChildCompleted   = "completed"
	ChildInterrupted = "interrupted"
)

// Child is the Executor's conversation.
type Child struct {
	ID     string `json:"id,omitempty"`
	Status string `json:"status"`
	// Messages are all that the Supervisor has had to tell it, in order.
	Messages []string `json:"messages,omitempty"`
	// Earlier is what had been done at the step's last interruption.
	Earlier []string `json:"earlier,omitempty"`
}

// A StepResult is what later steps and reviews learn of an execution.
type StepResult struct {
	StepID       string   `json:"step_id"`
	Attempt      int      `json:"attempt"`
	Summary      string   `json:"summary"`
	ChangedFiles []string `json:"changed_files"`
	TestSummary  []string `json:"test_summary"`
	Evidence     string   `json:"evidence"`
}

// Evidence is the full account of the step under review. Report is the
// Executor's claim; the Supervisor gathered the rest.
type Evidence struct {
	Report     string   `json:"report,omitempty"`
	Problem    string   `json:"problem,omitempty"` // why no Executor ran
	Actions    []string `json:"actions,omitempty"`
	Files      []string `json:"files,omitempty"`
	Diff       string   `json:"diff,omitempty"`
	PutBack    []string `json:"put_back,omitempty"`
	NotCovered []string `json:"not_covered,omitempty"`
}

// A Correction is a step that has been asked for but not yet admitted.
type Correction struct {
	Step      Step   `json:"step"`
	Challenge string `json:"challenge,omitempty"` // the Watchdog's question
	Granted   bool   `json:"granted,omitempty"`   // the user has waived the limits for it
}
