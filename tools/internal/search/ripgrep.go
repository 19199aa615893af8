package search

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// shortlist has ripgrep pick the files that may match. Which files are searched
// and which lines match is still decided here, so its own ideas of ignore files
// and regular expressions cannot change a result.
func (t Tree) shortlist(ctx context.Context, query Query, names []string) ([]string, error) {
	args := []string{"--no-config", "--files-with-matches", "--null", "--text", "--no-mmap", "--regexp", loosen(query.Pattern.tree), "--"}
	for _, name := range names {
		args = append(args, "./"+name) // a bare - would mean standard input
	}
	command := exec.CommandContext(ctx, query.Ripgrep, args...)
	command.Dir, command.Env = t.Root.Name(), []string{}
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || exit.ExitCode() != 1) { // 1: no match
		return nil, err
	}
	listed := map[string]bool{}
	for name := range strings.SplitSeq(string(output), "\x00") {
		listed[strings.TrimPrefix(name, "./")] = true
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !listed[name] }), nil
}

// loosen writes an expression in ripgrep's syntax that matches at least the
// lines that re does. The dialects disagree on \w, \b, $ before CR and invalid
// UTF-8, so classes are spelt out and assertions are dropped.
func loosen(re *syntax.Regexp) string {
	var parts []string
	for _, sub := range re.Sub {
		parts = append(parts, "(?:"+loosen(sub)+")")
	}
	switch re.Op {
	case syntax.OpLiteral:
		for _, r := range re.Rune {
			class := []rune{r, r}
			for other := unicode.SimpleFold(r); other != r && re.Flags&syntax.FoldCase != 0; other = unicode.SimpleFold(other) {
				class = append(class, other, other)
			}
			parts = append(parts, loosenClass(class))
		}
		return strings.Join(parts, "")
	case syntax.OpCharClass:
		return loosenClass(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return loosenClass([]rune{0, unicode.MaxRune})
	case syntax.OpCapture, syntax.OpConcat:
		return strings.Join(parts, "")
	case syntax.OpAlternate:
		return strings.Join(parts, "|")
	case syntax.OpStar:
		return parts[0] + "*"
	case syntax.OpPlus:
		return parts[0] + "+"
	case syntax.OpQuest:
		return parts[0] + "?"
	case syntax.OpRepeat:
		if re.Max < 0 {
			return fmt.Sprintf("%s{%d,}", parts[0], re.Min)
		}
		return fmt.Sprintf("%s{%d,%d}", parts[0], re.Min, re.Max)
	}
	return "a{0}"
}

// loosenClass takes pairs of first and last characters.
func loosenClass(ranges []rune) string {
	class, invalid := "", ""
	for pair := range slices.Chunk(ranges, 2) {
		if class += fmt.Sprintf(`\x{%X}`, pair[0]); pair[1] > pair[0] {
			class += fmt.Sprintf(`-\x{%X}`, pair[1])
		}
		if pair[0] <= utf8.RuneError && utf8.RuneError <= pair[1] {
			invalid = `|(?-u:[\x80-\xFF])`
		}
	}
	if len(ranges) == 2 && ranges[0] == ranges[1] && invalid == "" {
		return class
	}
	return "(?:[" + class + "]" + invalid + ")"
}
