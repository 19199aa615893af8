package supervisor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/orbit/orbit/internal/prompt"
	"github.com/orbit/orbit/state"
)

// Checked holds fresh results of the due checks.
type Checked []state.CheckResult

func (e Checked) apply(s *state.State) {
	for _, result := range e {
		i := slices.IndexFunc(s.CheckResults, func(r state.CheckResult) bool { return r.Check == result.Check })
		if i < 0 {
			s.CheckResults = append(s.CheckResults, result)
			continue
		}
		if old := s.CheckResults[i]; !old.Stale && old.Passed != result.Passed {
			s.Decisions++ // a review that began on the old verdict must start over
		}
		s.CheckResults[i] = result
	}
}

// ChecksReplaced gives the plan other checks.
type ChecksReplaced []string

func (e ChecksReplaced) apply(s *state.State) {
	withdrawChecks(s, state.FromPlan, e)
	s.Plan.Checks = e
}

// withdrawChecks notes which of the due checks from one source are not kept.
func withdrawChecks(s *state.State, source string, kept []string) {
	for _, due := range s.DueResults() {
		if due.Source == source && !slices.Contains(kept, due.Command) {
			s.ReplacedChecks = append(s.ReplacedChecks, state.ReplacedCheck{Command: due.Command, Failing: !due.Passed})
			s.CheckResults = slices.DeleteFunc(s.CheckResults, func(r state.CheckResult) bool { return r.Check == due.Check })
		}
	}
}

func outdateChecks(s *state.State) {
	for i := range s.CheckResults {
		s.CheckResults[i].Stale = true
	}
}

// verified reports whether checks prove a run whose final checks, if it has
// any, all pass on the final tree.
func verified(s *state.State, finalTree string) bool {
	if len(s.UserChecks) > 0 {
		return true
	}
	if slices.ContainsFunc(s.ReplacedChecks, func(c state.ReplacedCheck) bool { return c.Failing }) {
		return false
	}
	return len(s.Plan.Checks) > 0 || slices.ContainsFunc(s.CheckResults, func(r state.CheckResult) bool {
		return r.Passed && r.Tree != "" && r.Tree == finalTree
	})
}

// mend is the goal of a step whose only job is to make checks pass.
func mend(failing []state.CheckResult) string {
	var commands []string
	for _, result := range failing {
		commands = append(commands, "`"+result.Command+"`")
	}
	return "Fix what makes this fail: " + strings.Join(commands, ", ")
}

// explain says why another step is needed, with the end of each failing check.
func explain(reason string, failing []state.CheckResult) string {
	for _, result := range failing {
		reason += fmt.Sprintf("\nThe check `%s` failed with exit code %d.", result.Command, result.ExitCode)
		if result.Output != "" {
			reason += "\n" + prompt.Fenced(result.Output)
		}
	}
	return strings.TrimSpace(reason)
}
