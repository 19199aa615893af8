package tools

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/tools/internal/search"
)

const maxGrepMatches = 250

type grepArgs struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path,omitempty"`
	Include string `json:"include,omitempty"`
}

func (f *files) grep(ctx context.Context, args grepArgs) (Result, error) {
	pattern, err := search.Compile(args.Pattern)
	if err != nil {
		return Result{}, err
	}
	if err := checkGlob("include", cmp.Or(args.Include, "*")); err != nil {
		return Result{}, err
	}
	at, tree, err := f.tree(args.Path)
	if err != nil {
		return Result{}, err
	}
	defer at.close()

	query := search.Query{Pattern: pattern, Limit: maxGrepMatches + 1, Ripgrep: f.ripgrep()}
	if args.Include != "" {
		glob, excludes := strings.CutPrefix(args.Include, "!")
		query.Include = func(rel string) bool { return includes(glob, tree, rel) != excludes }
	}
	matches, err := tree.Grep(ctx, query)
	if err != nil {
		return Result{}, pathError(args.Path, err)
	}

	// Each file is named once, which saves a good part of the tokens.
	var out strings.Builder
	for i, match := range matches {
		if i == maxGrepMatches || out.Len()+len(match.Text) > maxListing {
			fmt.Fprintf(&out, "[Only the first %d matches are shown; narrow the pattern, path or include for the rest.]", i)
			break
		}
		if i == 0 || match.Path != matches[i-1].Path {
			if guards.SecretFile(match.Path) || guards.SecretFile(args.Path) {
				f.announceSecret(filepath.Join(at.root.Name(), match.Path))
			}
			fmt.Fprintln(&out, at.show(match.Path))
		}
		fmt.Fprintf(&out, "%d:%s\n", match.Line, match.Text)
	}
	return Result{Text: cmp.Or(strings.TrimSuffix(out.String(), "\n"), noMatches(args.Pattern))}, nil
}

func noMatches(pattern string) string {
	// Code is often quoted as it stands, which makes a group of a call's arguments.
	if strings.Count(pattern, "(") > strings.Count(pattern, `\(`) {
		return `No matches. The pattern is a regular expression, so write \( and \) to match brackets.` + ignoredNote
	}
	return "No matches." + ignoredNote
}

// includes matches a file's name or, for a glob with a slash, its path from
// either the searched folder or the workspace.
func includes(glob string, tree search.Tree, rel string) bool {
	if !strings.Contains(glob, "/") {
		return doublestar.MatchUnvalidated(glob, path.Base(rel))
	}
	glob = strings.TrimPrefix(glob, "./")
	return doublestar.MatchUnvalidated(glob, tree.Below(rel)) || doublestar.MatchUnvalidated(glob, rel)
}
