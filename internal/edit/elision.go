package edit

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// placeholder matches a comment that stands in for code that was left out.
var placeholder = sync.OnceValue(func() *regexp.Regexp {
	const (
		opener  = `^(//|#|/\*|\{/\*|\*|<!--|--|;|%|\.\.\.|…|[(\[]\.\.\.)`
		subject = `(code|file|content|contents|implementation|functions?|methods?|class|lines|tests|imports)`
	)
	return regexp.MustCompile(`(?i)` + opener + `(\s*(\.\.\.|…)\s*(\*/\}?|-->)?$|.*(` +
		`\b(unchanged|omitted|for brevity|same as before|(remains?|stays?) the same)\b|` +
		`\b(rest|remainder) of (the )?(\w+ )?` + subject + `\b|` +
		`\b(existing|previous|remaining|original|other) ` + subject + `\s*(\.\.\.|…|here|goes|$)|` +
		`(其余|其他|其它).*(不变|省略)|保持不变|此处省略))`)
})

// checkElision refuses a text that is much shorter than the one it replaces
// and has gained a placeholder comment: saving it would delete code.
func checkElision(before, after string) error {
	const (
		fewestLostLines = 5
		longestComment  = 200
	)
	had, has := strings.Count(before, "\n"), strings.Count(after, "\n")
	if had-has < fewestLostLines || 4*has > 3*had {
		return nil
	}
	var known map[string]bool
	for line := range strings.Lines(after) {
		line = strings.TrimSpace(line)
		if len(line) > longestComment || !placeholder().MatchString(line) {
			continue
		}
		if known == nil {
			known = map[string]bool{}
			for old := range strings.Lines(before) {
				known[strings.TrimSpace(old)] = true
			}
		}
		if !known[line] {
			return fmt.Errorf("the new text has %d lines in place of %d, and %q would be saved as it is, deleting the code that it stands for; give the text in full, or edit only the lines that change", has, had, line)
		}
	}
	return nil
}
