package adapt

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/kernel/adapt/internal/pointer"
)

const (
	maxArguments = 4 << 20
	maxSchema    = 256 << 10
	anyObject    = `{"properties":{},"type":"object"}`
)

// compileSchema returns a schema in the form that providers accept, and its
// validator. With an error, only the validator is missing.
func compileSchema(raw json.RawMessage) (json.RawMessage, *jsonschema.Resolved, error) {
	if len(raw) > maxSchema {
		return json.RawMessage(anyObject), nil, fmt.Errorf("the schema is over %d KiB", maxSchema>>10)
	}
	var root map[string]any
	if len(raw) > 0 && json.Unmarshal(raw, &root) != nil {
		return json.RawMessage(anyObject), nil, errors.New("the schema is not a JSON object")
	}
	if root == nil {
		root = map[string]any{}
	}
	root["type"] = "object"
	if root["properties"] == nil {
		root["properties"] = map[string]any{}
	}
	// Decoded JSON always encodes.
	offered, _ := json.Marshal(root)
	resolved, err := validatorFor(offered)
	return offered, resolved, err
}

func validatorFor(offered json.RawMessage) (*jsonschema.Resolved, error) {
	var schema, prepared jsonschema.Schema
	if err := json.Unmarshal(offered, &schema); err != nil {
		return nil, err
	}
	// The walk must see the keywords as the validator reads them, which is in any case.
	var root map[string]any
	if err := recode(&schema, &root); err != nil {
		return nil, err
	}
	delete(root, "$id")
	if err := (&schemaWalk{root: root, finished: map[string]bool{}}).prepare(root); err != nil {
		return nil, err
	}
	if err := recode(root, &prepared); err != nil {
		return nil, err
	}
	// The validator knows two drafts, and the seventh is the nearer to the older ones.
	if prepared.Schema = ""; strings.Contains(schema.Schema, "/draft-0") {
		prepared.Schema = "http://json-schema.org/draft-07/schema#"
	}
	return prepared.Resolve(nil)
}

func recode(from, to any) error {
	encoded, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, to)
}

// A schemaWalk makes a stranger's schema safe for the validator.
type schemaWalk struct {
	root     map[string]any
	finished map[string]bool // by reference; false while it is being followed
}

// prepare drops the patterns that Go cannot compile, such as lookaheads, so
// that the rest is still checked. It refuses references that might loop, on
// which the validator would overflow the stack and end the program.
func (w *schemaWalk) prepare(value any) error {
	var children []any
	switch value := value.(type) {
	case []any:
		children = value
	case map[string]any:
		if pattern, ok := value["pattern"].(string); ok {
			if _, err := regexp.Compile(pattern); err != nil {
				delete(value, "pattern")
			}
		}
		for _, keyword := range []string{"$id", "$dynamicRef"} {
			if _, ok := value[keyword].(string); ok {
				return fmt.Errorf("%s is not supported inside a schema", keyword)
			}
		}
		if err := w.followInPlace(value); err != nil {
			return err
		}
		for _, child := range value {
			children = append(children, child)
		}
	}
	for _, child := range children {
		if err := w.prepare(child); err != nil {
			return err
		}
	}
	return nil
}

// followInPlace visits the schemas that apply to the same value as this one.
func (w *schemaWalk) followInPlace(value any) error {
	schema, _ := value.(map[string]any)
	if schema == nil {
		return nil
	}
	if ref, ok := schema["$ref"].(string); ok && !w.finished[ref] {
		target, found := pointer.Resolve(w.root, ref)
		if _, entered := w.finished[ref]; entered || !found {
			return fmt.Errorf("$ref %q loops, or does not point into the schema", ref)
		}
		w.finished[ref] = false
		if err := w.followInPlace(target); err != nil {
			return err
		}
		w.finished[ref] = true
	}
	next := []any{schema["not"], schema["if"], schema["then"], schema["else"]}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		list, _ := schema[keyword].([]any)
		next = append(next, list...)
	}
	for _, keyword := range []string{"dependentSchemas", "dependencies"} {
		byProperty, _ := schema[keyword].(map[string]any)
		for _, dependent := range byProperty {
			next = append(next, dependent)
		}
	}
	for _, applied := range next {
		if err := w.followInPlace(applied); err != nil {
			return err
		}
	}
	return nil
}

// check returns the arguments as a JSON object that fits the tool's schema.
func (t *tool) check(args json.RawMessage) (json.RawMessage, error) {
	if len(args) > maxArguments {
		return nil, kernel.Errorf(kernel.CodeBadArguments, "%s: the arguments are over %d MiB", t.Name, maxArguments>>20)
	}
	if args = bytes.TrimSpace(args); len(args) == 0 || string(args) == "null" {
		args = json.RawMessage("{}")
	}
	var decoded any
	if args[0] != '{' || json.Unmarshal(args, &decoded) != nil {
		return nil, kernel.Errorf(kernel.CodeBadArguments, "%s: the arguments must be one JSON object", t.Name)
	}
	if t.schema != nil {
		if err := t.schema.Validate(decoded); err != nil {
			return nil, kernel.Errorf(kernel.CodeBadArguments, "%s: %s", t.Name, explain(err))
		}
	}
	return args, nil
}

var (
	propertyStep = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`validating \S*/properties/([^/\s]+): `) })
	otherStep    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`validating (root|/\S*): `) })
)

// explain rewords the validator's trail through the schema as arguments' names.
func explain(err error) string {
	message := propertyStep().ReplaceAllString(err.Error(), `argument "$1": `)
	return text.Line(otherStep().ReplaceAllString(message, ""), 600)
}
