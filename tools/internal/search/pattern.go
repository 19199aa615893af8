package search

import (
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxPattern = 10_000
	maxNeedles = 32
	// A shorter needle is taken to be in many lines.
	shortestRare = 5
)

// A Pattern is a regular expression that is matched line by line.
type Pattern struct {
	exact *regexp.Regexp
	tree  *syntax.Regexp
	// Every matching line holds one of the needles, which are far quicker to
	// look for than the expression. With none, every line is tried.
	needles []needle
	folded  bool // the needles are to be found in text with A to Z lowered
	rare    bool // the needles should rule out most lines
}

// Compile parses RE2 syntax. Its errors are written for a model.
func Compile(expression string) (*Pattern, error) {
	if expression == "" || len(expression) > maxPattern {
		return nil, fmt.Errorf("the pattern must have 1 to %d bytes", maxPattern)
	}
	exact, err := regexp.Compile(expression)
	if err != nil {
		return nil, fmt.Errorf(`%w; put \ before ( ) [ ] { } . * + ? | to match them as text; RE2 has no look-around or back-references`, err)
	}
	p := &Pattern{exact: exact}
	if p.tree, err = syntax.Parse(expression, syntax.Perl); err != nil {
		return nil, err
	}
	needles := p.required(p.tree)
	if len(needles) > 0 && !slices.ContainsFunc(needles, func(needle string) bool { return !strings.Contains(needle, "\n") }) {
		return nil, errors.New("a pattern matches within one line; search for one of the lines, then read the file")
	}
	p.rare = shortest(needles) >= shortestRare
	for _, required := range needles {
		text := []byte(required)
		if p.folded {
			lower(text)
		}
		p.needles = append(p.needles, newNeedle(text))
	}
	if p.folded && len(needles) > 0 {
		// The only characters beyond ASCII that fold into it: Kelvin sign, long s.
		p.needles = append(p.needles, newNeedle([]byte("\u212A")), newNeedle([]byte("\u017F")))
	}
	return p, nil
}

// required returns texts of which every match of re holds at least one, or nil.
func (p *Pattern) required(re *syntax.Regexp) []string {
	switch re.Op {
	case syntax.OpLiteral:
		folds := re.Flags&syntax.FoldCase != 0
		p.folded = p.folded || folds
		runs := strings.FieldsFunc(string(re.Rune), func(r rune) bool {
			// U+FFFD also matches any invalid byte.
			return r == utf8.RuneError || folds && r >= utf8.RuneSelf && unicode.SimpleFold(r) != r
		})
		if len(runs) > 0 {
			return []string{slices.MaxFunc(runs, byLength)}
		}
	case syntax.OpCapture, syntax.OpPlus:
		return p.required(re.Sub[0])
	case syntax.OpRepeat:
		if re.Min > 0 {
			return p.required(re.Sub[0])
		}
	case syntax.OpConcat:
		var best []string
		for _, sub := range re.Sub {
			if texts := p.required(sub); shortest(texts) > shortest(best) {
				best = texts
			}
		}
		return best
	case syntax.OpAlternate:
		var all []string
		for _, sub := range re.Sub {
			texts := p.required(sub)
			if all = append(all, texts...); texts == nil || len(all) > maxNeedles {
				return nil
			}
		}
		return all
	}
	return nil
}

func byLength(a, b string) int { return len(a) - len(b) }

func shortest(texts []string) int {
	if texts == nil {
		return 0
	}
	return len(slices.MinFunc(texts, byLength))
}

// lower turns A to Z into a to z in place, eight bytes at a time. No byte moves.
func lower(text []byte) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		low := word &^ highs
		isUpper := (low + (0x80-'A')*ones) &^ (low + (0x80-'Z'-1)*ones) &^ word & highs
		binary.LittleEndian.PutUint64(text, word|isUpper>>2)
	}
	for i, b := range text {
		if 'A' <= b && b <= 'Z' {
			text[i] = b + 'a' - 'A'
		}
	}
}
