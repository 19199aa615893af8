package tools

import (
	"os"
	"path/filepath"

	"github.com/orbit/orbit/guards"
)

// libraryFolders lists where toolchains and package managers keep source code,
// without running any of them.
func libraryFolders(workspace string) []string {
	folders := []string{
		"/usr/include", "/usr/lib", "/usr/share", "/usr/local/include", "/usr/local/lib", "/usr/local/go", "/usr/local/Cellar",
		"/opt/homebrew/Cellar", "/Library/Developer/CommandLineTools", "/Applications/Xcode.app", "/nix/store",
		os.Getenv("GOROOT"), os.Getenv("GOMODCACHE"), os.Getenv("JAVA_HOME"), os.Getenv("GEM_HOME"),
	}
	add := func(base string, names ...string) {
		for _, name := range names {
			folders = append(folders, filepath.Join(base, name)) // relative, and so dropped, if base is unset
		}
	}
	home, _ := os.UserHomeDir()
	add(home, "go/pkg/mod", ".cargo/registry", ".cargo/git/checkouts", ".rustup/toolchains", ".m2/repository",
		".gradle/caches", ".nuget/packages", ".pyenv/versions", ".rbenv/versions", ".local/share/uv/python", ".pub-cache/hosted")
	add(os.Getenv("CARGO_HOME"), "registry", "git/checkouts")
	add(os.Getenv("RUSTUP_HOME"), "toolchains")
	add(os.Getenv("CONDA_PREFIX"), "lib", "include")
	for _, gopath := range filepath.SplitList(os.Getenv("GOPATH")) {
		add(gopath, "pkg/mod")
	}
	if program, err := guards.FindProgram("go", workspace); err == nil {
		for _, program := range realPaths([]string{program}) {
			// A version manager's shim lies elsewhere, so look for the source.
			goroot := filepath.Dir(filepath.Dir(program))
			if _, err := os.Stat(filepath.Join(goroot, "src", "runtime")); err == nil {
				folders = append(folders, goroot)
			}
		}
	}
	return folders
}

// libraryOf returns the library folder that holds path, or "". Python and Node
// keep packages anywhere, but always under the same names.
func libraryOf(path string, folders []string) string {
	for _, folder := range folders {
		if contains(folder, path) {
			return folder
		}
	}
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		switch filepath.Base(path) {
		case "site-packages", "dist-packages", "node_modules":
			return path
		}
	}
	return ""
}
