package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/orbit/orbit/internal/text"
)

// Define completes a tool's Parameters and Run from a function whose arguments
// are a struct of strings, ints, bools, slices and such structs. A field is
// required unless its json tag has omitempty; an enum tag lists its values.
//
// Every property gets exactly one type and there are no references or unions,
// since some providers refuse those. What a model plainly meant is accepted,
// such as "10" for 10, and anything else is explained to it.
func Define[A any](tool Tool, run func(context.Context, A) (Result, error)) Tool {
	shape := schemaOf(reflect.TypeFor[A]())
	tool.Description = strings.TrimSpace(tool.Description)
	tool.Parameters, _ = json.Marshal(shape) // strings and maps always encode
	tool.Run = func(ctx context.Context, raw json.RawMessage) (Result, error) {
		var args A
		if err := shape.decode("", raw, reflect.ValueOf(&args).Elem()); err != nil {
			return Result{}, fmt.Errorf("%s did not run: %w", tool.Name, err)
		}
		return run(ctx, args)
	}
	return tool
}

type schema struct {
	Type       string             `json:"type"`
	Enum       []string           `json:"enum,omitempty"`
	Items      *schema            `json:"items,omitempty"`
	Properties map[string]*schema `json:"properties,omitempty"`
	Required   []string           `json:"required,omitempty"`

	fields []string // the properties, in the struct's order
}

// MarshalJSON keeps the struct's order, because models write arguments in the
// schema's: sorted, an edit's new text would come before the text it replaces.
func (s *schema) MarshalJSON() ([]byte, error) {
	var properties []string
	for _, name := range s.fields {
		property, err := json.Marshal(s.Properties[name])
		if err != nil {
			return nil, err
		}
		properties = append(properties, fmt.Sprintf("%q:%s", name, property))
	}
	type plain schema
	ordered := struct {
		*plain
		Properties json.RawMessage `json:"properties,omitempty"`
		Required   []string        `json:"required,omitempty"`
	}{plain: (*plain)(s), Required: s.Required}
	if len(properties) > 0 {
		ordered.Properties = json.RawMessage("{" + strings.Join(properties, ",") + "}")
	}
	return json.Marshal(ordered)
}

func schemaOf(t reflect.Type) *schema {
	switch t.Kind() {
	case reflect.String:
		return &schema{Type: "string"}
	case reflect.Int:
		return &schema{Type: "integer"}
	case reflect.Bool:
		return &schema{Type: "boolean"}
	case reflect.Slice:
		return &schema{Type: "array", Items: schemaOf(t.Elem())}
	}
	object := &schema{Type: "object", Properties: map[string]*schema{}}
	for field := range t.Fields() {
		name, optional := strings.CutSuffix(field.Tag.Get("json"), ",omitempty")
		object.fields = append(object.fields, name)
		object.Properties[name] = schemaOf(field.Type)
		object.Properties[name].Enum = strings.Fields(field.Tag.Get("enum"))
		if !optional {
			object.Required = append(object.Required, name)
		}
	}
	return object
}

// decode stores raw, the argument called name, in target.
func (s *schema) decode(name string, raw json.RawMessage, target reflect.Value) error {
	// Models quote numbers, booleans and whole lists, so look inside a string.
	content := string(raw)
	quoted := json.Unmarshal(raw, &content) == nil
	wrongType := func() error {
		return fmt.Errorf("%q must be of type %s, not %s", name, s.Type, text.Line(string(raw), nameWidth))
	}
	switch s.Type {
	case "string":
		if _, err := strconv.ParseFloat(content, 64); !quoted && err != nil {
			return wrongType()
		}
		if len(s.Enum) > 0 && !slices.Contains(s.Enum, content) {
			return fmt.Errorf("%q must be one of %s", name, strings.Join(s.Enum, ", "))
		}
		target.SetString(content)
	case "integer":
		number, err := strconv.ParseFloat(strings.TrimSpace(content), 64)
		if err != nil || number != math.Trunc(number) {
			return wrongType()
		}
		if number < 0 {
			return fmt.Errorf("%q must not be negative", name)
		}
		target.SetInt(int64(min(number, math.MaxInt32)))
	case "boolean":
		truth, err := strconv.ParseBool(content)
		if err != nil {
			return wrongType()
		}
		target.SetBool(truth)
	case "array":
		var items []json.RawMessage
		if json.Unmarshal([]byte(content), &items) != nil {
			items = []json.RawMessage{raw}
		}
		target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
		for i, item := range items {
			if err := s.Items.decode(fmt.Sprintf("%s[%d]", name, i), item, target.Index(i)); err != nil {
				return err
			}
		}
	default:
		var given map[string]json.RawMessage
		if json.Unmarshal([]byte(content), &given) != nil {
			return wrongType()
		}
		return s.decodeFields(strings.TrimPrefix(name+".", "."), given, target)
	}
	return nil
}

func (s *schema) decodeFields(prefix string, given map[string]json.RawMessage, target reflect.Value) error {
	var problems []string
	for i, name := range s.fields {
		raw, required := given[name], slices.Contains(s.Required, name)
		if raw == nil || string(raw) == "null" || !required && string(raw) == `""` {
			if required {
				problems = append(problems, fmt.Sprintf("%q is missing", prefix+name))
			}
		} else if err := s.Properties[name].decode(prefix+name, raw, target.Field(i)); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if s.Properties[name] == nil && !isRemark(name) && len(problems) < len(s.fields)+1 {
			problems = append(problems, fmt.Sprintf("%q is unknown", text.Line(prefix+name, nameWidth)))
		}
	}
	if len(problems) == 0 {
		return nil
	}
	return errors.New(strings.Join(problems, ", ") + "; the arguments are " + s.signature())
}

// isRemark reports whether an argument is one that DSH's tools take and that
// changes nothing here. Any other stray argument probably meant something.
func isRemark(name string) bool {
	return name == "description" || name == "justification" || name == "sandbox_permissions"
}

func (s *schema) signature() string {
	names := slices.Clone(s.fields)
	for i, name := range names {
		if !slices.Contains(s.Required, name) {
			names[i] += " (optional)"
		}
	}
	return strings.Join(names, ", ")
}
