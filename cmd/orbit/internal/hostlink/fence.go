package hostlink

import (
	"fmt"
	"slices"

	"github.com/orbit/orbit/controller"
)

// What the host may not do while a run is open, be it live, paused or crashed.
// Orbit's Executor has tools of its own, so none of these calls is ever Orbit's.
var (
	otherDrivers  = []string{"create_goal", "update_goal", "ralph", "workflow", "/moa"}
	mutatingTools = []string{
		"write", "edit", "str_replace_editor", "apply_patch", "delete_file", "move_file",
		"bash", "pwsh", "cordis_run", "agent_browser",
	}
)

// A ruling says whether a tool or a command of the host may run now.
type ruling struct {
	Refusal string `json:"refusal,omitempty"`
	// Harmless spares the host from asking about this name again.
	Harmless bool `json:"harmless,omitempty"`
}

func (s *server) fence(name string) ruling {
	if !slices.Contains(otherDrivers, name) && !slices.Contains(mutatingTools, name) {
		return ruling{Harmless: true}
	}
	run := s.controller.Status().Data
	if run == nil || run.Phase.Closed() {
		return ruling{}
	}
	return ruling{Refusal: fmt.Sprintf("%s: %s is refused while an Orbit run (%s) owns this folder. The user can go on with /orbit-resume, or end the run with /orbit-stop.",
		controller.CodeDriverConflict, name, run.Phase)}
}

// mayDrive is the fence in the other direction.
func (s *server) mayDrive(in controller.Input) error {
	if s.Session.GoalActive {
		return refuse(controller.CodeDriverConflict, "this session has an active Goal, which changes the same files; pause or clear it with /goal first")
	}
	run := s.controller.Status().Data
	if run == nil || run.Phase.Closed() && in.Action != "resume" && in.Goal != "" {
		return nil
	}
	if s.options.Host.ReadOnly && run.MoAPolicy != nil {
		return refuse(controller.CodeUsage, "this run may promote a MoA candidate's files, and the session is read-only; allow writing, or end the run with /orbit-stop")
	}
	return nil
}
