//go:build unix

package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRecordsAndRepositoriesAreReadOnly(t *testing.T) {
	needLevel(t, Namespaces, Seatbelt)
	s := newSite(t)
	s.commitAll()
	s.put(".cx/state.json", "{}")
	s.put("sub/.git/config", "nested")
	s.put("real.env", "A=1")
	s.host("ln -s real.env .env")
	s.Protected = joinAll(s.Workspace, []string{"sub/.git", ".env", "gone/.env"})
	box := s.open()
	box.fails("echo x > .cx/new", "mv .cx moved", "rm .cx/state.json", "ln .cx/state.json stolen", "chmod 777 .cx",
		"echo x > .git/hooks/pre-commit", "echo x > sub/.git/config", "echo x > .env", "rm .env", "echo x > real.env")
	contains(t, box.Explain(box.fails("git commit --allow-empty -m x")), "--allow-git")
	box.prints("git log --format=%s; git status --short > /dev/null; cat .env", "start\nA=1")
	s.holds(".cx/state.json", "{}")
}

func TestAllowGitSparesHooksAndConfig(t *testing.T) {
	for name, checkout := range map[string]struct{ make, dir string }{
		"repository": {"rm -r .git/hooks", "ws"},
		"subfolder":  {"mkdir sub", "ws/sub"},
		"worktree":   {"git worktree add -q ../tree", "tree"},
		"submodule":  {"git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add $ROOT/lib deps/lib", "ws/deps/lib"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSiteIn(t, "/tmp")
			s.commitAll()
			s.host(checkout.make)
			s.Workspace = filepath.Join(s.root, checkout.dir)
			const commit = "echo x > f; git add f; git commit -qm second"
			box := s.open()
			box.prints("git log -1 --format=%s", "start")
			if box.Level() != Landlock || name != "repository" {
				box.fails(commit)
			}
			s.AllowGit = true
			box = s.open()
			box.ok(commit + "; git checkout -qb topic; git gc -q")
			contains(t, s.host("git log -1 --format=%s topic"), "second")
			if box.Level() != Landlock {
				box.fails("git config core.pager evil", `d=$(git rev-parse --git-path hooks); mkdir -p "$d"; echo x > "$d/pre-commit"`)
				if name != "subfolder" {
					box.fails("mv .git moved")
				}
			}
		})
	}
}

func TestWorkspaceCannotWidenTheSandbox(t *testing.T) {
	s := newSite(t)
	s.host("git init -q ../other; echo gitdir: ../other/.git > .git; mkdir ../outside; ln -s ../outside out; ln -s ~/.ssh .cx")
	s.put(s.home+"/.ssh/key", "secret")
	s.AllowGit, s.Writable = true, []string{"out"}
	s.open().fails("echo x > ../other/.git/new", "echo x > out/new", "cat .cx/key")
}

func TestCredentialsAreHidden(t *testing.T) {
	s := newSite(t)
	for _, name := range []string{".ssh/key", ".aws/credentials", ".git-credentials", ".cargo/credentials.toml", "../settings.yaml"} {
		s.put(filepath.Join(s.home, name), "secret")
	}
	s.put(s.home+"/.npmrc", "registry=http://registry.test\r\n//registry.test/:_authToken=secret\r\n")
	s.put(s.home+"/notes", "plain")
	s.Hidden = []string{s.root + "/settings.yaml"}
	const dump = `cat ~/.ssh/key ~/.aws/credentials ~/.git-credentials ~/.cargo/credentials.toml ../settings.yaml ~/.npmrc ~/notes $NPM_CONFIG_USERCONFIG || true`
	out := s.open().ok(dump)
	contains(t, out, "plain", "registry=")
	if strings.Contains(out, "secret") {
		t.Errorf("a credential is readable: %s", out)
	}
	t.Setenv("GH_TOKEN", "token")
	s.GitCredentials = true
	box := s.open()
	box.prints("cat ~/.ssh/key ~/.git-credentials; echo $GH_TOKEN", "secretsecrettoken")
	box.fails("cat ~/.aws/credentials", "echo x > ~/.ssh/key")
}

func TestWritableAddsFolders(t *testing.T) {
	s := newSite(t)
	s.Writable = []string{"~/made", "../beside"}
	s.open().ok("echo 1 > ~/made/f; echo 2 > ../beside/f")
	s.holds(s.home+"/made/f", "1\n")
	s.holds("../beside/f", "2\n")
	s.Writable = []string{"/"}
	if _, err := Open(s.Policy); err == nil || !strings.Contains(err.Error(), "--no-sandbox") {
		t.Errorf("opening with / writable: %v", err)
	}
}

func TestReadOnlyLeavesNoTrace(t *testing.T) {
	s := newSiteIn(t, "/tmp")
	s.put("f", "kept")
	s.put("../script", "echo ran")
	s.commitAll()
	s.ReadOnly, s.AllowGit, s.Writable, s.Readable = true, true, []string{s.home}, []string{s.root + "/script"}
	box := s.open()
	box.prints("cat f; sh ../script", "keptran")
	contains(t, box.Explain(box.fails("rm f", "touch ~/new", "touch .git/new", "echo x > ../script", "echo x > f")), "read-only")
	s.holds("f", "kept")
	if exists(s.CacheDir) {
		t.Error("the cache folder was made")
	}
}

