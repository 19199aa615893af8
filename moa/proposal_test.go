package moa

import (
	"fmt"
	"strings"
	"testing"

	"github.com/orbit/orbit/internal/prompt"
	"github.com/orbit/orbit/internal/workspace"
)

var shown = view{
	{Path: "a", Text: "one\ntwo\n# unchanged\n"},
	{Path: "long", Text: "its start\n", Partial: true},
}

// In these replies ' stands for a backtick.
var proposals = []struct{ name, reply, want string }{
	{"whole file", "Prose.\n'''go file=\"x/y.go\"\nA\n\nB\n'''\nProse.", `x/y.go = "A\n\nB\n"`},
	{"other attributes", "'''path=a\n1\n'''\n~~~ c FilePath=.\\d\\b\n2\n~~~", `a = "1\n"; d/b = "2\n"`},
	{"space in the name", "'''file=\"my file\"\n1\n'''", `my file = "1\n"`},
	{"empty file", "'''file=a\n'''", `a = ""`},
	{"CRLF", "'''file=a \r\n1\r\n''' \r\n", `a = "1\n"`},
	{"headings", "### File: 'a'\n\n'''go\n1\n'''\n**File: b**\n'''\n2\n'''\n**File:** c\n'''\n3\n'''", `a = "1\n"; b = "2\n"; c = "3\n"`},
	{"heading far above", "File: a\nRun this:\n'''\nmake\n'''", "it proposes no file"},
	{"in a list", "1. This:\n   '''py file=a\n   if x:\n\n       y\n   '''", `a = "if x:\n\n    y\n"`},
	{"only the fence is indented", " '''file=a\nif x:\n  y\n'''", `a = "if x:\n  y\n"`},
	{"longer fence", "''''file=a\n'''\nDELETE_FILE: b\n'''\n''''", `a = "'''\nDELETE_FILE: b\n'''\n"`},
	{"nested language", "'''md file=a\n'''sh\nmake\n'''\nEnd\n'''", `a = "'''sh\nmake\n'''\nEnd\n"`},
	{"an example is no proposal", "''''\n'''file=a\n1\n'''\n''''", "it proposes no file"},
	{"the first whole file stands", "'''file=a\n1\n'''\n'''file=./a\n2\n'''", `a = "1\n"`},
	{"a slash before a file that was shown", "'''file=/a\n1\n'''\n'''file=/etc/a\n2\n'''", `a = "1\n"; /etc/a = "2\n"`},
	{"deletion", "DELETE_FILE: 'a'", "a deleted"},
	{"dressed deletions", "- 'DELETE_FILE: a'\n  **DELETE_FILE: b**\n2. **DELETE_FILE:** _c_", "a deleted; b deleted; _c_ deleted"},
	{"fenced deletions", "'''file=c\n1\n'''\n'''\nDELETE_FILE: a\n'''\n'''file=b\nDELETE_FILE: b\n'''", `c = "1\n"; a deleted; b deleted`},
	{"a command after a file", "'''file=a\n1\n'''\n\nRun:\n'''\nmake\n'''", `a = "1\n"`},
	{"a file that is a patch", "'''diff file=fix.patch\n@@ -1 +1 @@\n'''", `fix.patch = "@@ -1 +1 @@\n"`},
	{"edits", "'''file=long\n<<<<<<< SEARCH \n1\n2\n=======\n3\n>>>>>>> REPLACE\n<<<<<<< SEARCH\n4\n=======\n5\n>>>>>>> REPLACE\n'''", `long [{"1\n2" "3"} {"4" "5"}]`},
	{"removing a line", "'''file=a\n<<<<<<< SEARCH\none\n=======\n>>>>>>> REPLACE\n<<<<<<< SEARCH\nwo\n=======\n>>>>>>> REPLACE\n'''", `a [{"one\n" ""} {"wo" ""}]`},
	{"a comment that was there", "'''file=a\n# unchanged\n'''", `a = "# unchanged\n"`},
	{"a real comment", "'''file=a\n// The input is unchanged on error.\n'''", `a = "// The input is unchanged on error.\n"`},

	{"nothing", "", "it proposes no file"},
	{"cut off", "'''file=a\n1\n", "the block for a never ends"},
	{"a missing fence", "'''go file=a\n1\n'''go file=b\n2\n'''", "the block for a never ends"},
	{"a bare fence in prose", "'''file=a.md\nTitle\n'''\n\nmake\n'''\nEnd\n'''", "it is unclear where the block for a.md ends; a file that holds fences needs a longer one"},
	{"a bare fence in code", "'''file=a.py\nUsage:\n'''\nf()\n'''\ndef f(): pass\n'''", "it is unclear where the block for a.py ends; a file that holds fences needs a longer one"},
	{"a diff by its language", "'''diff file=a\n-one\n+1\n'''", "it gives a as a diff, which would be saved in place of the file"},
	{"a diff by its header", "'''file=a\n--- a/a\n+++ b/a\n-one\n'''", "it gives a as a diff, which would be saved in place of the file"},
	{"short marks", "'''file=a\n<<<<<< SEARCH\none\n======\n1\n>>>>>> REPLACE\n'''", `an edit of a has the malformed line "<<<<<< SEARCH"`},
	{"no opening mark", "'''file=a\none\n=======\n1\n  >>>>>>> REPLACE\n'''", `an edit of a has the malformed line ">>>>>>> REPLACE"`},
	{"half an edit", "'''file=a\n<<<<<<< SEARCH\n1\n=======\n2\n'''", "an edit of a lacks its ======= or >>>>>>> REPLACE line"},
	{"an unclear edit", "'''file=a\n<<<<<<< SEARCH\nHeading\n=======\n=======\n2\n>>>>>>> REPLACE\n'''", "an edit of a has two ======= lines, so it is unclear where its old text ends"},
	{"deleted and written", "DELETE_FILE: a\n'''file=a\n1\n'''", "it both deletes and writes a"},
	{"seen in part", "'''file=./long\n1\n'''", "it replaces all of long, having seen only a part"},
	{"left out", "'''file=a\n1\n\t// unchanged\n'''", `it leaves a part of a out, with "// unchanged"`},
	{"the rest left out", "'''file=a\n/* ... rest of the file unchanged ... */\n'''", `it leaves a part of a out, with "/* ... rest of the file unchanged ... */"`},
	{"existing code", "'''file=b\n# ... existing code ...\n'''", `it leaves a part of b out, with "# ... existing code ..."`},
}

