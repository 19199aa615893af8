package settings

import "slices"

const (
	minCandidates, maxCandidates = 2, 4
	maxMoASteps                  = 5
)

// MoA is the policy for steps in which several models propose and one judges.
type MoA struct {
	Candidates   []Route
	Judge        Route
	PeerCritique bool
	MaxSteps     int
}

type moaSettings struct {
	MoA
	enabled bool
	count   int
}

func (m *moaSettings) read(v value) {
	v.fields(fields{
		"enabled":        set(&m.enabled, asBool),
		"candidateCount": set(&m.count, between(CodeMoACandidateCount, minCandidates, maxCandidates)),
		"candidates":     set(&m.Candidates, listOf(asRoute)),
		"judge":          func(v value) { m.Judge = m.Judge.with(asRoute(v)) },
		"peerCritique":   set(&m.PeerCritique, asBool),
		"maxMoaSteps":    set(&m.MaxSteps, between(CodeMoAStepBudget, 1, maxMoASteps)),
	})
}

// MoA returns the policy, or nil when MoA is off. Like [Settings.Routes], it
// checks only that each route is chosen.
func (s *Settings) MoA(choice Choice) (*MoA, error) {
	if !s.moa.enabled && len(choice.Candidates) == 0 {
		if choice.Judge != "" {
			return nil, refuse(CodeMoARouteRequired, "a judge is given, but MoA is off. Give candidates too, or set `orbit.moa.enabled: true` in %s.", s.fileToEdit())
		}
		return nil, nil
	}
	var flags flagRoutes
	policy, count := s.moa.MoA, s.moa.count
	policy.Judge = policy.Judge.with(flags.parse(choice.Judge))
	if len(choice.Candidates) > 0 {
		policy.Candidates, count = nil, len(choice.Candidates)
		for _, candidate := range choice.Candidates {
			policy.Candidates = append(policy.Candidates, flags.parse(candidate))
		}
	}
	policy.Candidates = slices.DeleteFunc(slices.Clone(policy.Candidates), func(r Route) bool { return !r.complete() })
	switch {
	case flags.err != nil:
		return nil, flags.err
	case count < minCandidates || count > maxCandidates:
		return nil, refuse(CodeMoACandidateCount, "MoA takes %d to %d candidates, not %d.", minCandidates, maxCandidates, count)
	case len(policy.Candidates) < count:
		return nil, refuse(CodeMoARouteRequired, "MoA needs %d candidates and has %d. In %s, add PROVIDER/MODEL routes to `orbit.moa.candidates` or lower `orbit.moa.candidateCount`.",
			count, len(policy.Candidates), s.fileToEdit())
	case !policy.Judge.complete():
		return nil, refuse(CodeMoARouteRequired, "MoA has no judge. In %s, add `judge: PROVIDER/MODEL` under `orbit.moa`.", s.fileToEdit())
	}
	policy.Candidates = policy.Candidates[:count]
	return &policy, nil
}
