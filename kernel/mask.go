package kernel

import (
	"bytes"
	"encoding/json"
)

// maskJSON applies mask to each string of a valid JSON value. Strings are
// decoded first, so that no escape hides a secret.
func maskJSON(raw []byte, mask func(string) string) []byte {
	if mask == nil {
		return raw
	}
	var masked []byte
	copied := 0
	for at := 0; at < len(raw); at++ {
		if raw[at] != '"' {
			continue
		}
		start := at
		at = stringEnd(raw, start)
		value := unquote(raw[start : at+1])
		if changed := mask(value); changed != value {
			literal, _ := marshal(changed) // a string always encodes
			masked, copied = append(append(masked, raw[copied:start]...), literal...), at+1
		}
	}
	if masked == nil {
		return raw
	}
	return append(masked, raw[copied:]...)
}

// unquote decodes a valid JSON string.
func unquote(literal []byte) string {
	if bytes.IndexByte(literal, '\\') < 0 {
		return string(literal[1 : len(literal)-1])
	}
	var value string
	_ = json.Unmarshal(literal, &value)
	return value
}
