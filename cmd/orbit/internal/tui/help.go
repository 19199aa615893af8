package tui

import "strings"

// A Section is one part of a help page.
type Section struct {
	Title    string
	Verbatim string // lines to copy, which are therefore never wrapped
	Terms    []Term
}

// A Term is a command or a flag.
type Term struct{ Name, Meaning string }

// Help sets a page, leaving out the sections that are empty.
func (s Style) Help(about string, sections []Section) string {
	parts := []string{join(s.block("", plain, about))}
	for _, section := range sections {
		if body := section.Verbatim + join(s.terms(section.Terms)); body != "" {
			parts = append(parts, s.paint(bold, section.Title)+"\n"+body)
		}
	}
	return strings.Join(parts, "\n")
}

func (s Style) terms(terms []Term) []string {
	column := 0
	for _, term := range terms {
		column = max(column, widthOf(term.Name)+4)
	}
	var lines []string
	for _, term := range terms {
		name := "  " + s.paint(cyan, term.Name)
		if s.Width == 0 || s.Width >= 2*column {
			lines = append(lines, s.block(pad(name, column), plain, term.Meaning)...)
		} else {
			lines = append(append(lines, name), s.block("      ", plain, term.Meaning)...)
		}
	}
	return lines
}
