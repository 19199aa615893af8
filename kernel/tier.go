package kernel

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// A Tier is a set of limits on plugins. Start from [Sandbox], [Standard] or
// [Strict]; a limit of zero is no limit. Replay is a tier of its own, in which
// each verdict is the recorded one.
type Tier struct {
	Name string
	// RateCalls is how many calls a plugin may make in each RateWindow.
	RateCalls  int
	RateWindow time.Duration
	// TripFailures in a row trip a plugin, for Cooldown. Its own channels get
	// one fewer for each dependency that it declares, down to TripFloor.
	TripFailures, TripFloor int
	Cooldown                time.Duration
	// Timeout bounds a call, unless its method has its own.
	Timeout time.Duration
	Tokens  TokenBudget
	Schemas SchemaRule
	// NoAdapters refuses plugins that are adapters.
	NoAdapters bool
	// MaxIsolation is the highest [Pact.Isolation] allowed.
	MaxIsolation int
	// Uncompressed keeps every record as text.
	Uncompressed bool
	// Sealed demands a journal on file, and a key that signed all of its seals.
	Sealed bool
}

// A SchemaRule says what becomes of the argument schemas in pacts.
type SchemaRule int

// The rules for schemas.
const (
	SchemasChecked  SchemaRule = iota // where a pact has one
	SchemasIgnored                    // never checked
	SchemasRequired                   // a call that has none is denied
)

// Sandbox is the tier for trying things out. It has nothing to do with
// confining processes.
func Sandbox() Tier {
	t := Standard()
	t.Name, t.RateCalls, t.Cooldown = "sandbox", 1000, 30*time.Second
	t.Tokens, t.Schemas, t.Uncompressed = TokenBudget{}, SchemasIgnored, true
	return t
}

// Standard is the default tier.
func Standard() Tier {
	return Tier{
		Name: "standard", RateCalls: 100, RateWindow: time.Minute,
		TripFailures: 5, TripFloor: 2, Cooldown: 10 * time.Second, Timeout: 10 * time.Second,
		Tokens: TokenBudget{Shrink: 4096, Stop: 8192, Keep: [3]float64{.9, .75, .5}}, MaxIsolation: 2,
	}
}

// Strict is the tier for plugins that are not trusted.
func Strict() Tier {
	t := Standard()
	t.Name, t.RateCalls, t.TripFailures, t.TripFloor, t.Cooldown = "strict", 60, 3, 1, 5*time.Second
	t.Tokens.Shrink, t.Tokens.Keep[2] = 2048, .35
	t.Schemas, t.NoAdapters, t.MaxIsolation, t.Sealed = SchemasRequired, true, 1, true
	return t
}

// TierNamed looks a tier up. The empty name is standard's.
func TierNamed(name string) (Tier, error) {
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "sandbox":
		return Sandbox(), nil
	case "", "standard":
		return Standard(), nil
	case "strict":
		return Strict(), nil
	}
	return Tier{}, fmt.Errorf("unknown governance tier %q: use sandbox, standard or strict", name)
}

// AdmitJournal says why the tier will not continue a journal, if it will not.
func (t Tier) AdmitJournal(records []*Record, key []byte) error {
	if !t.Sealed {
		return nil
	}
	if len(key) == 0 {
		return errors.New("the " + t.Name + " tier needs a key to seal its journal")
	}
	if err := VerifySeals(records, key); err != nil {
		return fmt.Errorf("the %s tier will not start: %w", t.Name, err)
	}
	return nil
}
