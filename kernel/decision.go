package kernel

// A Decision is what governance made of one call. It is recorded with the
// call, and a replay restores it instead of deciding again. The zero value is
// a plain read that nothing stood in the way of.
type Decision struct {
	// Writes says that the call needed [CapabilityWrite].
	Writes bool `json:"writes,omitempty"`
	// Denied says that the caller's pact forbade the call.
	Denied bool `json:"denied,omitempty"`
	// Trip is the state in which the call found the breakers.
	Trip        BreakerState `json:"trip,omitempty"`
	RateLimited bool         `json:"rate_limited,omitempty"`
	Budget      Verdict      `json:"budget,omitempty"`
	// Provider is the plugin that served the call, or "" for a built-in channel.
	Provider string `json:"provider,omitempty"`
	// Tokens is the estimate that was charged for the result.
	Tokens int `json:"tokens,omitempty"`
}

// A BreakerState says what a breaker does with a call.
type BreakerState string

// The states of a breaker.
const (
	Normal  BreakerState = ""        // the call runs
	Tripped BreakerState = "tripped" // the call is refused
	Probe   BreakerState = "probe"   // the call runs, alone, and decides the next state
)

// A Verdict is a token budget's answer to a call.
type Verdict string

// The verdicts of a token budget.
const (
	BudgetNormal Verdict = ""
	BudgetShrink Verdict = "shrink" // a text result is trimmed
	BudgetStop   Verdict = "stop"   // the call is refused
)

// differences names the fields in which two decisions differ. Either may be nil.
func (d *Decision) differences(other *Decision) []string {
	var a, b Decision
	if d != nil {
		a = *d
	}
	if other != nil {
		b = *other
	}
	var names []string
	for _, field := range []struct {
		name string
		same bool
	}{
		{"writes", a.Writes == b.Writes}, {"denied", a.Denied == b.Denied}, {"trip", a.Trip == b.Trip},
		{"rate_limited", a.RateLimited == b.RateLimited}, {"budget", a.Budget == b.Budget},
		{"provider", a.Provider == b.Provider}, {"tokens", a.Tokens == b.Tokens},
	} {
		if !field.same {
			names = append(names, field.name)
		}
	}
	return names
}
