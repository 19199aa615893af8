package sandbox

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// cache is a folder that a build tool expects to write. Commands get an overlay
// of it where they can, and else are pointed at a folder of Orbit's own.
type cache struct {
	name string // of Orbit's folder for it
	dir  string // the user's
	// variable moves the cache, unless redirect does. With neither, a cache that
	// cannot be overlaid is read-only.
	variable string
	redirect func(env *environ, own string)
	// readOnlyWorks is set for a store of downloads that builds can use without
	// writing it. With no network, moving it would only lose its contents.
	readOnlyWorks bool
	// frozen names the programs and settings that share the folder.
	frozen []string
}

func buildCaches(env environ) []cache {
	home := env.get("HOME")
	if home == "" {
		return nil
	}
	inHome := func(variable, name string) string { return cmp.Or(env.get(variable), filepath.Join(home, name)) }
	goEnv := goSettings(env)
	goPath, _, _ := strings.Cut(cmp.Or(goEnv.get("GOPATH"), filepath.Join(home, "go")), string(filepath.ListSeparator))
	goModules := cmp.Or(goEnv.get("GOMODCACHE"), filepath.Join(goPath, "pkg", "mod"))
	general, cargo := inHome("XDG_CACHE_HOME", ".cache"), inHome("CARGO_HOME", ".cargo")
	gradle, maven := inHome("GRADLE_USER_HOME", ".gradle"), filepath.Join(home, ".m2")
	native := general
	if runtime.GOOS == "darwin" {
		native = filepath.Join(home, "Library", "Caches")
	}
	caches := []cache{
		{name: "cache", dir: general, variable: "XDG_CACHE_HOME"},
		{name: "go-build", dir: cmp.Or(goEnv.get("GOCACHE"), filepath.Join(native, "go-build")), variable: "GOCACHE"},
		{name: "pip", dir: cmp.Or(env.get("PIP_CACHE_DIR"), filepath.Join(native, "pip")), variable: "PIP_CACHE_DIR"},
		{name: "uv", dir: cmp.Or(env.get("UV_CACHE_DIR"), filepath.Join(general, "uv")), variable: "UV_CACHE_DIR"},
		{name: "go", dir: filepath.Join(goPath, "pkg"), variable: "GOPATH", readOnlyWorks: true},
		{name: "go-mod", dir: goModules, readOnlyWorks: true, redirect: func(env *environ, own string) {
			downloads := url.URL{Scheme: "file", Path: filepath.Join(goModules, "cache", "download")}
			env.set("GOMODCACHE", own)
			env.set("GOPROXY", downloads.String()+","+cmp.Or(goEnv.get("GOPROXY"), "https://proxy.golang.org,direct"))
		}},
		{name: "npm", dir: cmp.Or(env.get("npm_config_cache"), inHome("NPM_CONFIG_CACHE", ".npm")), variable: "npm_config_cache", readOnlyWorks: true},
		{name: "cargo", dir: cargo, readOnlyWorks: true, frozen: []string{"bin", "config.toml", "config"}, redirect: func(env *environ, own string) {
			env.set("CARGO_HOME", own)
			if config := filepath.Join(cargo, "config.toml"); exists(config) && os.MkdirAll(own, 0o700) == nil {
				_ = os.Symlink(config, filepath.Join(own, "config.toml"))
			}
		}},
		{name: "gradle", dir: gradle, frozen: []string{"init.d", "init.gradle"}, redirect: func(env *environ, own string) {
			env.set("GRADLE_USER_HOME", own)
			if shared := filepath.Join(gradle, "caches"); exists(shared) {
				env.set("GRADLE_RO_DEP_CACHE", shared)
			}
		}},
		{name: "maven", dir: maven, readOnlyWorks: true, frozen: []string{"settings.xml"}, redirect: func(env *environ, own string) {
			env.set("MAVEN_USER_HOME", own)
			env.set("MAVEN_OPTS", strings.TrimSpace(env.get("MAVEN_OPTS")+" -Dmaven.repo.local="+filepath.Join(own, "repository")+
				" -Dmaven.repo.local.tail="+filepath.Join(maven, "repository")))
		}},
		{name: "pnpm", dir: filepath.Join(inHome("XDG_DATA_HOME", ".local/share"), "pnpm", "store")},
		{name: "yarn", dir: inHome("YARN_GLOBAL_FOLDER", ".yarn/berry"), variable: "YARN_GLOBAL_FOLDER", readOnlyWorks: true},
		{name: "bun", dir: inHome("BUN_INSTALL_CACHE_DIR", ".bun/install/cache"), variable: "BUN_INSTALL_CACHE_DIR", readOnlyWorks: true},
		{name: "nuget", dir: inHome("NUGET_PACKAGES", ".nuget/packages"), variable: "NUGET_PACKAGES", readOnlyWorks: true},
	}
	return slices.DeleteFunc(caches, func(c cache) bool { return !filepath.IsAbs(c.dir) })
}

// goSettings is the environment as the go command sees it, after `go env -w`.
func goSettings(env environ) environ {
	config := cmp.Or(env.get("XDG_CONFIG_HOME"), filepath.Join(env.get("HOME"), ".config"))
	if runtime.GOOS == "darwin" {
		config = filepath.Join(env.get("HOME"), "Library", "Application Support")
	}
	var settings environ
	settings.merge(strings.Split(readPointer(cmp.Or(env.get("GOENV"), filepath.Join(config, "go", "env"))), "\n"))
	for _, name := range []string{"GOPATH", "GOCACHE", "GOMODCACHE", "GOPROXY"} {
		if value := env.get(name); value != "" {
			settings.set(name, value)
		}
	}
	return settings
}

// redirectCaches points tools at folders under own for the caches that lie in
// no overlay.
func (b *Box) redirectCaches(caches []cache, overlaid []string, own string) {
	for _, c := range caches {
		switch {
		case within(cmp.Or(resolve(c.dir), c.dir), overlaid...):
		case c.readOnlyWorks && !b.policy.Network && exists(c.dir):
		case c.redirect != nil:
			c.redirect(&b.env, filepath.Join(own, c.name))
		case c.variable != "":
			b.env.set(c.variable, filepath.Join(own, c.name))
		}
	}
}

// keptCaches creates and returns the part of Policy.CacheDir that commands
// write directly, or "" if nothing is to be kept.
func keptCaches(policy Policy) (string, error) {
	if policy.CacheDir == "" || policy.ReadOnly {
		return "", nil
	}
	dir, err := filepath.Abs(filepath.Join(policy.CacheDir, "own"))
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	return resolve(dir), err
}
