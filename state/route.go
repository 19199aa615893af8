package state

import (
	"math"
	"strings"
)

// A Route names a model. Its endpoint and key are never stored.
type Route struct {
	Provider        string `json:"provider"`
	Model           string `json:"model"`
	ReasoningEffort string `json:"reasoningEffort,omitempty"`
}

func (r Route) String() string { return r.Provider + "/" + r.Model }

// Routes are the models of the three roles.
type Routes struct {
	Commander Route `json:"commander"`
	Executor  Route `json:"executor"`
	Watchdog  Route `json:"watchdog"`
}

// AllRoutes lists every route that the run may use.
func (b *Brief) AllRoutes() []Route {
	routes := []Route{b.Routes.Commander, b.Routes.Executor, b.Routes.Watchdog}
	if b.MoAPolicy != nil {
		routes = append(append(routes, b.MoAPolicy.Candidates...), b.MoAPolicy.Judge)
	}
	return routes
}

// A Price is in US dollars a million tokens.
type Price struct {
	Input    float64  `json:"input"`
	Output   float64  `json:"output"`
	CacheHit *float64 `json:"cacheHit,omitempty"`
}

// Price finds the frozen price of a route, from the most exact key to "*".
func (b *Brief) Price(route Route) (Price, bool) {
	prices := b.Prices
	if prices == nil && b.MoAPolicy != nil {
		prices = b.MoAPolicy.Prices
	}
	for _, key := range []string{route.String(), route.Model, route.Provider + "/*", "*"} {
		if price, ok := prices[strings.ToLower(key)]; ok {
			return price, true
		}
	}
	return Price{}, false
}

// Cost is what the tokens come to at this price.
func (p Price) Cost(u Usage) float64 {
	hit := p.Input
	if p.CacheHit != nil {
		hit = *p.CacheHit
	}
	return rounded((float64(u.InputTokens+u.CacheWriteTokens)*p.Input + float64(u.CacheReadTokens)*hit + float64(u.OutputTokens)*p.Output) / 1e6)
}

// rounded keeps the noise of binary fractions out of a sum of dollars.
func rounded(usd float64) float64 { return math.Round(usd*1e9) / 1e9 }

// Usage counts tokens. InputTokens leaves out cache reads. CostUSD is nil
// where the cost is unknown.
type Usage struct {
	InputTokens      int      `json:"input_tokens"`
	CacheReadTokens  int      `json:"cache_read_tokens"`
	CacheWriteTokens int      `json:"cache_write_tokens,omitempty"`
	OutputTokens     int      `json:"output_tokens"`
	TotalTokens      int      `json:"total_tokens"`
	CostUSD          *float64 `json:"cost_usd,omitempty"`
}

// Plus adds two usages. The cost is known only if it is for every part that
// holds tokens.
func (u Usage) Plus(v Usage) Usage {
	sum := Usage{
		InputTokens: u.InputTokens + v.InputTokens, CacheReadTokens: u.CacheReadTokens + v.CacheReadTokens,
		CacheWriteTokens: u.CacheWriteTokens + v.CacheWriteTokens, OutputTokens: u.OutputTokens + v.OutputTokens,
		TotalTokens: u.TotalTokens + v.TotalTokens,
	}
	switch {
	case u == Usage{}:
		sum.CostUSD = v.CostUSD
	case v == Usage{}:
		sum.CostUSD = u.CostUSD
	case u.CostUSD != nil && v.CostUSD != nil:
		sum.CostUSD = new(rounded(*u.CostUSD + *v.CostUSD))
	}
	return sum
}
