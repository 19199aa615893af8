package controller

import (
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/roles"
	"github.com/orbit/orbit/state"
)

// Spend is what some model calls used. Its cost is absent unless every call had
// both a price and a usage from the provider.
type Spend struct {
	Calls int `json:"calls"`
	state.Usage
	// EstimatedCalls had no usage from the provider, so their tokens are a guess.
	EstimatedCalls int `json:"estimated_calls,omitempty"`
}

// Usage is a run's spend, in all and for each role.
type Usage struct {
	Spend
	ByRole map[string]Spend `json:"by_role"`
}

// A meter adds up a run's spend by role. It keeps estimated costs, so that a cap
// holds even when a provider reports nothing.
type meter map[string]Spend

func (m *meter) count(role string) {
	spend := (*m)[role]
	spend.Calls++
	*m = put(*m, role, spend)
}

func (m *meter) spend(role string, usage state.Usage, estimated bool) {
	spend := (*m)[role]
	if spend.Usage = spend.Plus(usage); estimated {
		spend.EstimatedCalls++
	}
	*m = put(*m, role, spend)
}

func (m meter) total() Spend {
	var total Spend
	for _, spend := range m {
		total = Spend{total.Calls + spend.Calls, total.Plus(spend.Usage), total.EstimatedCalls + spend.EstimatedCalls}
	}
	return total
}

func (m meter) usage() *Usage {
	known := func(spend Spend) Spend {
		if spend.EstimatedCalls > 0 {
			spend.CostUSD = nil
		}
		return spend
	}
	usage := &Usage{Spend: known(m.total()), ByRole: map[string]Spend{}}
	for role, spend := range m {
		usage.ByRole[role] = known(spend)
	}
	return usage
}

// plausible is false for a spend that would buy more under a cap.
func (s Spend) plausible() bool {
	const most = 1 << 40 // far from where a sum overflows
	return min(s.Calls, s.TotalTokens) >= 0 && int64(max(s.Calls, s.TotalTokens)) < most && (s.CostUSD == nil || *s.CostUSD >= 0)
}

// exceeds returns the refusal for one more call, or nil.
func (s Spend) exceeds(limits state.Limits) error {
	const format = "the run has used %v of its %v %s; raise the cap with: orbit resume --max-%s N"
	switch {
	case s.Calls >= limits.MaxCalls:
		return kernel.Errorf(roles.CodeSpendLimit, format, s.Calls, limits.MaxCalls, "model calls", "calls")
	case limits.MaxTokens > 0 && s.TotalTokens >= limits.MaxTokens:
		return kernel.Errorf(roles.CodeSpendLimit, format, s.TotalTokens, limits.MaxTokens, "tokens", "tokens")
	case limits.MaxCostUSD > 0 && s.CostUSD != nil && *s.CostUSD >= limits.MaxCostUSD:
		return kernel.Errorf(roles.CodeSpendLimit, format, *s.CostUSD, limits.MaxCostUSD, "US dollars", "cost")
	}
	return nil
}
