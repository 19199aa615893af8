// Package pointer follows a local $ref through decoded JSON.
package pointer

import (
	"net/url"
	"strconv"
	"strings"
)

// Resolve returns the value that a reference such as "#/$defs/Pet" points at.
func Resolve(root any, ref string) (any, bool) {
	path, err := url.PathUnescape(ref)
	steps := strings.Split(path, "/")
	if err != nil || steps[0] != "#" {
		return nil, false
	}
	value := root
	for _, step := range steps[1:] {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")]
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(parent) {
				return nil, false
			}
			value = parent[i]
		default:
			return nil, false
		}
	}
	return value, value != nil
}
