// Package prompt renders embedded Markdown templates.
package prompt

import (
	"io/fs"
	"path"
	"strings"
	"sync"
	"text/template"
)

// A Set renders the templates of a file system, parsing each at its first use.
// They ship inside the program, so a faulty one is a bug, and panics.
type Set struct {
	files  fs.FS
	shared func() *template.Template
	parsed sync.Map
}

// NewSet returns a Set whose templates may use those defined in the shared files.
func NewSet(files fs.FS, shared ...string) *Set {
	return &Set{files: files, shared: sync.OnceValue(func() *template.Template {
		root := template.New("").Funcs(template.FuncMap{"join": strings.Join, "fenced": Fenced})
		if len(shared) > 0 {
			root = template.Must(root.ParseFS(files, shared...))
		}
		return root
	})}
}

// Render executes a whole file.
func (s *Set) Render(file string, data any) string { return s.Part(file, path.Base(file), data) }

// Part executes a template that a file defines.
func (s *Set) Part(file, name string, data any) string {
	parsed, ok := s.parsed.Load(file)
	if !ok {
		parsed, _ = s.parsed.LoadOrStore(file, template.Must(template.Must(s.shared().Clone()).ParseFS(s.files, file)))
	}
	var out strings.Builder
	if err := parsed.(*template.Template).ExecuteTemplate(&out, name, data); err != nil {
		panic(err)
	}
	return strings.TrimSpace(out.String())
}

// Fenced puts text in a code block that nothing in it can close.
func Fenced(text string) string {
	longest, run := 2, 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence
}
