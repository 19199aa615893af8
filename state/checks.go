package state

import "slices"

// Who named a check.
const (
	FromUser = "user"
	FromPlan = "plan"
	FromStep = "step"
)

// A Check is a shell command that must exit 0.
type Check struct {
	Command string `json:"command"`
	Source  string `json:"source"`
}

// A CheckResult is the latest run of a check.
type CheckResult struct {
	Check
	ExitCode int    `json:"exit_code"`
	Passed   bool   `json:"passed"`
	Output   string `json:"output,omitempty"` // its end
	Tree     string `json:"tree,omitempty"`   // what a step's check ran on
	Stale    bool   `json:"stale,omitempty"`  // a step has run since
}

// A ReplacedCheck is one that the Commander withdrew.
type ReplacedCheck struct {
	Command string `json:"command"`
	Failing bool   `json:"failing"`
}

// DueChecks are those that the next review depends on: the current step's, or
// with no step left, the user's and the plan's.
func (s *State) DueChecks() []Check {
	var checks []Check
	add := func(source string, commands []string) {
		for _, command := range commands {
			if !slices.ContainsFunc(checks, func(c Check) bool { return c.Command == command }) {
				checks = append(checks, Check{command, source})
			}
		}
	}
	if step := s.Current(); step != nil {
		add(FromStep, step.Checks)
	} else {
		add(FromUser, s.UserChecks)
		add(FromPlan, s.Plan.Checks)
	}
	return checks
}

// DueResults has a result for each due check. One that has not run since the
// last execution counts as failed.
func (s *State) DueResults() []CheckResult {
	var results []CheckResult
	for _, check := range s.DueChecks() {
		result := CheckResult{Check: check, ExitCode: -1}
		if i := slices.IndexFunc(s.CheckResults, func(r CheckResult) bool { return r.Check == check && !r.Stale }); i >= 0 {
			result = s.CheckResults[i]
		}
		results = append(results, result)
	}
	return results
}

// Failing returns the due results that did not pass.
func (s *State) Failing() []CheckResult {
	return slices.DeleteFunc(s.DueResults(), func(r CheckResult) bool { return r.Passed })
}

// Online reports whether a due check may use the network.
func (s *State) Online(check Check) bool {
	switch {
	case slices.Contains(s.Deny, Web), slices.Contains(s.ForeignChecks, check.Command):
		return false
	case slices.Contains(s.UserChecks, check.Command):
		return !s.Foreign
	case check.Source == FromStep:
		return s.Current().Online()
	}
	return slices.ContainsFunc(s.Plan.Steps, Step.Online)
}
