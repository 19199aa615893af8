package openapi

import (
	"encoding/json"
	"errors"
	"math"

	"gopkg.in/yaml.v3"
)

// An object is a decoded JSON object. Reading a nil one is harmless, which
// suits documents whose sections are missing, empty or of the wrong type.
type object = map[string]any

func as[T any](value any) T {
	typed, _ := value.(T)
	return typed
}

// decode reads JSON or YAML as JSON's types.
func decode(source string) (any, error) {
	// Not all JSON is YAML to yaml.v3: it refuses the escape \/ and surrogate pairs.
	var value any
	if json.Unmarshal([]byte(source), &value) == nil {
		return value, nil
	}
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(source), &root); err != nil || len(root.Content) == 0 {
		return nil, err
	}
	c := converter{budget: len(source) + 1_000_000}
	if value = c.convert(root.Content[0], 0); c.budget < 0 {
		return nil, errors.New("its aliases or nesting expand too far")
	}
	return value, nil
}

// A converter walks the nodes itself because yaml.v3 would turn dates into
// times and status codes into integer keys, and is quadratic in a mapping's size.
type converter struct{ budget int }

func (c *converter) convert(node *yaml.Node, depth int) any {
	if c.budget--; c.budget < 0 || depth > 200 {
		c.budget = -1
		return nil
	}
	switch node.Kind {
	case yaml.AliasNode:
		return c.convert(node.Alias, depth+1)
	case yaml.SequenceNode:
		list := []any{}
		for _, item := range node.Content {
			list = append(list, c.convert(item, depth+1))
		}
		return list
	case yaml.MappingNode:
		fields := object{}
		for i := 0; i+1 < len(node.Content); i += 2 {
			key, value := node.Content[i], c.convert(node.Content[i+1], depth+1)
			if key.Tag == "!!merge" {
				merge(fields, value)
			} else {
				fields[key.Value] = value
			}
		}
		return fields
	}
	return scalar(node)
}

func merge(into object, from any) {
	for _, item := range as[[]any](from) {
		merge(into, item)
	}
	for key, value := range as[object](from) {
		if _, set := into[key]; !set {
			into[key] = value
		}
	}
}

func scalar(node *yaml.Node) any {
	var number float64
	var flag bool
	switch {
	case node.Tag == "!!null":
		return nil
	case node.Tag == "!!bool" && node.Decode(&flag) == nil:
		return flag
	case (node.Tag == "!!int" || node.Tag == "!!float") && node.Decode(&number) == nil && !math.IsInf(number, 0) && !math.IsNaN(number):
		return number
	}
	return node.Value
}
