package workspace

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/internal/checkpoint"
	"github.com/orbit/orbit/internal/text"
)

const (
	diffBudget = 24_000
	// maxDiffFiles is how many files share the budget; the rest are counted.
	maxDiffFiles = 80
	maxDiffInput = 4 << 20
)

// Diff returns the run's changes, or one step's, as a patch in git's format. It
// writes nothing, so it may be called while another process drives the run.
func (w *Workspace) Diff(step string) (string, error) {
	return w.holding(func() (string, error) {
		if _, err := w.begun(step); err != nil || w.store.Number() == 0 {
			return "", err
		}
		if err := w.surveySecrets(); err != nil { // the caller masks the patch
			return "", err
		}
		var pending []checkpoint.Change
		if len(w.ledger.spans) > 0 {
			var err error
			if pending, err = w.store.Pending(); err != nil {
				return "", err
			}
		}
		pick := every
		if step != "" {
			pick = madeBy(step)
		}
		trails := trailsOf(w.history(pending), pick)
		patches, err := w.patches(trails, changedFiles(trails))
		return strings.Join(patches, ""), err
	})
}

func (w *Workspace) fairDiff(trails map[string]trail) (string, error) {
	names := changedFiles(trails)
	patches, err := w.patches(trails, names[:min(len(names), maxDiffFiles)])
	if more := len(names) - maxDiffFiles; more > 0 {
		patches = append(patches, fmt.Sprintf("[%d more files changed]\n", more))
	}
	return joinFairly(patches), err
}

func (w *Workspace) patches(trails map[string]trail, names []string) ([]string, error) {
	patches := make([]string, len(names))
	for i, name := range names {
		for _, change := range trails[name] {
			before, err := w.version(name, change.Before)
			if err != nil {
				return nil, err
			}
			after, err := w.version(name, change.After)
			if err != nil {
				return nil, err
			}
			patches[i] += patch(name, before, after)
		}
	}
	return patches, nil
}

// A version is one side of a patch.
type version struct {
	mode    string // as git writes it; empty if there is no file
	content []byte
	large   bool
}

func (w *Workspace) version(name string, entry checkpoint.Entry) (v version, err error) {
	switch {
	case !isFile(entry):
		return v, nil
	case entry.Kind == checkpoint.Link:
		v.mode = "120000"
	default:
		v.mode = fmt.Sprintf("100%03o", entry.Mode.Perm())
	}
	if v.large = !entry.Covered() || entry.Stamp.Size > maxDiffInput; !v.large {
		v.content, err = w.store.Read(name, entry)
	}
	return v, err
}

func patch(name string, before, after version) string {
	from, to := quotePath("a/"+name), quotePath("b/"+name)
	header := fmt.Sprintf("diff --git %s %s\n", from, to)
	switch {
	case before.mode == "":
		header, from = header+"new file mode "+after.mode+"\n", "/dev/null"
	case after.mode == "":
		header, to = header+"deleted file mode "+before.mode+"\n", "/dev/null"
	case before.mode != after.mode:
		header += "old mode " + before.mode + "\nnew mode " + after.mode + "\n"
	}
	differ := func(kind string) string { return fmt.Sprintf("%s%s files %s and %s differ\n", header, kind, from, to) }
	switch {
	case before.large || after.large:
		return differ("Large")
	case bytes.Equal(before.content, after.content):
		return header
	case guards.SecretFile(name):
		return differ("Secret")
	case bytes.IndexByte(before.content, 0) >= 0 || bytes.IndexByte(after.content, 0) >= 0:
		return differ("Binary")
	}
	return header + udiff.Unified(from, to, string(before.content), string(after.content))
}

// quotePath keeps a name from passing for lines of a patch. It escapes as git
// does, in octal, which is all that `git apply` reads.
func quotePath(name string) string {
	var quoted strings.Builder
	for rest := name; rest != ""; {
		r, size := utf8.DecodeRuneInString(rest)
		switch short := strings.IndexRune("\t\n\"\\", r); {
		case short >= 0:
			quoted.WriteString(`\` + `tn"\`[short:short+1])
		case r != utf8.RuneError && unicode.IsPrint(r):
			quoted.WriteRune(r)
		default:
			for _, b := range []byte(rest[:size]) {
				fmt.Fprintf(&quoted, `\%03o`, b)
			}
		}
		rest = rest[size:]
	}
	if quoted.Len() == len(name) {
		return name
	}
	return `"` + quoted.String() + `"`
}

// joinFairly fits patches into the budget. Short ones stay whole, and the long
// ones share the rest equally.
func joinFairly(patches []string) string {
	order := make([]int, len(patches))
	for i := range order {
		order[i], patches[i] = i, strings.ToValidUTF8(patches[i], string(utf8.RuneError))
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(len(patches[a]), len(patches[b])) })
	left := diffBudget
	for done, i := range order {
		if share := left / (len(order) - done); len(patches[i]) > share {
			const mark = "[the rest of this file's diff is cut]\n"
			patches[i] = firstLines(patches[i], share-len(mark)) + mark
		}
		left -= len(patches[i])
	}
	return strings.Join(patches, "")
}

// firstLines returns the whole lines that fit, so that no secret is cut in two.
func firstLines(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return s[:strings.LastIndexByte(s[:max(0, limit)], '\n')+1]
}

// lastLines returns the end of s, from the start of a line if one fits.
func lastLines(s string, limit int) string {
	tail := text.Tail(s, limit)
	if len(s) <= limit {
		return tail
	}
	mark, rest, _ := strings.Cut(tail, "\n")
	if _, whole, _ := strings.Cut(rest, "\n"); whole != "" {
		return mark + "\n" + whole
	}
	return tail
}
