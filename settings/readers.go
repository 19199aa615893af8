package settings

import (
	"errors"
	"math"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

const (
	maxTimeoutMs = 7 * 24 * 60 * 60 * 1000
	maxTokens    = 1_000_000_000
)

// set is a reader that stores what read makes of a value.
func set[T any](into *T, read func(value) T) reader {
	return func(v value) { *into = read(v) }
}

// listOf reads each item. Its result is never nil, so [] differs from no list.
func listOf[T any](read func(value) T) func(value) []T {
	return func(v value) []T {
		list := []T{}
		for item := range v.items() {
			list = append(list, read(item))
		}
		return list
	}
}

func asText(v value) string {
	switch {
	case v.node.Kind != yaml.ScalarNode:
		v.want("text")
	case isNull(v.node):
		return ""
	case strings.ContainsRune(v.node.Value, utf8.RuneError):
		v.fail("holds a character that is not UTF-8. Save the file as UTF-8.")
	case strings.Contains(strings.TrimSpace(v.node.Value), noBreakSpace):
		v.fail("holds a no-break space, as a copy from a web page does. Type an ordinary space instead.")
	case strings.IndexAny(v.node.Value, "“”‘’") == 0:
		v.fail(`starts with a typographic quote, which YAML takes as part of the value. Use a straight one (").`)
	}
	return strings.TrimSpace(v.node.Value)
}

func asBool(v value) bool {
	switch strings.ToLower(strings.TrimSpace(v.node.Value)) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
	default:
		v.want("true or false")
	}
	return false
}

// number is NaN, which fails every comparison, for what is not a number.
func (v value) number() float64 {
	n, err := strconv.ParseFloat(strings.ReplaceAll(strings.TrimSpace(v.node.Value), "_", ""), 64)
	if err != nil || math.IsInf(n, 0) {
		return math.NaN()
	}
	return n
}

func between(code string, least, most int) func(value) int {
	return func(v value) int {
		n := v.number()
		if n >= float64(least) && n <= float64(most) && n == math.Trunc(n) {
			return int(n)
		}
		v.failWith(code, "must be a whole number from %d to %d, not %s.", least, most, describe(v.node))
		return least
	}
}

func asTokens(v value) int { return between(CodeInvalid, 1, maxTokens)(v) }

func asMilliseconds(v value) int { return between(CodeInvalid, 1, maxTimeoutMs)(v) }

func asTimeout(v value) time.Duration { return time.Duration(asMilliseconds(v)) * time.Millisecond }

func oneOf(choices ...string) func(value) string {
	return func(v value) string {
		choice := strings.ToLower(asText(v))
		if !slices.Contains(choices, choice) {
			v.want("one of " + strings.Join(choices, ", "))
		}
		return choice
	}
}

// asVariable does not quote a bad name, since that is usually the key itself.
func asVariable(v value) string {
	name := asText(v)
	if !isVariableName(name) {
		v.fail("must be the name of an environment variable, such as MY_API_KEY, without $ or a value.")
	}
	return name
}

// asKeyVariable is asVariable, or blank for no key.
func asKeyVariable(v value) string {
	if asText(v) == "" {
		return ""
	}
	return asVariable(v)
}

func isVariableName(name string) bool { return isWord(name, "_") && !unicode.IsDigit(rune(name[0])) }

// isWord reports whether s is one or more ASCII letters, digits or extra characters.
func isWord(s, extra string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(extra, r)
	})
}

func asURL(v value) string {
	address := asText(v)
	if err := checkURL(address); err != nil {
		v.fail("%v.", err)
	}
	return address
}

// checkURL does not quote the address, which may hold a password.
func checkURL(address string) error {
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.ContainsFunc(address, unicode.IsSpace):
		return errors.New("must be an http:// or https:// address, such as http://127.0.0.1:8080/v1")
	case u.User != nil:
		return errors.New("must not hold a user name or password; keep secrets in environment variables")
	}
	return nil
}

// asPath makes a path absolute. A relative one starts at the settings file,
// never at the workspace.
func asPath(v value) string {
	path := expandHome(asText(v))
	switch {
	case path == "":
		return ""
	case path[0] == '~' || path[0] == '$' || path[0] == '%':
		v.want("a plain path or one that starts with ~/ (variables are not expanded)")
	case !filepath.IsAbs(path):
		return filepath.Join(filepath.Dir(v.source.file), path)
	}
	return filepath.Clean(path)
}

// asProgram is asPath, except that a bare name is left to be found on PATH.
func asProgram(v value) string {
	if name := asText(v); filepath.Base(name) == name {
		return name
	}
	return asPath(v)
}

// asObject reads a free-form mapping as encoding/json can write it.
func asObject(v value) map[string]any {
	object := map[string]any{}
	for key, child := range v.entries() {
		object[key] = asJSON(child)
	}
	return object
}

func asJSON(v value) any {
	switch v.node.ShortTag() {
	case "!!map":
		return asObject(v)
	case "!!seq":
		return listOf(asJSON)(v)
	case "!!null", "!!bool", "!!int", "!!float":
		var scalar any
		err := v.node.Decode(&scalar)
		if n, ok := scalar.(float64); err != nil || ok && (math.IsNaN(n) || math.IsInf(n, 0)) {
			v.want("a value that JSON can hold")
		}
		return scalar
	}
	return v.node.Value
}
