package kernel

import (
	"cmp"
	"fmt"
	"strings"
)

// Edition is the kernel's own version, which pacts may set a minimum for. It
// changes only when the same calls would be decided or recorded differently.
const Edition = "1.0.0"

// A Fingerprint identifies what shapes a program's calls besides their
// results. Record it with [Journal.Begin]. The field of an unused feature is
// empty and is not encoded, so new features leave old fingerprints valid.
type Fingerprint struct {
	Kernel     string `json:"kernel"`            // [Edition]
	Prompts    string `json:"prompts,omitempty"` // a [Digest], as are the next three
	Tokens     string `json:"tokens,omitempty"`
	Adapters   string `json:"adapters,omitempty"`
	DomainPlan string `json:"domain_plan,omitempty"`
	Pacts      string `json:"pacts,omitempty"` // id@edition of each, sorted
	Tier       string `json:"tier,omitempty"`  // "" means standard
}

// Fingerprint returns the fields that the gateway knows: Kernel, Tier, and,
// once there are plugins, Pacts and Tokens.
func (g *Gateway) Fingerprint() Fingerprint {
	f := Fingerprint{Kernel: Edition}
	if g.tier.Name != "standard" {
		f.Tier = g.tier.Name
	}
	var editions []string
	for _, pact := range g.Pacts() {
		editions = append(editions, pact.ID+"@"+pact.Edition)
	}
	if f.Pacts = strings.Join(editions, " "); f.Pacts != "" {
		f.Tokens = Digest(g.tier.Tokens)
	}
	return f
}

// Check compares a recorded fingerprint with the current one. It returns nil,
// or a config [*Drift] that names the first field to differ.
func (f Fingerprint) Check(current Fingerprint) error {
	for _, field := range [][3]string{
		{"kernel", f.Kernel, current.Kernel},
		{"prompts", f.Prompts, current.Prompts},
		{"tier", cmp.Or(f.Tier, "standard"), cmp.Or(current.Tier, "standard")},
		{"pacts", f.Pacts, current.Pacts},
		{"tokens", f.Tokens, current.Tokens},
		{"adapters", f.Adapters, current.Adapters},
		{"domain_plan", f.DomainPlan, current.DomainPlan},
	} {
		if name, was, is := field[0], field[1], field[2]; was != is {
			return &Drift{Kind: DriftConfig, Detail: fmt.Sprintf("%s: recorded %s, now %s", name, cmp.Or(was, "none"), cmp.Or(is, "none"))}
		}
	}
	return nil
}

// Digest returns 16 hex digits of the SHA-256 of a value's JSON. It panics if
// the value has no JSON form.
func Digest(value any) string {
	raw, err := marshal(value)
	if err != nil {
		panic("kernel.Digest: " + err.Error())
	}
	sum := hexSum(raw)
	return string(sum[:16])
}
