package settings

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/orbit/orbit/internal/text"
)

const (
	maxFileBytes = 1 << 20
	maxValues    = 200_000 // with aliases expanded
	maxDepth     = 64
)

func readText(file string) (string, error) {
	f, err := os.Open(file)
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if err = errors.Join(err, f.Close()); err != nil {
		return "", err
	}
	if len(data) > maxFileBytes {
		return "", errors.New("it is larger than the limit of 1 MiB")
	}
	return text.Decode(data), nil
}

func unreadable(file string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return refuse(CodeInvalid, "cannot read %s: %v. Check that this is the right file and that you may read it.", file, err)
}

// parse returns the file's one YAML document, or nil if it has none.
func parse(file, content string) (*yaml.Node, error) {
	if at := strings.IndexFunc(content, isControl); at >= 0 {
		return nil, refuse(CodeInvalid, "%s, line %d: a control character, so this is not plain text. Save the file as UTF-8.",
			file, 1+strings.Count(content[:at], "\n"))
	}
	var found *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(content)); ; {
		document := new(yaml.Node)
		switch err := decoder.Decode(document); {
		case errors.Is(err, io.EOF):
			return found, nil
		case err != nil:
			return nil, syntaxError(file, content, err)
		case isNull(document.Content[0]):
			continue
		case found != nil:
			return nil, refuse(CodeInvalid, "%s, line %d: a second YAML document starts here. Remove the `---` and join the two.", file, document.Line)
		}
		if budget := maxValues; !fits(document, maxDepth, &budget) {
			return nil, refuse(CodeInvalid, "%s has more than %d values or %d levels once its aliases are expanded. Remove the aliases or the nesting.", file, maxValues, maxDepth)
		}
		found = document
	}
}

func isControl(r rune) bool { return r < ' ' && r != '\t' && r != '\n' && r != '\r' }

// fits walks the tree as a reader would, through aliases, and gives up as soon
// as it has seen too much. Later walks can then recurse freely.
func fits(node *yaml.Node, depth int, budget *int) bool {
	// A long text counts as many values, since each alias of it is read again.
	if *budget -= 1 + len(resolve(node).Value)/64; *budget < 0 || depth < 0 {
		return false
	}
	for _, child := range resolve(node).Content {
		if !fits(child, depth-1, budget) {
			return false
		}
	}
	return true
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }

// syntaxError adds the usual remedy to the parser's message. It never quotes a
// line, which might hold a key.
func syntaxError(file, content string, err error) error {
	problem := strings.TrimPrefix(err.Error(), "yaml: ")
	if line, slip := editorSlip(content); slip != "" {
		return refuse(CodeInvalid, "%s, line %d: %s", file, line, slip)
	}
	remedy := "Check the indentation, brackets and quotes there and on the lines around it."
	switch {
	case strings.Contains(problem, "escape") || strings.Contains(problem, "hexdecimal"):
		remedy = `A backslash is special in double quotes; put a Windows path in single quotes, as 'C:\tools'.`
	case strings.Contains(problem, "anchor"):
		problem = "an alias has no anchor"
		fallthrough
	case strings.Contains(problem, "alphabetic or numeric"):
		remedy = `Put a key or value that starts with * or & in quotes, as "**/*_test.go".`
	}
	if strings.HasPrefix(problem, "line ") {
		return refuse(CodeInvalid, "%s, %s. %s", file, problem, remedy)
	}
	return refuse(CodeInvalid, "%s: %s. %s", file, problem, remedy)
}

const noBreakSpace = "\u00a0"

// editorSlip looks for the usual causes of a syntax error that are hard to see,
// or for which the parser blames another line.
func editorSlip(content string) (lineNumber int, slip string) {
	isJSON := strings.HasPrefix(strings.TrimSpace(content), "{")
	for line := range strings.Lines(content) {
		lineNumber++
		switch line = strings.TrimLeft(line, " "); {
		case strings.HasPrefix(line, "\t") && !isJSON:
			return lineNumber, "indented with a tab, which YAML forbids. Indent with spaces."
		case strings.HasPrefix(line, "```"):
			return lineNumber, "a Markdown fence was copied in. Remove the lines of backticks."
		case strings.Contains(line, noBreakSpace) && !strings.HasPrefix(line, "#"):
			return lineNumber, "a no-break space, as in a copy from a web page. Type an ordinary space instead."
		}
	}
	return 0, ""
}

func describe(node *yaml.Node) string {
	switch node.Kind {
	case yaml.MappingNode:
		return "a mapping"
	case yaml.SequenceNode:
		return "a list"
	default:
		return fmt.Sprintf("%q", text.Line(node.Value, 60))
	}
}
