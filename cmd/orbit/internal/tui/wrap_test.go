package tui

import (
	"slices"
	"strings"
	"testing"
)

func TestWrap(t *testing.T) {
	for _, c := range []struct {
		name, line string
		width      int
		want       []string
	}{
		{"empty", "", 10, []string{""}},
		{"exact fit", "one two six", 7, []string{"one two", "six"}},
		{"a flag stays whole", "use --max-cost now", 12, []string{"use", "--max-cost", "now"}},
		{"a path stays whole", "cd /a/very/long/path now", 8, []string{"cd", "/a/very/long/path", "now"}},
		{"indentation is kept", "  one two six", 9, []string{"  one two", "  six"}},
		{"wide characters take two columns", "一二三四五", 5, []string{"一二", "三四", "五"}},
		{"no row starts with a comma", "一二三，四", 6, []string{"一二", "三，四"}},
		{"no row ends with a bracket", "一二（三）", 6, []string{"一二", "（三）"}},
		{"a name in Chinese text stays whole", "修改main.go文件", 8, []string{"修改", "main.go", "文件"}},
		{"a grapheme stays whole", "👩‍👩‍👧👩‍👩‍👧 e\u0301", 2, []string{"👩‍👩‍👧", "👩‍👩‍👧", "e\u0301"}},
	} {
		if got := wrap(c.line, c.width); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func FuzzWrapLosesNothing(f *testing.F) {
	f.Add("  mend 中文，and（more） --flags /a/long/path", uint8(9))
	f.Add("          deep", uint8(3))
	f.Fuzz(func(t *testing.T, line string, width uint8) {
		rows := wrap(line, int(width))
		if got, want := strings.ReplaceAll(strings.Join(rows, ""), " ", ""), strings.ReplaceAll(line, " ", ""); got != want {
			t.Errorf("%q became %q", line, rows)
		}
	})
}

func TestTableLinesUpWideAndColouredCells(t *testing.T) {
	s := Style{Color: true}
	got := table([][]string{{"目标", "a"}, {s.paint(red, "x"), "b"}})
	if want := []string{"目标  a", s.paint(red, "x") + "     b"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestClipEndsTheColourThatItCuts(t *testing.T) {
	s := Style{Color: true, Width: 7}
	if got, want := s.clip(s.paint(red, "一二三四五")), s.paint(red, "一二…"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
