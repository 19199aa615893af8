package openapi

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/kernel/adapt/internal/pointer"
)

const (
	maxDepth = 10
	// maxSchemaBytes keeps one operation from filling a model's context.
	maxSchemaBytes = 48 << 10
	// minNodeBytes is about the least that a useful subschema takes.
	minNodeBytes = 24
)

// argumentSchema joins the parameters into one schema with no references. Where
// that would be too large, it describes fewer levels and accepts anything below.
func (p parser) argumentSchema(parameters []parameter) (json.RawMessage, error) {
	for depth := maxDepth; depth > 0; depth-- {
		in := inliner{root: p.root, budget: maxSchemaBytes / minNodeBytes}
		properties, required := object{}, []string{}
		for _, param := range parameters {
			schema := in.inline(param.schema, depth, nil)
			if param.description != "" {
				schema["description"] = text.Line(param.description, 400)
			}
			if properties[param.argument] = schema; param.required {
				required = append(required, param.argument)
			}
		}
		if in.budget < 0 {
			continue
		}
		encoded, err := json.Marshal(object{"type": "object", "properties": properties, "required": required, "additionalProperties": false})
		if err != nil || len(encoded) <= maxSchemaBytes {
			return encoded, err
		}
	}
	return nil, errors.New("its parameters are too large to describe")
}

// An inliner rewrites OpenAPI's schemas as JSON Schema. What it cannot follow
// becomes the empty schema, so it may accept too much but never too little.
type inliner struct {
	root   object
	budget int
}

func (in *inliner) inline(value any, depth int, entered []string) object {
	source, schema := as[object](value), object{}
	if in.budget--; in.budget < 0 || depth == 0 {
		return schema
	}
	if ref, isRef := source["$ref"].(string); isRef {
		if target, found := pointer.Resolve(in.root, ref); found && !slices.Contains(entered, ref) {
			schema = in.inline(target, depth, append(entered, ref))
		}
	}
	copyConstraints(schema, source)
	if items := as[object](source["items"]); items != nil && source["prefixItems"] == nil {
		schema["items"] = in.inline(items, depth-1, entered)
	}
	// Alternatives that were cut short could overlap, which oneOf would refuse.
	for from, to := range map[string]string{"allOf": "allOf", "anyOf": "anyOf", "oneOf": "anyOf"} {
		var list []any
		for _, item := range as[[]any](source[from]) {
			list = append(list, in.inline(item, depth-1, entered))
		}
		if list != nil && (from != "oneOf" || source["anyOf"] == nil) {
			schema[to] = list
		}
	}
	in.inlineProperties(schema, source, depth, entered)
	if schema["type"] == "array" && schema["items"] == nil {
		schema["items"] = object{} // OpenAI refuses an array without it
	}
	if source["nullable"] == true || source["x-nullable"] == true {
		return object{"anyOf": []any{schema, object{"type": "null"}}}
	}
	return schema
}

func (in *inliner) inlineProperties(schema, source object, depth int, entered []string) {
	declared, properties := as[object](source["properties"]), object{}
	// A request does not send what the server alone sets.
	readOnly := func(name string) bool { return as[object](declared[name])["readOnly"] == true }
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		if !readOnly(name) {
			properties[name] = in.inline(declared[name], depth-1, entered)
		}
	}
	if len(properties) > 0 {
		schema["properties"] = properties
	}
	var required []string
	for _, entry := range as[[]any](source["required"]) {
		if name := as[string](entry); !readOnly(name) {
			required = append(required, name)
		}
	}
	if required != nil {
		schema["required"] = required
	}
	if extra := as[object](source["additionalProperties"]); extra != nil && source["patternProperties"] == nil {
		schema["additionalProperties"] = in.inline(extra, depth-1, entered)
	}
}

// copyConstraints copies the keywords that hold no further schema.
func copyConstraints(schema, source object) {
	const plain = "type enum const format default pattern minimum maximum minLength maxLength minItems maxItems uniqueItems"
	for keyword := range strings.FieldsSeq(plain) {
		if value := source[keyword]; value != nil {
			schema[keyword] = value
		}
	}
	if description := as[string](source["description"]); description != "" {
		schema["description"] = text.Line(description, 400)
	}
	// Before OpenAPI 3.1 these were flags on the inclusive bound.
	for exclusive, inclusive := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if bound, isNumber := source[exclusive].(float64); isNumber {
			schema[exclusive] = bound
		} else if source[exclusive] == true && schema[inclusive] != nil {
			schema[exclusive] = schema[inclusive]
			delete(schema, inclusive)
		}
	}
}
