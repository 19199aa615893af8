package controller

import (
	"slices"

	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/state"
)

// An Outline is the shape of a run: its turning points, and what the latest
// state no longer holds of its earlier steps.
type Outline struct {
	Records int                   `json:"records"`
	Turns   []Turn                `json:"turns"`
	Steps   map[string]StepDetail `json:"steps"`
}

// A Turn is a record at which the phase or the step changed.
type Turn struct {
	Seq   int         `json:"seq"`
	At    string      `json:"at"`
	Phase state.Phase `json:"phase"`
	Step  string      `json:"step,omitempty"`
}

// A StepDetail is how a step stood when the run last dealt with it.
type StepDetail struct {
	Checks []state.CheckResult `json:"checks,omitempty"`
	MoA    *state.MoAStep      `json:"moa,omitempty"`
}

// Outline sums up the saved states.
func (t *Timeline) Outline() Outline {
	outline := Outline{Records: t.Len(), Turns: []Turn{}, Steps: map[string]StepDetail{}}
	var last Turn
	for _, saved := range t.saves[1:] {
		s, step := saved.state, saved.step()
		if s.Phase != last.Phase || step != last.Step {
			last = Turn{saved.seq, s.UpdatedAt, s.Phase, step}
			outline.Turns = append(outline.Turns, last)
		}
		if step == "" {
			continue
		}
		detail := StepDetail{Checks: slices.DeleteFunc(slices.Clone(s.CheckResults), func(r state.CheckResult) bool {
			return r.Stale || !slices.Contains(s.DueChecks(), r.Check)
		})}
		if s.MoAStep != nil && s.MoAStep.StepID == step {
			detail.MoA = s.MoAStep
		}
		outline.Steps[step] = detail
	}
	return outline
}

// A Moment is one record, what it means to a person, and the state in force.
type Moment struct {
	Record *kernel.Record `json:"record"`
	Events []Event        `json:"events"`
	State  *state.State   `json:"state,omitempty"`
}

// At returns the moment of a record.
func (t *Timeline) At(seq int) (Moment, error) {
	if seq < 1 || seq > t.Len() {
		return Moment{}, refuse(CodeUsage, "there is no record %d; the trace has 1 to %d", seq, t.Len())
	}
	records, err := t.records(seq, seq)
	if err != nil {
		return Moment{}, err
	}
	return Moment{records[0], t.narrate(records), t.saveAt(seq).state}, nil
}
