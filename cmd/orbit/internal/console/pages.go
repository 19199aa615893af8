package console

import (
	"embed"
	"net/http"
	"path"
)

//go:embed web
var web embed.FS

// pages serves the console's files. They hold nothing of any workspace, so they
// need no token.
func (s *Server) pages() http.HandlerFunc {
	// Not left to the system's table, which on Windows may call a script plain text.
	types := map[string]string{
		".html": "text/html; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml",
	}
	return func(w http.ResponseWriter, r *http.Request) {
		name := r.URL.Path
		if name == "/" {
			name = "/index.html"
		}
		content, err := web.ReadFile("web" + name)
		if err != nil || r.Method != http.MethodGet && r.Method != http.MethodHead {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", types[path.Ext(name)])
		if query := r.URL.Query(); query.Has("token") && !s.isToken(query.Get("token")) {
			w.WriteHeader(http.StatusUnauthorized) // the page asks for the right one
		}
		_, _ = w.Write(content) // with no reader, there is nobody to tell
	}
}
