package kernel

import (
	"bytes"
	"encoding/json"
	"errors"
)

// Positional decodes arguments that are a JSON array into the given pointers,
// of which the first so many are required. The others keep their value if the
// array is shorter, or holds null.
func (r Request) Positional(required int, into ...any) error {
	rest, opened := bytes.CutPrefix(r.Args, []byte("["))
	rest, closed := bytes.CutSuffix(rest, []byte("]"))
	if !opened || !closed {
		return Errorf(CodeBadArguments, "%s takes a list of arguments", r.Method)
	}
	for i, target := range into {
		var value []byte
		value, rest = nextValue(bytes.TrimPrefix(rest, []byte(",")))
		text, isText := target.(*string)
		switch {
		case len(value) == 0 || string(value) == "null":
			if i < required {
				return Errorf(CodeBadArguments, "argument %d of %s is missing", i+1, r.Method)
			}
		case isText && value[0] == '"':
			*text = unquote(value)
		default:
			err := json.Unmarshal(value, target)
			if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
				return Errorf(CodeBadArguments, "argument %d of %s has a JSON %s in place of a %s", i+1, r.Method, wrong.Value, wrong.Type)
			} else if err != nil {
				return Errorf(CodeBadArguments, "argument %d of %s: %v", i+1, r.Method, err)
			}
		}
	}
	if len(rest) > 0 {
		return Errorf(CodeBadArguments, "%s takes at most %d arguments", r.Method, len(into))
	}
	return nil
}
