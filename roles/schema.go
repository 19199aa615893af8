package roles

import (
	"bytes"
	"encoding/json"
	"strings"
)

// An object is a JSON Schema whose properties keep their order, since a model
// writes them in that order and should give its reason before its verdict. A
// name that ends in "?" is optional.
type object []property

type property struct {
	name   string
	schema json.RawMessage
}

var (
	aString  = json.RawMessage(`{"type":"string"}`)
	aBoolean = json.RawMessage(`{"type":"boolean"}`)
)

func listOf(items json.RawMessage) json.RawMessage {
	return json.RawMessage(`{"type":"array","items":` + string(items) + `}`)
}

func choice(values ...string) json.RawMessage {
	encoded, _ := json.Marshal(values) // strings always encode
	return json.RawMessage(`{"type":"string","enum":` + string(encoded) + `}`)
}

func (o object) json() json.RawMessage {
	var properties, required []string
	for _, p := range o {
		name, optional := strings.CutSuffix(p.name, "?")
		if properties = append(properties, `"`+name+`":`+string(p.schema)); !optional {
			required = append(required, `"`+name+`"`)
		}
	}
	return json.RawMessage(`{"type":"object","properties":{` + strings.Join(properties, ",") + `},"required":[` + strings.Join(required, ",") + `]}`)
}

// A list decodes the ways in which models get an array wrong without being
// ambiguous: one item on its own, or the whole array inside a string.
type list[T any] []T

func (l *list[T]) UnmarshalJSON(data []byte) error {
	var inner string
	if json.Unmarshal(data, &inner) == nil && strings.HasPrefix(inner, "[") && json.Valid([]byte(inner)) {
		data = []byte(inner)
	}
	if !bytes.HasPrefix(data, []byte("[")) && string(data) != "null" {
		data = []byte("[" + string(data) + "]")
	}
	return decodeStrictly(data, (*[]T)(l))
}
