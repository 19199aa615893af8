package settings

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/orbit/orbit/internal/durable"
)

// Update is what [Save] changes. A blank route and the blank fields of a
// provider are left as the file has them.
type Update struct {
	Routes   Routes
	Provider *Provider
}

// saving keeps two requests to the console from undoing each other.
var saving sync.Mutex

// Save changes Orbit's own file, or creates it, and returns its path. file is as
// for [Path]. Other keys and comments are kept. Nothing is written unless the
// result would load.
func Save(file string, update Update) (path string, err error) {
	if path, err = Path(file); err != nil {
		return "", err
	}
	saving.Lock()
	defer saving.Unlock()

	before, err := readText(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", unreadable(path, err)
	}
	after, err := update.apply(path, before)
	if err != nil {
		return "", err
	}
	s, err := loadDSH(path)
	if err != nil {
		return "", err
	}
	if err := s.merge(path, after); err != nil {
		return "", err
	}
	if err := replaceFile(path, after); err != nil {
		return "", refuse(CodeInvalid, "cannot write %s: %v. Check the folder's permissions, or name another file with --settings.", path, err)
	}
	return path, nil
}

// replaceFile writes through a link, as a dotfile manager makes, and keeps the mode.
func replaceFile(path, content string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	mode := fs.FileMode(0o600)
	if info, err := os.Stat(path); err == nil {
		if !info.Mode().IsRegular() {
			return errors.New("it is not a regular file")
		}
		mode = info.Mode().Perm()
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return durable.WriteFile(path, []byte(content), mode)
}

func (u Update) apply(file, before string) (string, error) {
	if strings.ContainsRune(before, utf8.RuneError) {
		return "", refuse(CodeInvalid, "%s holds characters that are not UTF-8, which rewriting it would lose. Save it as UTF-8 first.", file)
	}
	// The YAML library puts stray blank lines around comments that end in CRLF.
	content := strings.ReplaceAll(before, "\r\n", "\n")
	document, err := parse(file, content)
	if err != nil {
		return "", err
	}
	var after bytes.Buffer
	if document == nil {
		after.WriteString(commentLines(content))
		document = &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}
	}
	top := rootValue(file, document)
	if err := u.edit(top); err != nil {
		return "", err
	}
	rehomeAnchors(document, map[*yaml.Node]bool{})
	encoder := yaml.NewEncoder(&after)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(document), encoder.Close()); err != nil {
		return "", refuse(CodeInvalid, "cannot rewrite %s: %v. Edit it by hand.", file, err)
	}
	if content != before {
		return strings.ReplaceAll(after.String(), "\n", "\r\n"), nil
	}
	return after.String(), nil
}

// commentLines rescues the comments of a file without values, which the parser drops.
func commentLines(content string) string {
	var comments strings.Builder
	for line := range strings.SplitSeq(content, "\n") {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") {
			comments.WriteString(line + "\n")
		}
	}
	return comments.String()
}

func (u Update) edit(top value) error {
	// Only a route may be a single value; anything else would be lost here.
	top.someFields(fields{"orbit": func(v value) {
		v.someFields(fields{"providers": func(v value) { v.someFields(nil) }})
	}})
	if top.source.err != nil {
		return top.source.err
	}
	orbit := top.open("orbit")
	if p := u.Provider; p != nil {
		entry := orbit.open("providers").open(p.Name)
		entry.putText("baseURL", p.BaseURL)
		entry.putText("apiKeyEnv", p.APIKeyEnv)
		entry.putText("dialect", p.Dialect)
		if p.ContextWindow != 0 {
			entry.put("contextWindow", &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.Itoa(p.ContextWindow)})
		}
	}
	for _, r := range u.Routes.byRole() {
		if r.Route == (Route{}) {
			continue
		}
		if !r.complete() {
			return refuse(CodeRouteRequired, "the %s needs both a provider and a model.", r.role)
		}
		route := orbit.open(r.role)
		route.putText("provider", r.Provider)
		route.putText("model", r.Model)
		route.putText("reasoningEffort", r.ReasoningEffort)
		if r.ReasoningEffort == "" {
			route.clear("reasoningEffort")
		}
	}
	return top.source.err
}

// open returns the mapping under key, ready to be changed. It is a copy, so the
// aliases of the old one keep their meaning.
func (v value) open(key string) value {
	child := value{&yaml.Node{Kind: yaml.MappingNode}, key, v.line, v.source}
	if old, ok := v.lookup(key); ok && old.node.Kind == yaml.MappingNode {
		*child.node = *old.node
		child.node.Anchor, child.node.Content = "", slices.Clone(old.node.Content)
	}
	v.put(key, child.node)
	return child
}

// index returns where a mapping's own key is, or -1.
func (v value) index(key string) int {
	for i := 0; i+1 < len(v.node.Content); i += 2 {
		if strings.EqualFold(v.node.Content[i].Value, key) {
			return i
		}
	}
	return -1
}

func (v value) put(key string, node *yaml.Node) {
	i := v.index(key)
	if i < 0 {
		v.node.Content = append(v.node.Content, textNode(key), node)
		return
	}
	old := v.node.Content[i+1]
	node.HeadComment, node.LineComment, node.FootComment = old.HeadComment, old.LineComment, old.FootComment
	if node.Kind == yaml.MappingNode && node.LineComment != "" {
		node.Style = yaml.FlowStyle // only then is there one line to end with the comment
	}
	v.node.Content[i+1] = node
}

func (v value) putText(key, text string) {
	if text != "" {
		v.put(key, textNode(text))
	}
}

// clear blanks a key instead of removing it, which keeps its comments and also
// hides a value that a merge brings in.
func (v value) clear(key string) {
	if _, ok := v.lookup(key); ok {
		v.put(key, textNode(""))
	}
}

func textNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if !isWord(text, "._-") {
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

// rehomeAnchors moves each anchored node that an edit displaced to its first
// alias, and turns a second copy of one into an alias.
func rehomeAnchors(node *yaml.Node, placed map[*yaml.Node]bool) {
	for i, child := range node.Content {
		target := resolve(child)
		if target.Anchor == "" || !placed[target] {
			placed[target] = true
			if target.ShortTag() == "!!merge" {
				target.Tag = "" // or the encoder spells it out
			}
			moved := *target
			moved.Content = slices.Clone(target.Content)
			node.Content[i] = &moved
			rehomeAnchors(&moved, placed)
		} else if child == target {
			node.Content[i] = &yaml.Node{Kind: yaml.AliasNode, Value: target.Anchor, Alias: target}
		}
	}
}
