package workspace

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/internal/checkpoint"
	"github.com/orbit/orbit/internal/text"
)

const (
	maxListing   = 4000
	maxSmallFile = 16 << 10
	// maxUnasked bounds the files read to fill a budget, however small they are.
	maxUnasked = 40
)

type excerpting struct {
	*Workspace
	left     int
	excerpts []Excerpt
	tried    map[string]bool
}

func (w *Workspace) excerpts(args ExcerptArgs) ([]Excerpt, error) {
	if err := w.settle(); err != nil {
		return nil, err
	}
	w.shown = map[string]string{}
	e := &excerpting{Workspace: w, left: args.Budget, tried: map[string]bool{}}
	var near []string // the folders to draw other files from first
	for _, wanted := range args.Files {
		name, ok := w.resolve(wanted)
		if !ok {
			continue
		}
		if err := w.cover(name); err != nil {
			return nil, err
		}
		if w.store.Entry(name).Kind == checkpoint.Folder {
			near = append(near, name+"/")
			continue
		}
		near = append(near, path.Dir(name)+"/")
		if err := e.add(name, true); err != nil {
			return nil, err
		}
	}

	// Files near the wanted ones come first, then shallow ones before deep ones.
	type ranked struct {
		name        string
		rank, depth int
	}
	var files []ranked
	for name, entry := range w.store.Entries() {
		if isFile(entry) && !guards.SecretFile(name) {
			rank := slices.IndexFunc(near, func(folder string) bool { return strings.HasPrefix(name, folder) })
			files = append(files, ranked{name, cmp.Or(rank+1, len(near)+1), strings.Count(name, "/")})
		}
	}
	slices.SortFunc(files, func(a, b ranked) int { return cmp.Or(a.rank-b.rank, a.depth-b.depth, cmp.Compare(a.name, b.name)) })
	var listing strings.Builder
	for _, file := range files {
		listing.WriteString(quotePath(file.name) + "\n")
	}
	if shown := firstLines(listing.String(), min(maxListing, e.left/2)); shown != "" {
		e.excerpts, e.left = append(e.excerpts, Excerpt{Path: ListingPath, Text: shown, Partial: len(shown) < listing.Len()}), e.left-len(shown)
	}
	limit := len(e.tried) + maxUnasked
	for _, file := range files {
		if size := w.store.Entry(file.name).Stamp.Size; size > 0 && size <= int64(min(maxSmallFile, e.left)) && len(e.tried) < limit && isSource(file.name) {
			if err := e.add(file.name, false); err != nil {
				return nil, err
			}
		}
	}
	return e.excerpts, nil
}

// resolve returns the real path of a wanted file, if a model may see it.
func (w *Workspace) resolve(wanted string) (string, bool) {
	if rel, err := filepath.Rel(w.config.Root, wanted); err == nil {
		wanted = rel
	}
	name, err := cleanPath(wanted)
	if err != nil {
		return "", false
	}
	if target, err := filepath.EvalSymlinks(w.abs(name)); err == nil && target != w.abs(name) {
		rel, _ := filepath.Rel(w.config.Root, target)
		name, err = cleanPath(rel)
		return name, err == nil
	}
	return name, true
}

func (e *excerpting) add(name string, wanted bool) error {
	if e.tried[name] {
		return nil
	}
	e.tried[name] = true
	entry := e.store.Entry(name)
	if entry.Kind != checkpoint.File {
		if wanted {
			e.excerpts = append(e.excerpts, Excerpt{Path: name, Missing: entry.Kind == checkpoint.Absent, Partial: entry.Kind != checkpoint.Absent})
		}
		return nil
	}
	content, err := e.store.Read(name, entry)
	if err != nil {
		return err
	}
	excerpt := Excerpt{Path: name, SHA256: digest(content), Partial: true}
	decoded := text.Decode(content)
	if binary := strings.ContainsRune(decoded, 0) || !utf8.Valid(content) && strings.ContainsRune(decoded, utf8.RuneError); !binary {
		decoded = strings.ReplaceAll(decoded, "\r\n", "\n")
		excerpt.Text = firstLines(decoded, e.left)
		excerpt.Partial = len(excerpt.Text) < len(decoded)
	}
	if wanted || !excerpt.Partial {
		e.excerpts, e.left = append(e.excerpts, excerpt), e.left-len(excerpt.Text)
		e.shown[name] = excerpt.SHA256
	}
	return nil
}

// isSource passes over what nobody asked for and seldom helps: hidden, vendored
// and generated files, licences, and files that may hold keys.
func isSource(name string) bool {
	name = "/" + strings.ToLower(name)
	inName := func(part string) bool { return strings.Contains(name, part) }
	return !slices.ContainsFunc([]string{"/.", "/vendor/", "/license", "/copying", ".min.", "-lock.", "secret", "credential", "/id_"}, inName) &&
		!slices.Contains([]string{".lock", ".sum", ".map", ".svg", ".log", ".pem", ".key", ".tfvars", ".tfstate"}, path.Ext(name))
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}
