package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"net/http"
	"path"
	"strings"
)

//go:embed web
var web embed.FS

// webDigest is part of each file's address, so that a browser can keep them until an upgrade.
func webDigest() string {
	digest := sha256.New()
	_ = fs.WalkDir(web, ".", func(name string, _ fs.DirEntry, _ error) error {
		content, _ := web.ReadFile(name) // a folder has none
		digest.Write(append([]byte(name), content...))
		return nil
	})
	return hex.EncodeToString(digest.Sum(nil)[:8])
}

// pages serves the console's files. They hold nothing of any workspace, so they
// need no token.
func (s *Server) pages() http.HandlerFunc {
	// Not left to the system's table, which on Windows may call a script plain text.
	types := map[string]string{
		".html": "text/html; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml",
	}
	edition := "/" + webDigest()
	return func(w http.ResponseWriter, r *http.Request) {
		name, lasting := strings.CutPrefix(r.URL.Path, edition)
		if name == "/" && !lasting {
			name = "/index.html"
		}
		content, err := web.ReadFile("web" + name)
		if err != nil || r.Method != http.MethodGet && r.Method != http.MethodHead {
			http.NotFound(w, r)
			return
		}
		if lasting {
			w.Header().Set("Cache-Control", "max-age=31536000, immutable")
		} else if name == "/index.html" {
			content = bytes.ReplaceAll(content, []byte(`="./`), []byte(`=".`+edition+"/"))
		}
		w.Header().Set("Content-Type", types[path.Ext(name)])
		if query := r.URL.Query(); query.Has("token") && !s.isToken(query.Get("token")) {
			w.WriteHeader(http.StatusUnauthorized) // the page asks for the right one
		}
		_, _ = w.Write(content) // with no reader, there is nobody to tell
	}
}
