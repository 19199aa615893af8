package settings

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

const (
	ownFile         = ".config/orbit/settings.yaml"
	dshFile         = ".dsh/settings.yaml"
	credentialsFile = ".dsh/.credentials.yaml"
)

// home is a user with no settings and no keys, standing in the folder "project".
type home struct {
	testing.TB
	dir string
}

func newHome(t testing.TB) home {
	t.Helper()
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		for _, mark := range []string{"ORBIT_", "XDG_", "DSH_", "_API_KEY", "_BASE_URL"} {
			if strings.Contains(name, mark) {
				t.Setenv(name, "")
			}
		}
	}
	h := home{t, t.TempDir()}
	t.Setenv("HOME", h.dir)
	t.Setenv("USERPROFILE", h.dir)
	t.Chdir(filepath.Dir(h.write("project/README", "")))
	return h
}

func (h home) path(name string) string { return filepath.Join(h.dir, name) }

func (h home) write(name, content string) string {
	h.Helper()
	path := h.path(name)
	must(h, os.MkdirAll(filepath.Dir(path), 0o700))
	must(h, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (h home) read(name string) string {
	h.Helper()
	content, err := os.ReadFile(h.path(name))
	must(h, err)
	return string(content)
}

func (h home) load() *Settings {
	h.Helper()
	s, err := Load("")
	must(h, err)
	return s
}

func (h home) routes(choice Choice) Routes {
	h.Helper()
	routes, err := h.load().Routes(choice)
	must(h, err)
	return routes
}

func (h home) endpoint(route Route) Endpoint {
	h.Helper()
	endpoint, err := h.load().Endpoint(route)
	must(h, err)
	return endpoint
}

func (h home) refuses(route Route, saying ...string) {
	h.Helper()
	_, err := h.load().Endpoint(route)
	refused(h, err, CodeRouteUnavailable, saying...)
}

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func equal[T any](t failer, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("\n got %+v\nwant %+v", got, want)
	}
}

func says(t failer, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is not in:\n%s", part, text)
		}
	}
}

func refused(t failer, err error, code string, saying ...string) {
	t.Helper()
	if refusal, ok := errors.AsType[*Error](err); !ok || refusal.Code != code {
		t.Fatalf("got %v, want %s", err, code)
	}
	says(t, err.Error(), saying...)
}
