package agent

import (
	"cmp"
	"slices"
	"time"

	"github.com/orbit/orbit/kernel"
)

// An Offer is one way to get a job done, with what its provider declares of it.
type Offer struct {
	Channel string `json:"channel"`
	Method  string `json:"method"`
	// Cost is in whatever unit the agents' budgets are.
	Cost    float64       `json:"cost"`
	Latency time.Duration `json:"latency,omitempty"`
	Quality float64       `json:"quality,omitempty"`
}

// A Need is the least that a caller will accept. A zero field accepts anything.
type Need struct {
	Job        string        `json:"job"`
	MaxLatency time.Duration `json:"max_latency,omitempty"`
	MinQuality float64       `json:"min_quality,omitempty"`
}

// Choose returns the cheapest offer that meets the need within the budget. Ties
// go to the better one, then the quicker, then the first.
func Choose(offers []Offer, need Need, budget float64) (Offer, error) {
	fit := slices.DeleteFunc(slices.Clone(offers), func(o Offer) bool {
		return o.Quality < need.MinQuality || need.MaxLatency > 0 && o.Latency > need.MaxLatency
	})
	if len(fit) == 0 {
		return Offer{}, kernel.Errorf(CodeNoRoute, "none of the %d offers for %q is good and quick enough", len(offers), need.Job)
	}
	best := slices.MinFunc(fit, func(a, b Offer) int {
		return cmp.Or(cmp.Compare(a.Cost, b.Cost), cmp.Compare(b.Quality, a.Quality), cmp.Compare(a.Latency, b.Latency))
	})
	// Prices such as 0.1 do not add up exactly.
	const rounding = 1e-9
	if best.Cost > budget*(1+rounding) {
		return Offer{}, kernel.Errorf(kernel.CodeOverBudget, "%q costs at least %g, and the cycle has %.6g left", need.Job, best.Cost, budget)
	}
	return best, nil
}
