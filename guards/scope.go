package guards

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Scope says which paths a run may change. Globs read as in .gitignore: one
// that names a folder covers all that is in it, and a wildcard with no slash,
// such as *.md, matches at any depth. So does a bare name, except in Only,
// where "src" means the one at the top: in doubt, less may change.
type Scope struct {
	Only      []string // if any are given, nothing else may change
	Protect   []string // may not change, whatever Only says
	TestGlobs []string
}

// Validate reports the first glob that could never match as its author meant.
func (s Scope) Validate() error {
	for _, list := range []struct {
		name  string
		globs []string
	}{{"--only", s.Only}, {"--protect", s.Protect}, {"testGlobs", s.TestGlobs}} {
		for _, glob := range list.globs {
			if fault := globFault(glob); fault != "" {
				return fmt.Errorf("%s %q %s", list.name, glob, fault)
			}
		}
	}
	return nil
}

func globFault(glob string) string {
	const maxBytes, maxGroups = 4096, 8
	glob = strings.ReplaceAll(strings.TrimSpace(glob), `\`, "/")
	switch {
	case glob == "":
		return "is empty; give a path or a glob such as src/**"
	case hasAnyPrefix(glob, "/", "~/") || strings.HasPrefix(glob[1:], ":/"):
		return "is absolute; give it relative to the workspace, such as src/**"
	case slices.Contains(strings.Split(glob, "/"), ".."):
		return `has ".."; give a path inside the workspace, such as src/**`
	case glob[0] == '!':
		return "is negated, which is not supported; use --protect for the exceptions to --only"
	case len(glob) > maxBytes || strings.Count(glob, "{") > maxGroups:
		return fmt.Sprintf("has more than %d bytes or %d {} groups; split it into several", maxBytes, maxGroups)
	case !doublestar.ValidatePattern(glob):
		return "is not a valid glob; close each [ and {"
	}
	return ""
}

// Check refuses a change to rel that --only or --protect forbids.
func (s Scope) Check(rel string) error {
	const remedy = "leave it as it is, and say so if the goal cannot be met without changing it"
	rel = slashed(rel)
	if i := slices.IndexFunc(s.Protect, func(glob string) bool { return shields(glob, rel) }); i >= 0 {
		return fmt.Errorf("%s is protected by --protect %s; %s", rel, s.Protect[i], remedy)
	}
	if len(s.Only) > 0 && !slices.ContainsFunc(s.Only, func(glob string) bool { return admits(glob, rel) }) {
		return fmt.Errorf("%s is outside --only %s; %s", rel, strings.Join(s.Only, ", "), remedy)
	}
	return nil
}

// IsTest reports whether rel matches one of the test globs. Case counts, so
// that *Test.java does not take in Latest.java.
func (s Scope) IsTest(rel string) bool {
	rel = slashed(rel)
	return slices.ContainsFunc(s.TestGlobs, func(glob string) bool { return covers(glob, rel, true) })
}

// shields ignores case, since the file system may.
func shields(glob, rel string) bool {
	return covers(strings.ToLower(glob), strings.ToLower(rel), true)
}

func admits(glob, rel string) bool { return covers(glob, rel, strings.ContainsAny(glob, "*?")) }

// covers matches rel, or a folder above it. With anyDepth, a glob that has no
// slash before its end may start in any folder.
func covers(glob, rel string, anyDepth bool) bool {
	glob = strings.ReplaceAll(strings.TrimSpace(glob), `\`, "/")
	anyDepth = anyDepth && !strings.Contains(strings.TrimRight(glob, "/"), "/")
	if glob = path.Clean(glob); glob == "." {
		return true
	}
	// Web frameworks name folders like [id], so brackets are also read as text.
	literal := strings.NewReplacer("[", `\[`, "]", `\]`)
	for ; rel != "." && rel != "/"; rel = path.Dir(rel) {
		name := rel
		if anyDepth {
			name = path.Base(rel)
		}
		if doublestar.MatchUnvalidated(glob, name) ||
			strings.Contains(glob, "[") && doublestar.MatchUnvalidated(literal.Replace(glob), name) {
			return true
		}
	}
	return false
}
