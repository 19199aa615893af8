package settings

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/orbit/orbit/internal/text"
)

// A value is a YAML node that knows where it stands, so that a complaint about
// it can name the file, the line and the key. The first complaint is kept in
// the source, which spares each reader its own error handling.
type value struct {
	node   *yaml.Node
	path   string
	line   int
	source *source
}

type source struct {
	file string
	err  error
}

// A reader stores a value or complains about it.
type reader = func(value)

// fields maps each valid key of a mapping to its reader.
type fields map[string]reader

func rootValue(file string, document *yaml.Node) value {
	root := value{node: &yaml.Node{Kind: yaml.MappingNode}, line: 1, source: &source{file: file}}
	if document != nil {
		root.node, root.line = document.Content[0], document.Content[0].Line
	}
	return root
}

func (v value) fail(format string, args ...any) { v.failWith(CodeInvalid, format, args...) }

func (v value) failWith(code, format string, args ...any) {
	if v.source.err != nil {
		return
	}
	subject := text.Safe(v.path)
	if subject == "" {
		subject = "the file"
	}
	v.source.err = refuse(code, "%s, line %d: %s %s", v.source.file, v.line, subject, fmt.Sprintf(format, args...))
}

func (v value) want(what string) { v.fail("must be %s, not %s.", what, describe(v.node)) }

func (v value) failTwice(otherLine int) {
	v.fail("is set twice; line %d has it too. Keep one of them.", otherLine)
}

// try reads v and returns the complaint instead of keeping it.
func (v value) try(read reader) error {
	v.source = &source{file: v.source.file}
	read(v)
	return v.source.err
}

// entries yields a mapping's keys and values, those from a `<<` merge last. An
// empty value stands for an empty mapping.
func (v value) entries() iter.Seq2[string, value] {
	return func(yield func(string, value) bool) {
		if isNull(v.node) {
			return
		}
		if v.node.Kind != yaml.MappingNode {
			v.fail("must hold `key: value` lines, not %s. Check the space after each colon and the indentation.", kindOf(v.node))
			return
		}
		v.walk(v.node, map[string]bool{}, yield)
	}
}

// kindOf describes a node without quoting it: a whole file may be a pasted key.
func kindOf(node *yaml.Node) string {
	if node.Kind == yaml.ScalarNode {
		return "a single value"
	}
	return describe(node)
}

func (v value) walk(mapping *yaml.Node, overridden map[string]bool, yield func(string, value) bool) bool {
	var merged []*yaml.Node
	lines := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, node := resolve(pair[0]), resolve(pair[1])
		child := value{node, strings.TrimPrefix(v.path+"."+text.Line(key.Value, 64), "."), pair[0].Line, v.source}
		switch {
		case key.ShortTag() == "!!merge" && node.Kind == yaml.SequenceNode:
			merged = append(merged, node.Content...)
		case key.ShortTag() == "!!merge":
			merged = append(merged, node)
		case lines[key.Value] > 0:
			child.failTwice(lines[key.Value])
		default:
			lines[key.Value] = child.line
			if !overridden[key.Value] && !yield(key.Value, child) {
				return false
			}
			overridden[key.Value] = true
		}
		if v.source.err != nil {
			return false
		}
	}
	for _, node := range merged {
		if node = resolve(node); node.Kind != yaml.MappingNode {
			v.fail("can merge only mappings with `<<`, not %s.", kindOf(node))
			return false
		}
		if !v.walk(node, overridden, yield) {
			return false
		}
	}
	return true
}

func (v value) lookup(key string) (value, bool) {
	for name, child := range v.entries() {
		if strings.EqualFold(name, key) {
			return child, true
		}
	}
	return value{}, false
}

func (v value) has(key string) bool {
	child, ok := v.lookup(key)
	return ok && !isNull(child.node)
}

// items yields a list's items. A lone value stands for a list of one.
func (v value) items() iter.Seq[value] {
	return func(yield func(value) bool) {
		if v.node.Kind != yaml.SequenceNode {
			yield(v)
			return
		}
		for i, node := range v.node.Content {
			if isNull(node) && node.Value == "" {
				continue // a dash with nothing after it
			}
			if v.source.err != nil || !yield(value{resolve(node), fmt.Sprintf("%s[%d]", v.path, i), node.Line, v.source}) {
				return
			}
		}
	}
}

// fields reads a mapping of Orbit's own, in which an unknown key is a mistake.
func (v value) fields(known fields) {
	lines := map[string]int{}
	for key, child := range v.entries() {
		if line := lines[strings.ToLower(key)]; line > 0 {
			child.failTwice(line)
		}
		lines[strings.ToLower(key)] = child.line
		if !known.read(key, child) {
			child.fail("is an unknown key. %s", suggest(key, slices.Sorted(maps.Keys(known))))
		}
	}
}

// someFields reads a mapping that another program owns, and skips the rest of it.
func (v value) someFields(known fields) {
	for key, child := range v.entries() {
		known.read(key, child)
	}
}

// read reports whether the key is known, in any case. A key without a value
// changes nothing.
func (f fields) read(key string, v value) bool {
	for name, read := range f {
		if strings.EqualFold(name, key) {
			if !isNull(v.node) {
				read(v)
			}
			return true
		}
	}
	return false
}

// section is a reader of a mapping with fixed keys.
func section(known fields) reader { return func(v value) { v.fields(known) } }
