// Package tui shows runs to people: progress as it happens, a live view on a
// terminal, and the reports of the other commands.
//
// Text from models and files reaches the screen only through functions that make
// its control characters visible: Style.block, oneLine, [Style.Diff] and [JSON].
package tui

import (
	"os"
	"slices"
	"strings"

	"github.com/clipperhouse/displaywidth"
	"golang.org/x/term"

	"github.com/orbit/orbit/internal/text"
)

// A Style is what an output can show. The zero Style suits a pipe.
type Style struct {
	Color bool
	Width int // in columns; with 0, nothing is wrapped or clipped
}

// StyleOf looks at a file without asking the terminal anything.
func StyleOf(file *os.File) Style {
	if !term.IsTerminal(int(file.Fd())) {
		return Style{}
	}
	width, _ := size(file)
	return Style{Color: redraws(file) && os.Getenv("NO_COLOR") == "", Width: width}
}

// narrow reports whether things that usually stand side by side must be stacked.
func (s Style) narrow() bool { return s.Width > 0 && s.Width < 60 }

func redraws(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" && takesEscapes(file)
}

func size(file *os.File) (width, height int) {
	width, height, err := term.GetSize(int(file.Fd()))
	if err != nil || width < 1 || height < 1 {
		return 80, 24
	}
	return width, height
}

// An ink is an SGR parameter. Only the terminal's own palette is used, so that
// every theme reads well.
type ink string

const (
	plain  ink = ""
	bold   ink = "1"
	faint  ink = "2"
	red    ink = "31"
	green  ink = "32"
	yellow ink = "33"
	cyan   ink = "36"
)

func (s Style) paint(color ink, words string) string {
	if !s.Color || color == plain || words == "" {
		return words
	}
	return "\x1b[" + string(color) + "m" + words + "\x1b[0m"
}

// A mark says how something stands, also without its colour.
type mark struct {
	glyph string
	color ink
}

var (
	good    = mark{"✓", green}
	bad     = mark{"✗", red}
	caution = mark{"!", yellow}
	active  = mark{"▸", cyan}
	waiting = mark{"○", faint}
)

func verdict(passed bool) mark {
	if passed {
		return good
	}
	return bad
}

func (s Style) mark(m mark) string { return s.paint(m.color, m.glyph) + " " }

func measure() displaywidth.Options { return displaywidth.Options{ControlSequences: true} }

func widthOf(words string) int { return measure().String(words) }

func pad(words string, width int) string {
	return words + strings.Repeat(" ", max(0, width-widthOf(words)))
}

func truncate(line string, width int) string { return measure().TruncateString(line, width, "…") }

// clip keeps a line off the last column, where terminals differ about wrapping.
func (s Style) clip(line string) string {
	if s.Width == 0 {
		return line
	}
	return truncate(line, max(1, s.Width-1))
}

// oneLine folds foreign text into a safe line.
func oneLine(words string) string { return text.Safe(text.Line(words, 300)) }

// block sets foreign text after a prefix, and keeps its other lines under the first.
func (s Style) block(prefix string, color ink, words string) []string {
	const narrowest = 8
	indent := widthOf(prefix)
	var lines []string
	for paragraph := range strings.SplitSeq(strings.TrimRight(text.Safe(words), "\n"), "\n") {
		rows := []string{paragraph}
		if s.Width > 0 {
			rows = wrap(strings.ReplaceAll(paragraph, "\t", "    "), max(narrowest, s.Width-1-indent))
		}
		for _, row := range rows {
			lines = append(lines, strings.TrimRight(prefix+s.paint(color, row), " "))
			prefix = strings.Repeat(" ", indent)
		}
	}
	return lines
}

// fits reports whether clipping would leave all the lines whole.
func (s Style) fits(lines ...string) bool {
	return !slices.ContainsFunc(lines, func(line string) bool { return s.clip(line) != line })
}

// pack sets safe phrases in a row, and starts another only between two of them.
func (s Style) pack(phrases []string) []string {
	var lines []string
	for _, phrase := range phrases {
		if last := len(lines) - 1; last >= 0 && s.fits(lines[last]+separator+phrase) {
			lines[last] += separator + phrase
		} else {
			lines = append(lines, phrase)
		}
	}
	return lines
}

// table lines up rows of safe cells. The last cell of a row is not padded.
func table(rows [][]string) []string {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], widthOf(cell))
		}
	}
	lines := make([]string, len(rows))
	for n, row := range rows {
		for i, cell := range row {
			lines[n] += pad(cell, widths[i]+2)
		}
		lines[n] = strings.TrimRight(lines[n], " ")
	}
	return lines
}

func join(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}
