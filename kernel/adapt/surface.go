package adapt

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/kernel"
)

const (
	separator      = "__"
	maxToolName    = 64 // OpenAI's limit for a function's name
	maxAdapterName = 32
	maxTools       = 2000
	maxDescription = 4 << 10
)

// A Tool is one function of an adapter, ready to be offered to a model.
type Tool struct {
	Name        string          `json:"name"` // <adapter>__<tool>
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"` // always that of an object
	// Writes is true unless the tool declares that it only reads.
	Writes bool `json:"writes"`
}

// An offer is a tool as its peer describes it.
type offer struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
	ReadOnly    bool            `json:"readOnly"`
}

// A catalog is what a peer says of itself when it starts.
type catalog struct {
	offers   []offer
	warnings []string
}

type tool struct {
	Tool
	remote string               // the peer's own name for it
	schema *jsonschema.Resolved // nil if it cannot be checked here
}

// A surface is an adapter's tools. It never changes.
type surface struct {
	tools    []Tool // by name
	byName   map[string]*tool
	warnings []string
}

func newSurface(adapter string, c catalog) (*surface, error) {
	if len(c.offers) == 0 {
		return nil, errors.New(strings.Join(append([]string{"it offers no tools"}, c.warnings...), "; "))
	}
	if len(c.offers) > maxTools {
		return nil, fmt.Errorf("it offers more than %d tools", maxTools)
	}
	claims := map[string]int{}
	for _, o := range c.offers {
		claims[functionName(o.Name)]++
	}
	s := &surface{byName: map[string]*tool{}, warnings: c.warnings}
	for _, o := range c.offers {
		plain := functionName(o.Name)
		t := &tool{remote: o.Name}
		t.Name, t.Description, t.Writes = adapter+separator+plain, text.Head(o.Description, maxDescription), !o.ReadOnly
		// The suffix depends on the tool alone, so the order of offers renames nothing.
		if len(t.Name) > maxToolName || plain != o.Name && claims[plain] > 1 {
			suffix := "_" + kernel.Digest(o.Name)[:8]
			t.Name = t.Name[:min(len(t.Name), maxToolName-len(suffix))] + suffix
		}
		if o.Name == "" || s.byName[t.Name] != nil {
			return nil, fmt.Errorf("the tool name %q is empty or used twice", o.Name)
		}
		var err error
		if t.Schema, t.schema, err = compileSchema(o.Schema); err != nil {
			s.warnings = append(s.warnings, fmt.Sprintf("%s: arguments go unchecked: %v", t.Name, err))
		}
		s.byName[t.Name] = t
		s.tools = append(s.tools, t.Tool)
	}
	slices.SortFunc(s.tools, func(a, b Tool) int { return cmp.Compare(a.Name, b.Name) })
	return s, nil
}

// functionName replaces each character that a function's name cannot hold.
func functionName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
}

// Hash identifies what the adapters offer, for [kernel.Fingerprint]: names,
// kinds, fidelities, descriptions, schemas and which tools write. Nothing of a
// spec's paths, addresses or secrets enters it. It starts adapters as
// [Engine.Adapters] does, and is "" without any.
func (e *Engine) Hash(ctx context.Context) string {
	var offered []any
	for _, a := range e.Adapters(ctx) {
		offered = append(offered, a.Name, a.Kind, a.Fidelity, a.Tools)
	}
	if offered == nil {
		return ""
	}
	return kernel.Digest(offered)
}
