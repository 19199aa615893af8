package supervisor

import (
	"context"
	"fmt"

	"github.com/looplab/fsm"

	"github.com/orbit/orbit/state"
)

var running = []state.Phase{state.Planning, state.Executing, state.Evaluating, state.Correcting, state.Recovering}

// machine holds the one table of legal transitions.
func machine(at state.Phase) *fsm.FSM {
	var table fsm.Events
	allow := func(name string, to state.Phase, from ...state.Phase) {
		for _, phase := range from {
			table = append(table, fsm.EventDesc{Name: name, Src: []string{string(phase)}, Dst: string(to)})
		}
	}
	allow("planned", state.Executing, state.Planning)
	allow("executed", state.Evaluating, state.Executing)
	allow("passed", state.Executing, state.Evaluating)
	allow("fell short", state.Correcting, state.Evaluating)
	allow("corrected", state.Executing, state.Correcting)
	allow("interrupted", state.Recovering, state.Executing)
	allow("recovered", state.Executing, state.Recovering)
	allow("proven", state.Success, state.Executing)
	allow("out of loops", state.Exhausted, state.Executing)
	allow("more loops", state.Executing, state.Exhausted)
	allow("pause", state.NeedsUser, running...)
	allow("stop", state.Stopped, append(running, state.NeedsUser)...)
	for _, phase := range running {
		allow(resumeIn(phase), phase, state.NeedsUser)
	}
	return fsm.NewFSM(string(at), table, nil)
}

func resumeIn(phase state.Phase) string { return "resume " + string(phase) }

// move changes the phase. A transition that is not in the table is a bug in the
// rules, since every state that they are given has been validated.
func move(s *state.State, transition string) {
	m := machine(s.Phase)
	if err := m.Event(context.Background(), transition); err != nil {
		panic(fmt.Sprintf("supervisor: %v", err))
	}
	s.Phase = state.Phase(m.Current())
}

// Diagram draws the state machine in Mermaid.
func Diagram() (string, error) {
	return fsm.VisualizeWithType(machine(state.Planning), fsm.MermaidStateDiagram)
}
