package controller

import (
	"cmp"
	"context"
	"time"
)

// An Input is one call of orbit_controller, over MCP, HTTP or DSH.
type Input struct {
	Action            string   `json:"action" jsonschema:"run (or start), resume, status, stop or doctor"`
	Goal              string   `json:"goal,omitempty" jsonschema:"for run, the user's goal, word for word; for resume, the reply to the run's question"`
	Checks            []string `json:"checks,omitempty" jsonschema:"shell commands that must exit 0 on the final tree"`
	Constraints       []string `json:"user_hard_constraints,omitempty" jsonschema:"the user's hard constraints, word for word"`
	Only              []string `json:"only,omitempty" jsonschema:"globs of the only paths that may change"`
	Protect           []string `json:"protect,omitempty" jsonschema:"globs of paths that may not change"`
	ApprovedLoopCount *int     `json:"approved_loop_count,omitempty" jsonschema:"executions allowed, 1 to 10; only if the user gave a number"`
	MaxLoops          *int     `json:"max_loops,omitempty" jsonschema:"the same as approved_loop_count"`
	MaxCalls          int      `json:"max_calls,omitempty" jsonschema:"cap on model calls (default 1000)"`
	MaxTokens         int      `json:"max_tokens,omitempty" jsonschema:"cap on tokens"`
	MaxCostUSD        float64  `json:"max_cost_usd,omitempty" jsonschema:"cap on cost; needs prices"`
	ApprovePlan       bool     `json:"approve_plan,omitempty" jsonschema:"pause after planning; a bare resume approves"`
	GitHubAllowed     bool     `json:"github_allowed,omitempty" jsonschema:"allow pushing; only if the user said so"`
	RunID             string   `json:"run_id,omitempty" jsonschema:"if given, must be the workspace's run"`
	Preset            string   `json:"preset,omitempty" jsonschema:"a label, with no effect"`
	WaitSeconds       *float64 `json:"wait_seconds,omitempty" jsonschema:"how long to wait for the run to end or pause (default 45; 0 for status)"`
}

const (
	defaultWait = 45 * time.Second
	longestWait = time.Hour
)

// Request is the input of a run or a resume, as [Controller.Run] takes it.
func (in Input) Request() Request {
	r := Request{
		Resume: in.Action == "resume", Text: in.Goal, MayReply: true, RunID: in.RunID, Loops: cmp.Or(in.ApprovedLoopCount, in.MaxLoops),
		Preset: in.Preset, Checks: in.Checks, Constraints: in.Constraints, Only: in.Only, Protect: in.Protect,
		ApprovePlan: in.ApprovePlan, GitHubAllowed: in.GitHubAllowed,
	}
	r.Limits.MaxCalls, r.Limits.MaxTokens, r.Limits.MaxCostUSD = in.MaxCalls, in.MaxTokens, in.MaxCostUSD
	return r
}

// An Output is a [Result], or for doctor a [Report].
type Output interface {
	// Text holds all that a model needs in order to act.
	Text() string
}

// Do performs an input. A run is driven by a detached driver, so it outlives
// the call and this process; ctx ends only the wait for it.
func (c *Controller) Do(ctx context.Context, in Input) Output {
	switch in.Action {
	case "doctor":
		return c.Doctor(ctx, false)
	case "stop":
		return c.Stop(ctx, in.RunID)
	case "status":
		c.waitUpTo(ctx, in.WaitSeconds, 0)
		return c.Status()
	case "run", "start", "resume":
	default:
		return Refused(in.Action, refuse(CodeUsage, "the action %q is not one of run, start, resume, status, stop and doctor", in.Action))
	}
	request := in.Request()
	if !c.joins(request) {
		if result := c.Detach(request); !result.DriverAlive {
			return result
		}
	}
	result := c.waitUpTo(ctx, in.WaitSeconds, defaultWait)
	result.Action = request.action()
	return result
}

// joins reports whether a request only repeats what a live driver is doing, as
// that of a client whose call timed out does.
func (c *Controller) joins(r Request) bool {
	status := c.Status()
	goal, _ := CutSlashCommand(r.Text)
	return status.DriverAlive && status.Phase.Running() && (goal == "" || goal == status.Data.Goal) &&
		(r.RunID == "" || r.RunID == status.RunID) && r.differs(status.Data.Brief) == ""
}

func (c *Controller) waitUpTo(ctx context.Context, seconds *float64, otherwise time.Duration) Result {
	if seconds != nil {
		otherwise = time.Duration(min(*seconds, longestWait.Seconds()) * float64(time.Second))
	}
	ctx, cancel := context.WithTimeout(ctx, otherwise)
	defer cancel()
	return c.Wait(ctx)
}
