package prompt

import (
	"testing"
	"testing/fstest"
)

func TestTemplatesShareTheirPartsAndLeaveDataAlone(t *testing.T) {
	set := NewSet(fstest.MapFS{
		"p/shared.md": {Data: []byte(`{{define "goal"}}Goal: {{.}}{{end}}`)},
		"p/a.md":      {Data: []byte("\n{{template \"goal\" .}}\n{{define \"code\"}}{{fenced .}}{{end}}")},
	}, "p/shared.md")
	for _, c := range [][2]string{
		{set.Render("p/a.md", "<b> {{.}}"), "Goal: <b> {{.}}"},
		{set.Part("p/a.md", "code", "a\n"), "```\na\n```"},
		{set.Part("p/a.md", "code", "` ````"), "`````\n` ````\n`````"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