func ticks(s string) string { return strings.ReplaceAll(s, "'", "`") }

func describe(reply string) string {
	changes, err := parse(reply)
	if err == nil {
		err = shown.fit(changes)
	}
	if err != nil {
		return err.Error()
	}
	var parts []string
	for _, change := range changes {
		switch {
		case change.Delete:
			parts = append(parts, change.Path+" deleted")
		case change.Content != nil:
			parts = append(parts, fmt.Sprintf("%s = %q", change.Path, *change.Content))
		default:
			parts = append(parts, fmt.Sprintf("%s %q", change.Path, change.Edits))
		}
	}
	return strings.Join(parts, "; ")
}

func TestProposals(t *testing.T) {
	for _, c := range proposals {
		if got := describe(ticks(c.reply)); got != ticks(c.want) {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, ticks(c.want))
		}
	}
}

func TestAProposalHasAtMost64Files(t *testing.T) {
	var reply strings.Builder
	for n := 1; n <= 65; n++ {
		fmt.Fprintln(&reply, "DELETE_FILE:", n)
		if changes, err := parse(reply.String()); (err != nil) != (n == 65) || err == nil && len(changes) != n {
			t.Fatalf("%d files gave %d changes, %v", n, len(changes), err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range proposals {
		f.Add(ticks(c.reply))
	}
	f.Fuzz(func(t *testing.T, input string) {
		changes, err := parse(input)
		if err == nil {
			checkWellFormed(t, changes)
			_ = shown.fit(changes)
		}

		// Any text survives as a file, in a fence that is long enough.
		content := strings.TrimSuffix(input, "\n") + "\n"
		if strings.Contains(content, "\r") || strings.Contains(content, searchMark) ||
			strings.Contains(content, "DELETE_FILE") || syntax().diff.MatchString(content) {
			return
		}
		changes, err = parse("File: a\n" + prompt.Fenced(content))
		if err != nil || len(changes) != 1 || *changes[0].Content != content {
			t.Fatalf("%q came back as %+v, %v", content, changes, err)
		}
	})
}

func checkWellFormed(t *testing.T, changes []workspace.FileChange) {
	paths := map[string]bool{}
	for _, change := range changes {
		if writes := change.Content != nil || len(change.Edits) > 0; writes == change.Delete || paths[change.Path] {
			t.Fatalf("%+v is repeated, or not one kind of change", change)
		}
		paths[change.Path] = true
	}
	if len(changes) == 0 || len(changes) > workspace.MaxProposalFiles {
		t.Fatalf("%d changes", len(changes))
	}
}

func TestTheLastWinnerLineCounts(t *testing.T) {
	for answer, want := range map[string]int{
		"WINNER_CANDIDATE_INDEX: 1\nOn reflection:\nwinner_candidate_index : 3": 3,
		"**WINNER_CANDIDATE_INDEX**：**2**":                                      2,
		"WINNER_CANDIDATE_INDEX: `2`":                                           2,
		"WINNER_CANDIDATE_INDEX: Candidate 3":                                   3,
		"WINNER_CANDIDATE_INDEX: N":                                             0,
		"Candidate 2 wins.":                                                     0,
	} {
		if got := pick(answer); got != want {
			t.Errorf("%q picks %d", answer, got)
		}
	}
}
