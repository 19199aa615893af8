package console

import (
	"context"
	"strings"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/state"
	"github.com/orbit/orbit/supervisor"
)

// A standing is a run at a glance.
type standing struct {
	RunID       string      `json:"run_id,omitempty"`
	Phase       state.Phase `json:"phase,omitempty"`
	Verified    bool        `json:"verified"`
	Undone      bool        `json:"undone,omitempty"`
	DriverAlive bool        `json:"driver_alive"`
	// Problem says why the workspace's state cannot be read.
	Problem string `json:"problem,omitempty"`
}

func standingOf(status controller.Result) standing {
	found := standing{RunID: status.RunID, Phase: status.Phase, Verified: status.Verified, DriverAlive: status.DriverAlive}
	if status.Data != nil {
		found.Undone = status.Data.Undone
	} else if !strings.HasPrefix(status.Message, controller.CodeRunNotFound) {
		found.Problem = status.Message
	}
	return found
}

func (s *Server) listWorkspaces(call) (any, error) {
	type entry struct {
		Workspace
		standing
	}
	var entries []entry
	for _, w := range s.workspaces {
		entries = append(entries, entry{w, standingOf(w.controller.Status())})
	}
	return map[string]any{"version": controller.Version(), "workspaces": entries}, nil
}

func control(c call) (any, error) {
	var input controller.Input
	if err := c.decode(&input); err != nil {
		return nil, err
	}
	return c.workspace.Do(c.Context(), input), nil
}

func listRuns(c call) (any, error) {
	runs, err := c.workspace.Runs()
	for i := range runs {
		runs[i].Goal = text.Line(runs[i].Goal, 200)
	}
	return map[string]any{"runs": runs}, err
}

// startRun differs from the controller's run in that it does not wait, and never
// takes the goal as the answer to a paused run's question.
func startRun(c call) (any, error) {
	var input controller.Input
	if err := c.decode(&input); err != nil {
		return nil, err
	}
	request := input.Request()
	request.Resume, request.MayReply = false, false
	return c.workspace.Detach(request), nil
}

// An overview is all that a run's page shows, apart from its events and diff.
type overview struct {
	Result  controller.Result  `json:"result"`
	Current bool               `json:"current"` // only the workspace's latest run can be steered
	Outline controller.Outline `json:"outline"`
}

func (c call) overview(outline controller.Outline) overview {
	status := c.workspace.Status()
	if run := c.PathValue("run"); run != status.RunID {
		shown := c.workspace.Show(run)
		return overview{shown, shown.RunID != "" && shown.RunID == status.RunID, outline}
	}
	return overview{status, true, outline}
}

func showRun(c call) (any, error) {
	outline := controller.Outline{Turns: []controller.Turn{}, Steps: map[string]controller.StepDetail{}}
	trace, err := c.openTrace("run")
	if err == nil {
		defer c.closeTrace(trace)
		outline = trace.Outline()
	}
	// A run that another program began has a state and, until it is resumed, no journal.
	if shown := c.overview(outline); err == nil || shown.Current {
		return shown, nil
	}
	return nil, err
}

// ifCurrent keeps a page that is out of date from acting on a later run.
func ifCurrent(serve endpoint) endpoint {
	return func(c call) (any, error) {
		if run := c.PathValue("run"); run != c.workspace.Status().RunID {
			return nil, refusal(controller.CodeRunNotFound, "%q is not the workspace's latest run, and only that one can be changed", run)
		}
		return serve(c)
	}
}

func note(c call) (any, error) {
	var body struct{ Text string }
	if err := c.decode(&body); err != nil {
		return nil, err
	}
	return c.workspace.Note(body.Text), nil
}

func undo(c call) (any, error) {
	var body struct {
		Step  string
		Force bool
	}
	if err := c.decode(&body); err != nil {
		return nil, err
	}
	// A closed tab must not leave the files taken back and the state unaware of it.
	return c.workspace.Undo(context.WithoutCancel(c.Context()), body.Step, body.Force)
}

const maxDiff = 4 << 20

func changes(c call) (any, error) {
	diff, err := c.workspace.Changes(c.PathValue("run"), c.URL.Query().Get("step"))
	return map[string]any{"diff": text.Head(diff, maxDiff), "truncated": len(diff) > maxDiff}, err
}

// machine lists the Supervisor's own transitions, so that no drawing of them
// can fall behind.
func machine(call) (any, error) {
	type transition struct {
		From string `json:"from"`
		To   string `json:"to"`
		Name string `json:"name"`
	}
	diagram, err := supervisor.Diagram()
	var transitions []transition
	for line := range strings.Lines(diagram) {
		from, rest, _ := strings.Cut(strings.TrimSpace(line), " --> ")
		if to, name, named := strings.Cut(rest, ": "); named {
			transitions = append(transitions, transition{from, to, name})
		}
	}
	return map[string]any{"transitions": transitions, "mermaid": diagram}, err
}
