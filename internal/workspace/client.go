package workspace

import (
	"context"

	"github.com/orbit/orbit/kernel"
)

// ChannelName is the name under which a Workspace serves the calls below.
const ChannelName = "workspace"

// BeginArgs describes the step that is about to run.
type BeginArgs struct {
	Step string `json:"step"`
	// Changes is set if the step may change files or run commands.
	Changes    bool `json:"changes,omitempty"`
	EditsTests bool `json:"edits_tests,omitempty"`
	Network    bool `json:"network,omitempty"`
}

// Begun holds what the user should know about the step's confinement.
type Begun struct {
	Warnings []string `json:"warnings,omitempty"`
}

// Begin takes a checkpoint and makes the step the current one. Call it again
// whenever the step is resumed or restarted.
func Begin(ctx context.Context, s *kernel.Stream, args BeginArgs) (Begun, error) {
	return call[Begun](ctx, s, "begin", args)
}

// FinishArgs names the step that has ended.
type FinishArgs struct {
	Step string `json:"step"`
}

// Changes is what a step did to the tree.
type Changes struct {
	Files []string `json:"files,omitempty"`
	// Diff is at most 24 kB, shared fairly among the files.
	Diff string `json:"diff,omitempty"`
	// PutBack lists what the step changed against scope or test protection.
	PutBack []string `json:"put_back,omitempty"`
	// NotCovered lists what the step changed, or may have, beyond the reach of undo.
	NotCovered []string `json:"not_covered,omitempty"`
	// Displaced is the folder that keeps the step's versions of PutBack.
	Displaced string     `json:"displaced,omitempty"`
	Run       RunChanges `json:"run,omitzero"`
}

// RunChanges is what the whole run has changed so far.
type RunChanges struct {
	Files []string `json:"files,omitempty"`
	// Tests lists the runner files among them, and the tests that the run began with.
	Tests []string `json:"tests,omitempty"`
}

// Finish ends the step's processes, applies scope and takes a checkpoint.
func Finish(ctx context.Context, s *kernel.Stream, args FinishArgs) (Changes, error) {
	return call[Changes](ctx, s, "finish", args)
}

// CheckSpec is a shell command that must exit 0.
type CheckSpec struct {
	Command string `json:"command"`
	Network bool   `json:"network,omitempty"`
}

// CheckArgs lists checks to run in order. What they change counts as Step's, or
// as the latest step's if Step is empty.
type CheckArgs struct {
	Step   string      `json:"step,omitempty"`
	Checks []CheckSpec `json:"checks"`
}

// CheckResult is the outcome of one check. Passed can be false with an exit
// code of 0; Output then says why.
type CheckResult struct {
	Command  string `json:"command"`
	ExitCode int    `json:"exit_code"`
	Passed   bool   `json:"passed"`
	// Output is the end of what the check printed, at most 4 kB.
	Output string `json:"output,omitempty"`
}

// Report holds a result for each check, in order.
type Report struct {
	Results []CheckResult `json:"results,omitempty"`
	PutBack []string      `json:"put_back,omitempty"`
	// Displaced is the folder that keeps the checks' versions of PutBack.
	Displaced string     `json:"displaced,omitempty"`
	Run       RunChanges `json:"run,omitzero"`
}

// Check runs checks on the tree. A check that fails is a result; one that cannot
// be run at all is an error.
func Check(ctx context.Context, s *kernel.Stream, args CheckArgs) (Report, error) {
	return call[Report](ctx, s, "check", args)
}

// Tree returns a value that changes whenever the tree does.
func Tree(ctx context.Context, s *kernel.Stream) (string, error) {
	return s.Invoke[string](ctx, TreeCall())
}

// TreeCall is the call that [Tree] makes, for a caller that wants its record.
func TreeCall() kernel.Call {
	return kernel.Call{Channel: ChannelName, Method: "tree", Args: struct{}{}}
}

// ExcerptArgs asks for project text.
type ExcerptArgs struct {
	// Files are paths of files or folders, most wanted first.
	Files []string `json:"files,omitempty"`
	// Budget bounds the bytes of all the texts together.
	Budget int `json:"budget"`
}

// ListingPath is the Path of the excerpt that lists the project's files.
const ListingPath = "."

// An Excerpt is the start of a file, or all of it.
type Excerpt struct {
	Path    string `json:"path"`
	Text    string `json:"text,omitempty"`
	SHA256  string `json:"sha256,omitempty"`
	Partial bool   `json:"partial,omitempty"`
	Missing bool   `json:"missing,omitempty"`
}

// Excerpts returns the wanted files and, if the budget allows, a listing and
// small source files.
func Excerpts(ctx context.Context, s *kernel.Stream, args ExcerptArgs) ([]Excerpt, error) {
	return call[[]Excerpt](ctx, s, "excerpts", args)
}

// An Edit replaces text that occurs exactly once.
type Edit struct {
	Old string `json:"old"`
	New string `json:"new"`
}

// A FileChange writes a whole file, edits it or deletes it.
type FileChange struct {
	Path    string  `json:"path"`
	Content *string `json:"content,omitempty"`
	Edits   []Edit  `json:"edits,omitempty"`
	Delete  bool    `json:"delete,omitempty"`
}

// ProposeArgs is a candidate's answer. It replaces any earlier one.
type ProposeArgs struct {
	Step      string       `json:"step"`
	Candidate int          `json:"candidate"`
	Changes   []FileChange `json:"changes,omitempty"`
}

// A Proposal is a stored answer, or the reason why it is unusable.
type Proposal struct {
	Refusal string   `json:"refusal,omitempty"`
	Files   []string `json:"files,omitempty"`
	Diff    string   `json:"diff,omitempty"`
}

// Propose validates and stores a candidate's changes, leaving the tree as it is.
func Propose(ctx context.Context, s *kernel.Stream, args ProposeArgs) (Proposal, error) {
	return call[Proposal](ctx, s, "propose", args)
}

// CandidateArgs names a candidate.
type CandidateArgs struct {
	Step      string `json:"step"`
	Candidate int    `json:"candidate"`
}

// AdoptProposal proposes the files that a candidate has in .cx/moa.
func AdoptProposal(ctx context.Context, s *kernel.Stream, args CandidateArgs) (Proposal, error) {
	return call[Proposal](ctx, s, "adopt_proposal", args)
}

// TrialArgs lists the checks to try a candidate with.
type TrialArgs struct {
	Step      string      `json:"step"`
	Candidate int         `json:"candidate"`
	Checks    []CheckSpec `json:"checks"`
}

// Trial runs checks on a private copy of the tree with the proposal applied.
// Trials may run in parallel.
func Trial(ctx context.Context, s *kernel.Stream, args TrialArgs) ([]CheckResult, error) {
	return call[[]CheckResult](ctx, s, "trial", args)
}

// A PromotedFile has no SHA256 if it was deleted.
type PromotedFile struct {
	Path   string `json:"path"`
	SHA256 string `json:"sha256,omitempty"`
}

// A Promotion is a receipt, or the reason why nothing was changed.
type Promotion struct {
	Refusal string         `json:"refusal,omitempty"`
	Files   []PromotedFile `json:"files,omitempty"`
	At      string         `json:"at,omitempty"`
}

// Promote applies a proposal to the tree, all of it or nothing.
func Promote(ctx context.Context, s *kernel.Stream, args CandidateArgs) (Promotion, error) {
	return call[Promotion](ctx, s, "promote", args)
}

func call[R any](ctx context.Context, s *kernel.Stream, method string, args any) (R, error) {
	return s.Invoke[R](ctx, kernel.Call{Channel: ChannelName, Method: method, Args: args})
}
