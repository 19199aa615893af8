package guards

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// fields turns words into arguments. Globs stay as they are.
func (s *shell) fields(words []*syntax.Word) []string {
	const fieldCost = 16
	var fields []string
	for _, word := range words {
		for _, alternative := range braces(word) {
			value := s.word(alternative)
			if !s.spend(fieldCost) {
				return nil
			}
			if splits(alternative) {
				fields = append(fields, strings.Fields(value)...)
			} else {
				fields = append(fields, value)
			}
		}
	}
	return fields
}

func splits(word *syntax.Word) bool {
	if len(word.Parts) != 1 {
		return false
	}
	switch word.Parts[0].(type) {
	case *syntax.ParamExp, *syntax.CmdSubst:
		return true
	}
	return false
}

// braces returns the first few words that {a,b} makes.
func braces(word *syntax.Word) []*syntax.Word {
	const maxBytes, maxWords = 512, 32
	split := *word // SplitBraces changes its argument
	if word.End().Offset()-word.Pos().Offset() > maxBytes || !syntax.SplitBraces(&split) {
		return []*syntax.Word{word}
	}
	var words []*syntax.Word
	for alternative, err := range expand.BracesSeq(nil, &split) {
		if err != nil || len(words) == maxWords {
			break
		}
		words = append(words, alternative)
	}
	return words
}

// word returns a word's value, and judges the commands substituted in it.
func (s *shell) word(word *syntax.Word) string {
	if word == nil || len(word.Parts) == 0 {
		return ""
	}
	value := s.parts(word.Parts, "")
	if first, ok := word.Parts[0].(*syntax.Lit); ok && (first.Value == "~" || strings.HasPrefix(first.Value, "~/")) {
		return s.vars["HOME"] + strings.TrimPrefix(value, "~")
	}
	return value
}

// parts joins the pieces of a word, in which a backslash quotes the characters
// in escapable, or any if that is empty.
func (s *shell) parts(parts []syntax.WordPart, escapable string) string {
	defer s.leave()
	if !s.enter() {
		return ""
	}
	var value strings.Builder
	for _, part := range parts {
		piece := s.part(part, escapable)
		if !s.spend(len(piece)) {
			return ""
		}
		value.WriteString(piece)
	}
	return value.String()
}

func (s *shell) part(part syntax.WordPart, escapable string) string {
	switch part := part.(type) {
	case *syntax.Lit:
		return unescape(part.Value, escapable)
	case *syntax.SglQuoted:
		if part.Dollar {
			if value, _, err := expand.Format(&expand.Config{}, part.Value, nil); err == nil {
				return value
			}
		}
		return part.Value
	case *syntax.DblQuoted:
		return s.parts(part.Parts, "$`\"\\")
	case *syntax.CmdSubst:
		defer s.subshell()()
		return strings.TrimRight(s.statements(part.Stmts, ""), "\n")
	case *syntax.ProcSubst:
		defer s.subshell()()
		return derivedFrom(s.statements(part.Stmts, ""))
	case *syntax.ParamExp:
		return s.parameter(part)
	}
	s.walk(part, "")
	return unknown
}

func (s *shell) parameter(p *syntax.ParamExp) string {
	s.walk(p, "")
	checked := p.Exp != nil && (p.Exp.Op == syntax.ErrorUnset || p.Exp.Op == syntax.ErrorUnsetOrNull)
	if p.Param == nil || p.Length || p.Excl || p.Index != nil || p.Slice != nil || p.Repl != nil || p.Exp != nil && !checked {
		return unknown
	}
	name := p.Param.Value
	value, assigned := s.vars[name]
	switch {
	case name == "PWD":
		return s.dir
	case assigned:
		return value
	case checked || !syntax.ValidName(name):
		return unknown
	}
	return unassigned
}

func unescape(literal, escapable string) string {
	if !strings.Contains(literal, `\`) {
		return literal
	}
	var value strings.Builder
	for i := 0; i < len(literal); i++ {
		if literal[i] == '\\' && i+1 < len(literal) && (escapable == "" || strings.IndexByte(escapable, literal[i+1]) >= 0) {
			i++
		}
		value.WriteByte(literal[i])
	}
	return value.String()
}
