package roles

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/orbit/orbit/state"
)

const (
	maxPlanSteps = 5
	maxChecks    = 20
)

// CodeMoABudget rejects a decision with more MOA steps than the policy allows.
const CodeMoABudget = "ORBIT_MOA_STEP_BUDGET_EXCEEDED"

// A draft is a step as the Commander wrote it. Nil capabilities were left out.
type draft struct {
	ID            string       `json:"id"`
	Goal          string       `json:"goal"`
	Capabilities  list[string] `json:"capabilities"`
	ExecutionMode string       `json:"execution_mode"`
	Checks        list[string] `json:"checks"`
	EditsTests    bool         `json:"edits_tests"`
	Files         list[string] `json:"files"`
}

// UnmarshalJSON also takes a bare goal.
func (d *draft) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &d.Goal) == nil {
		return nil
	}
	type fields draft
	return decodeStrictly(data, (*fields)(d))
}

func (r Run) draftSchema() json.RawMessage {
	schema := object{{"goal", aString}, {"capabilities", r.capabilitySchema()}, {"checks?", listOf(aString)}, {"edits_tests?", aBoolean}}
	if r.MoAAllowance() > 0 {
		schema = append(schema, property{"execution_mode?", choice("SINGLE", state.MoA)}, property{"files?", listOf(aString)})
	}
	return schema.json()
}

func (r Run) capabilitySchema() json.RawMessage {
	if offered := r.Offered(); len(offered) > 0 {
		return listOf(choice(offered...))
	}
	return listOf(aString)
}

// Offered lists the capabilities that the Commander may give.
func (r Run) Offered() []string { return r.Allowed(r.Capabilities) }

// Allowed keeps, once each, the capabilities that exist and are not denied.
func (r Run) Allowed(wanted []string) []string {
	var allowed []string
	for _, name := range wanted {
		names := []string{strings.TrimSpace(name)}
		if name == "web-api-recon" {
			names = []string{state.Web, state.Browser}
		}
		for _, name := range names {
			// A missing browser is reported when the step starts, not dropped here.
			known := slices.Contains(r.Capabilities, name) || name == state.Browser
			denied := slices.Contains(r.Deny, name) || name == state.Browser && slices.Contains(r.Deny, state.Web)
			if known && !denied && !slices.Contains(allowed, name) {
				allowed = append(allowed, name)
			}
		}
	}
	return allowed
}

// steps tidies drafts into pending steps.
func (r Run) steps(drafts ...draft) []state.Step {
	var steps []state.Step
	for _, d := range drafts {
		step := state.Step{
			ID: d.ID, Goal: strings.TrimSpace(d.Goal), Capabilities: r.Allowed(d.Capabilities), Checks: commands(d.Checks),
			EditsTests: d.EditsTests, Files: d.Files, Status: state.Pending,
		}
		if strings.EqualFold(d.ExecutionMode, state.MoA) {
			step.ExecutionMode = state.MoA
		}
		steps = append(steps, step)
	}
	return steps
}

// checkSteps holds the rules that every new step obeys.
func (r Run) checkSteps(code string, steps ...state.Step) *Rejection {
	allowance := r.MoAAllowance()
	for i, step := range steps {
		if step.Mixed() {
			allowance--
		}
		switch {
		case step.Goal == "":
			return reject(code, "Step %d has no goal.", i+1)
		case len(step.Checks) > maxChecks:
			return reject(code, "Step %d has more than %d checks.", i+1, maxChecks)
		case allowance < 0:
			return reject(CodeMoABudget, "Only %d more steps may be MOA; give the others the execution mode SINGLE.", r.MoAAllowance())
		}
	}
	return nil
}

// commands drops blank and repeated checks.
func commands(checks []string) []string {
	var kept []string
	for _, check := range checks {
		if check = strings.TrimSpace(check); check != "" && !slices.Contains(kept, check) {
			kept = append(kept, check)
		}
	}
	return kept
}
