package edit

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/orbit/orbit/internal/property"
)

func TestReplaceKeepsEveryOtherByte(t *testing.T) {
	for name, c := range map[string]struct {
		content, before, after, want string
		all                          bool
	}{
		"BOM and CRLF":         {content: "\xEF\xBB\xBFa\r\nb\r\n", before: "a\nb", after: "a\nc", want: "\xEF\xBB\xBFa\r\nc\r\n"},
		"GBK elsewhere":        {content: "// \xd6\xd0\xce\xc4\nx=1\n", before: "x=1", after: "x=2", want: "// \xd6\xd0\xce\xc4\nx=2\n"},
		"no final newline":     {content: "echo 1", before: "1", after: "2", want: "echo 2"},
		"CRLF quoted, LF file": {content: "a\nb\n", before: "a\r\nb", after: "a\r\nc", want: "a\nc\n"},
		"a line added to CRLF": {content: "a\r\nb\r\n", before: "a", after: "a\nz", want: "a\r\nz\r\nb\r\n"},
		"mixed endings":        {content: "a\r\nb\nc\r\nd\n", before: "a\nb\nc\n", after: "x\nb\nc\n", want: "x\r\nb\nc\r\nd\n"},
		"starts at a line end": {content: "a\r\nb\r\n", before: "\nb", after: "", want: "a\r\n"},
		"UTF-16":               {content: "\xFF\xFEa\x00\r\x00\n\x00", before: "a", after: "é", want: "\xFF\xFE\xe9\x00\r\x00\n\x00"},
		"not a pattern":        {content: "a.*b", before: ".*", after: "$1", want: "a$1b"},
		"all":                  {content: "x\r\nx\r\n", before: "x", after: "xx", all: true, want: "xx\r\nxx\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := Replace([]byte(c.content), c.before, c.after, c.all)
			if err != nil || string(got) != c.want {
				t.Fatalf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}

func TestReplaceExplainsARefusal(t *testing.T) {
	const source = "package p\n\nfunc total(items []int) int {\n\treturn sum(items)\n}\n"
	long := strings.Repeat("work()\n", 30)
	for name, c := range map[string]struct{ content, before, after, want string }{
		"spaces for tabs": {source, "    return sum(items)\n}", "x", "only in tabs, spaces or line breaks"},
		"nearest lines":   {source, "    return sum(items)\n}", "x", "4\t\treturn sum(items)"},
		"a near miss":     {source, "func totals(item []int)", "x", "3\tfunc total(items []int) int {"},
		"nothing alike":   {long, "QQQQ", "x", "read the file again"},
		"a short file":    {source, "QQQQ", "x", "holds only:\n1\tpackage p"},
		"empty file":      {"", "a", "b", "not in the file"},
		"twice":           {"a\nb\na\n", "a", "c", "2 times (at lines 1, 3)"},
		"overlapping":     {"aaa", "aa", "b", "2 times"},
		"empty":           {source, "", "x", "empty"},
		"no change":       {source, "sum", "sum", "the same"},
		"UTF-8 into GBK":  {"\xd6\xd0 x", "x", "文", "not UTF-8"},
		"damaged UTF-16":  {"\xFF\xFEa\x00b", "a", "b", "damaged"},
		"placeholder":     {long, long, "work()\n// ... existing code ...\n", "deleting the code"},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := Replace([]byte(c.content), c.before, c.after, false)
			if got != nil || err == nil || !strings.Contains(err.Error(), c.want) {
				t.Fatalf("got %q, %v; want an error with %q", got, err, c.want)
			}
		})
	}
}

func TestReplaceRefusesAHugeResult(t *testing.T) {
	many := strings.Repeat("a", 1<<16)
	if _, err := Replace([]byte(many), "a", many, true); err == nil {
		t.Fatal("a 4 GiB result was accepted")
	}
}

func TestRewriteKeepsTheFilesConventions(t *testing.T) {
	for _, c := range []struct{ content, text, want string }{
		{"", "a\r\nb\n", "a\r\nb\n"},
		{"\xEF\xBB\xBFa\r\nb\r\n", "a\nc\n", "\xEF\xBB\xBFa\r\nc\r\n"},
		{"\xEF\xBB\xBFa\n", "\uFEFFb\n", "\xEF\xBB\xBFb\n"},
		{"a\r\nb\nc\n", "a\nb\nd", "a\r\nb\nd"},
		{"\xFE\xFF\x00a", "b", "\xFE\xFF\x00b"},
	} {
		if got, err := Rewrite([]byte(c.content), c.text); err != nil || string(got) != c.want {
			t.Errorf("Rewrite(%q, %q) = %q, %v; want %q", c.content, c.text, got, err, c.want)
		}
	}
}

func TestRewriteRefusesOnlyElidedContent(t *testing.T) {
	content := []byte("// Input is left unchanged.\n" + strings.Repeat("work()\n", 300))
	for line, refused := range map[string]bool{
		"// rest unchanged":                true,
		"# ... rest of the file ...":       true,
		"  /* ... */":                      true,
		"<!-- existing content here -->":   true,
		"// 其余代码保持不变":                      true,
		"// Input is left unchanged.":      false,
		"// Sum adds the remaining items.": false,
		"status = unchanged":               false,
		"    ...":                          false,
	} {
		if _, err := Rewrite(content, "a()\n"+line+"\n"); (err != nil) != refused {
			t.Errorf("%q: error %v, want refused %v", line, err, refused)
		}
	}
	if _, err := Rewrite(content, string(content)+"// rest unchanged\n"); err != nil {
		t.Errorf("a file that did not shrink was refused: %v", err)
	}
}

func TestReplaceTouchesOnlyTheMatch(t *testing.T) {
	pieces := func(of ...string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOf(rapid.SampledFrom(of)), func(s []string) string { return strings.Join(s, "") })
	}
	around, inside := pieces("a", "\n", "\r\n", "\xd6\xd0", "\t"), pieces("b", "\n", "\r\n")
	property.Check(t, func(t *rapid.T) {
		head, tail := around.Draw(t, "head"), around.Draw(t, "tail")
		match, after := "<"+inside.Draw(t, "match")+">", toLF(inside.Draw(t, "after"))
		got, err := Replace([]byte(head+match+tail), toLF(match), after, false)
		middle, keptHead := strings.CutPrefix(string(got), head)
		middle, keptTail := strings.CutSuffix(middle, tail)
		if err != nil || !keptHead || !keptTail || toLF(middle) != after {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func FuzzReplace(f *testing.F) {
	f.Add([]byte("a\r\nb\n"), "a\nb", "c", true)
	f.Add([]byte("\xFF\xFEa\x00"), "\n\n", "c", false)
	f.Fuzz(func(t *testing.T, content []byte, before, after string, all bool) {
		if got, err := Replace(content, before, after, all); err != nil && got != nil {
			t.Fatalf("both a result and the error %v", err)
		}
	})
}