func TestPathsMayHoldAnyCharacter(t *testing.T) {
	s := newSiteIn(t, "/tmp")
	odd := s.root + `/a, b:c "d" \é`
	must(t, errors.Join(os.Mkdir(odd, 0o755), os.Symlink(odd, s.root+"/link")))
	s.Workspace = s.root + "/link"
	s.open().ok("echo 1 > f; test -e $ROOT/link/f")
	s.holds("f", "1\n")
}

// listen serves greetings from outside the sandbox.
func listen(t *testing.T, network, address string) (dial string) {
	t.Helper()
	listener, err := net.Listen(network, address)
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	go greet(listener)
	return fmt.Sprintf("%s %s %s", self(t, "client"), network, listener.Addr())
}

func TestHostLoopbackNeedsNetwork(t *testing.T) {
	needLevel(t, Namespaces)
	s, dial := newSite(t), listen(t, "tcp", "127.0.0.1:0")
	box := s.open()
	contains(t, box.Explain(box.fails(dial)), "sandbox.network", "web")
	s.Network = true
	s.open().prints(dial, "hello")
}

func TestCachesAreWarmKeptAndNeverTheUsers(t *testing.T) {
	s := newSite(t)
	s.put(s.home+"/.cache/tool/warm", "warm")
	const cache = `c=${XDG_CACHE_HOME:-~/.cache}/tool; mkdir -p $c; `
	box := s.open()
	if box.Level() == Namespaces {
		box.prints(cache+"cat $c/warm; echo changed > $c/warm", "warm")
	}
	box.ok(cache + "echo added > $c/added")
	s.open().ok(cache + "echo other > $c/other") // at the same time
	must(t, box.Close())
	s.open().prints(cache+"cat $c/added", "added")
	s.holds(s.home+"/.cache/tool/warm", "warm")
	s.holds(s.home+"/.cache/tool/added", absent)

	s.CacheDir = ""
	s.open().ok(cache + "test ! -e $c/added; touch $c/added")
}

func TestMissingCachesAreRedirected(t *testing.T) {
	s := newSite(t)
	s.open().ok(`for d in "$XDG_CACHE_HOME" "$GOCACHE" "$GOMODCACHE" "$GOPATH" "$npm_config_cache" "$PIP_CACHE_DIR" "$UV_CACHE_DIR" \
		"$CARGO_HOME" "$GRADLE_USER_HOME" "${MAVEN_USER_HOME}"; do mkdir -p "$d"; touch "$d/f"; done`)
	if made := s.host("ls -A ~"); made != "" {
		t.Errorf("made in the home folder: %s", made)
	}
}

func TestTrialsShareAWorkspaceAndChangeNothing(t *testing.T) {
	needLevel(t, Namespaces)
	s := newSiteIn(t, "/tmp")
	s.put("answer", "41")
	s.put("old/file", "old")
	s.put(".cx/state.json", "{}")
	s.commitAll()
	var boxes []testBox
	for n := range 3 {
		s.Overlay = fmt.Sprintf("%s/trial,%d:", s.root, n)
		s.put(OverlayFiles(s.Overlay)+"/answer", fmt.Sprint(n))
		boxes = append(boxes, s.open())
		boxes[n].ok("cp answer copy; mv old new; mkdir old; mkdir -m 500 locked")
	}
	for n, box := range boxes {
		box.prints("cat copy new/file; ls old; pwd", fmt.Sprint(n, "old", s.Workspace))
		box.fails("touch .cx/new", "touch .git/new")
		must(t, box.Close())
	}
	s.open().prints("cat copy", "2")
	if status := s.host("git status --short"); status != "" {
		t.Errorf("the workspace changed: %s", status)
	}
	must(t, RemoveScratch(s.root+"/trial,0:"))
	s.Disabled = true
	if _, err := Open(s.Policy); !errors.Is(err, ErrNoOverlay) {
		t.Errorf("an overlay with no sandbox: %v", err)
	}
}

func TestWorkspaceAndCachesMayLieInAHiddenFolder(t *testing.T) {
	s := newSite(t)
	state := s.home + "/.local/state/orbit"
	s.put(state+"/audit.key", "secret")
	s.put(state+"/copy/f", "plain")
	s.Workspace, s.CacheDir = state+"/copy", state+"/cache"
	box := s.open()
	box.prints(`cp f g; mkdir -p "$GOCACHE"; cp g "$GOCACHE"; cat "$GOCACHE/g"`, "plain")
	box.fails("cat ../audit.key", "touch ../new")
	s.holds("g", "plain")
	s.ReadOnly = true
	box = s.open()
	box.prints("cat g", "plain")
	box.fails("cat ../audit.key", "touch new")
}
