package kernel

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// A Capability is a kind of access that a pact grants.
type Capability string

// The capabilities. Neither implies the other.
const (
	CapabilityRead  Capability = "channel:read"
	CapabilityWrite Capability = "channel:write" // for methods that set [Method.Writes]
)

// A Pact is what a plugin declares about itself, and is then held to.
type Pact struct {
	ID          string `json:"id"`
	DisplayName string `json:"displayName"`
	// Edition is the plugin's version, such as 1.2.0.
	Edition string `json:"edition"`
	// MinHostEdition is the oldest kernel [Edition] that the plugin works with.
	MinHostEdition string       `json:"requireHostMinEdition"`
	Capabilities   []Capability `json:"allowCapabilities"`
	// Dependencies, if there are any, are the only channels that it may call.
	Dependencies []string `json:"declareChannelDeps,omitempty"`
	// Schemas are JSON Schemas for the arguments of its calls. The first of the
	// keys "channel.method", "channel" and "*" that is present applies.
	Schemas map[string]json.RawMessage `json:"schemas,omitempty"`
	// Adapter is the kind of foreign tool that the plugin wraps, if it does.
	Adapter string `json:"adapter,omitempty"`
	// Isolation is how far from the host its code runs: 0 in the same process,
	// 1 in a worker, 2 in another program or on another machine.
	Isolation int `json:"isolation,omitempty"`
}

// validate checks the pact by itself and against the host and the tier.
func (p *Pact) validate(tier *Tier) error {
	for _, field := range [][2]string{
		{"id", p.ID}, {"displayName", p.DisplayName}, {"edition", p.Edition}, {"requireHostMinEdition", p.MinHostEdition},
	} {
		if strings.TrimSpace(field[1]) == "" {
			return fmt.Errorf("its pact has no %s", field[0])
		}
	}
	_, own := parseEdition(p.Edition)
	least, minimum := parseEdition(p.MinHostEdition)
	if err := errors.Join(own, minimum); err != nil {
		return err
	}
	if host, _ := parseEdition(Edition); slices.Compare(host, least) < 0 {
		return fmt.Errorf("it needs host edition %s, and this is %s: upgrade the host", p.MinHostEdition, Edition)
	}
	for _, capability := range p.Capabilities {
		if capability != CapabilityRead && capability != CapabilityWrite {
			return fmt.Errorf("unknown capability %q: use %s or %s", capability, CapabilityRead, CapabilityWrite)
		}
	}
	switch {
	case tier.Schemas == SchemasRequired && len(p.Schemas) == 0:
		return fmt.Errorf("the %s tier needs argument schemas in every pact", tier.Name)
	case tier.NoAdapters && p.Adapter != "":
		return fmt.Errorf("the %s tier allows no adapters", tier.Name)
	case tier.MaxIsolation > 0 && p.Isolation > tier.MaxIsolation:
		return fmt.Errorf("the %s tier allows isolation up to level %d, not %d", tier.Name, tier.MaxIsolation, p.Isolation)
	}
	return nil
}

func parseEdition(edition string) ([]int, error) {
	var numbers []int
	parts := strings.Split(edition, ".")
	for _, part := range parts {
		number, err := strconv.ParseUint(part, 10, 31)
		if err != nil || len(parts) != 3 {
			return nil, fmt.Errorf("edition %q is not three numbers, such as 1.0.0", edition)
		}
		numbers = append(numbers, int(number))
	}
	return numbers, nil
}

func compileSchemas(sources map[string]json.RawMessage) (map[string]*jsonschema.Resolved, error) {
	schemas := map[string]*jsonschema.Resolved{}
	for key, source := range sources {
		var schema jsonschema.Schema
		err := json.Unmarshal(source, &schema)
		if err == nil {
			schemas[key], err = schema.Resolve(nil)
		}
		if err != nil {
			return nil, fmt.Errorf("schema %q: %w", key, err)
		}
	}
	return schemas, nil
}

// forbids says why a plugin's pact does not allow a call, if it does not. It
// reads only the record, so a replay can ask again without the channel.
func (p *plugin) forbids(call *Record, rule SchemaRule) *Error {
	needed := CapabilityRead
	if call.Decision.Writes {
		needed = CapabilityWrite
	}
	switch {
	case p == nil:
		return Errorf(CodeDenied, "no plugin %q is registered", call.Plugin)
	case !slices.Contains(p.Pact.Capabilities, needed):
		return Errorf(CodeDenied, "%s.%s needs %s, which the pact of %s lacks", call.Channel, call.Method, needed, call.Plugin)
	case len(p.Pact.Dependencies) > 0 && !slices.Contains(p.Pact.Dependencies, call.Channel):
		return Errorf(CodeDenied, "the pact of %s does not declare the channel %s", call.Plugin, call.Channel)
	case rule == SchemasIgnored || len(p.schemas) == 0:
		return nil
	}
	for _, key := range []string{call.Channel + "." + call.Method, call.Channel, "*"} {
		if schema := p.schemas[key]; schema != nil {
			var args any
			err := json.Unmarshal(call.Args, &args)
			if err == nil {
				err = schema.Validate(args)
			}
			if err != nil {
				return Errorf(CodeBadArguments, "%s.%s: %v", call.Channel, call.Method, err)
			}
			return nil
		}
	}
	if rule == SchemasRequired {
		return Errorf(CodeDenied, "the pact of %s has no schema for %s.%s", call.Plugin, call.Channel, call.Method)
	}
	return nil
}
