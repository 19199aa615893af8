//go:build unix

package sandbox

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/orbit/orbit/internal/testenv"
)

// project is a site for a real toolchain.
func project(t *testing.T, program string) *site {
	t.Helper()
	testenv.Need(t, program)
	needLevel(t, Namespaces, Landlock, Seatbelt)
	t.Parallel()
	return newSite(t)
}

// builds runs a script in the sandbox, and checks that the home is as it was.
func (s *site) builds(script, want string) {
	s.Helper()
	const list = "cd; find . -type f -exec cksum {} + | sort"
	before := s.host(list)
	contains(s, s.open().ok(script), want)
	if after := s.host(list); after != before {
		s.Errorf("the home folder changed from\n%s\nto\n%s", before, after)
	}
}

func TestGoProjectInAWorktree(t *testing.T) {
	s := project(t, "go")
	// The caches that built this test are warm, and hold the dependency.
	out, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	must(t, err)
	caches := strings.Split(string(out), "\n")
	s.put(s.home+"/.config/go/env", "GOCACHE="+caches[0]+"\nGOMODCACHE="+caches[1]+"\nGOPROXY=off\n")
	s.Env = append(s.Env, "GOENV="+s.home+"/.config/go/env")
	version, err := exec.Command("go", "list", "-m", "pgregory.net/rapid").Output()
	must(t, err)
	sums, err := os.ReadFile("../../go.sum")
	must(t, err)
	s.put("go.sum", string(sums))
	s.put("go.mod", "module answer\ngo 1.27\nrequire "+string(version))
	s.put("main.go", "package main\nfunc double(n int) int { return n + n }\nfunc main() { println(double(21)) }\n")
	s.put("main_test.go", `package main
import ("os"; "testing"; "pgregory.net/rapid")
func TestDouble(t *testing.T) {
	if err := os.WriteFile(t.TempDir()+"/f", nil, 0o600); err != nil { t.Fatal(err) }
	rapid.Check(t, func(t *rapid.T) { if double(rapid.Int().Draw(t, "n"))%2 != 0 { t.Fail() } })
}`)
	s.commitAll()
	s.host("git worktree add -q ../tree")
	s.Workspace = s.root + "/tree"
	s.builds("go build; ./answer; git status --short; go test -vet=off", "42\n?? answer\nPASS")
}

func TestNodeProject(t *testing.T) {
	s := project(t, "npm")
	s.Env = append(s.Env, "npm_config_update_notifier=false", "npm_config_audit=false", "npm_config_offline=true")
	s.put("../package/package.json", `{"name": "answer", "version": "1.0.0"}`)
	s.put("../package/index.js", "module.exports = 42")
	// The package is then in the user's cache and nowhere else.
	integrity := s.host(`cd ..; tar czf answer.tgz package; npm cache add ./answer.tgz > /dev/null
		node -p 'require("crypto").createHash("sha512").update(require("fs").readFileSync("answer.tgz")).digest("base64")'; rm -r answer.tgz package`)
	s.put("package.json", `{"name": "app", "scripts": {"test": "node --test"}, "dependencies": {"answer": "1.0.0"}}`)
	s.put("package-lock.json", `{"lockfileVersion": 3, "packages": {"": {"dependencies": {"answer": "1.0.0"}}, "node_modules/answer":
		{"version": "1.0.0", "resolved": "http://registry.test/answer.tgz", "integrity": "sha512-`+strings.TrimSpace(integrity)+`"}}}`)
	s.put("app.test.js", `require("node:test")("answer", () => require("assert").equal(require("answer"), 42))`)
	s.builds("npm ci; npm test", "pass 1")
}

func TestPythonProject(t *testing.T) {
	s := project(t, "python3")
	s.put("answer.py", "def double(n):\n    return n + n\n")
	s.put("test_answer.py", `import multiprocessing, tempfile, unittest, answer
class Test(unittest.TestCase):
    def test_pool(self):
        with tempfile.TemporaryFile(), multiprocessing.Pool(1) as pool:
            self.assertEqual(pool.map(answer.double, [21]), [42])
`)
	s.builds("python3 -m venv --without-pip .venv; .venv/bin/python -m compileall -q answer.py; .venv/bin/python -m unittest", "Ran 1 test")
}

// rustupHome keeps the toolchain within reach when HOME changes.
func rustupHome() string {
	return "RUSTUP_HOME=" + cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(os.Getenv("HOME"), ".rustup"))
}

func TestRustProject(t *testing.T) {
	s := project(t, "cargo")
	s.Env = append(s.Env, rustupHome())
	s.put("Cargo.toml", "[package]\nname = \"answer\"\nversion = \"1.0.0\"\nedition = \"2021\"\n")
	s.put("src/lib.rs", "pub const ANSWER: u8 = 42;\n")
	s.commitAll()
	s.Workspace = s.root + "/app"
	s.put("Cargo.toml", "[package]\nname = \"app\"\nversion = \"1.0.0\"\nedition = \"2021\"\n[dependencies]\nanswer = { git = \"file://"+s.root+"/ws\" }\n")
	s.put("src/main.rs", "fn main() {}\n#[test]\nfn answers() { assert_eq!(answer::ANSWER, 42) }\n")
	s.host("cargo fetch -q; rm -rf ../ws") // the crate is then in the user's cache and nowhere else
	s.builds("cargo test", "1 passed")
}
