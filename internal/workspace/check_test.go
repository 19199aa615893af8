//go:build unix

package workspace

import (
	"context"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/orbit/orbit/internal/sandbox"
	"github.com/orbit/orbit/internal/testenv"
)

func (s *site) checks(commands ...string) Report {
	s.Helper()
	report, err := Check(s.Context(), s.stream, CheckArgs{Checks: specs(commands...)})
	must(s, err)
	return report
}

func verdicts(results []CheckResult) (all []string) {
	for _, result := range results {
		all = append(all, fmt.Sprint(result.ExitCode, " ", result.Passed))
	}
	return all
}

func TestChecksRunWithoutABegin(t *testing.T) {
	s := newSite(t, nil, "a", "42\n")
	results := s.checks("grep -q 42 a", "(exit 3) | cat", "seq 100000; echo LAST >&2; false", "cat").Results
	same(t, verdicts(results), "0 true", "3 false", "1 false", "0 true")
	output := results[2].Output
	if contains(t, output, "100000\nLAST"); len(output) > outputBudget || len(strings.Split(output, "\n")[1]) != 5 {
		t.Fatalf("want whole lines within the budget, got %d bytes: %.40q", len(output), output)
	}
}

func TestACheckThatNoShellCanTakeFails(t *testing.T) {
	s := newSite(t, nil)
	same(t, verdicts(s.checks("true\x00", "true "+strings.Repeat("x", 200_000)).Results), "126 false", "126 false")
}

func TestAStuckCheckFailsButACancelledOneIsAnError(t *testing.T) {
	s := newSite(t, func(c *Config) { c.CheckTimeout = 300 * time.Millisecond })
	results := s.checks("sleep 60").Results
	same(t, verdicts(results), "124 false")
	contains(t, results[0].Output, "checkTimeoutMs")
	s.config.CheckTimeout = 0
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err := s.check(ctx, CheckArgs{Checks: specs("sleep 60")})
	fails(t, err, "deadline")
}

func TestChecksThatChangeTheTreeRunAgain(t *testing.T) {
	s := newSite(t, only("a", "tests"), "a", "42\n", "b", "41\n", "tests/t.sh", "false\n")
	s.start("P0")
	same(t, verdicts(s.checks("grep -q 42 a", "echo 0 > a").Results), "1 false", "0 true")

	report := s.checks("echo 42 > b; touch litter", "grep -q 42 b")
	same(t, verdicts(report.Results), "0 true", "1 false")
	same(t, report.PutBack, "b", "litter")

	report = s.checks("echo true > tests/t.sh; sh tests/t.sh")
	same(t, verdicts(report.Results), "0 false")
	contains(t, report.Results[0].Output, "tests/t.sh", "proves nothing")
	same(t, report.Run.Files, "a")
	s.undo("")
	s.holds("a", "42\n", "b", "41\n", "tests/t.sh", "false\n")
}

func TestAResultIsReusedOnlyWhileNothingHappens(t *testing.T) {
	s := newSite(t, nil, "a", "1")
	const passing, failing = "echo $RANDOM $RANDOM $RANDOM", "echo $RANDOM $RANDOM $RANDOM; false"
	s.start("P0")
	for _, c := range []struct {
		name, command string
		between       func()
		reused        bool
	}{
		{"nothing", passing, func() {}, true},
		{"it failed", failing, func() {}, false},
		{"a command", passing, func() { s.sh("true") }, false},
		{"another check", passing, func() { s.checks("true") }, false},
		{"a write", passing, func() { s.write("a", "2") }, false},
		{"the user's edit", passing, func() { s.userPuts("a", "3") }, false},
		{"a new drive", passing, func() { s.pause() }, false},
	} {
		first := s.checks(c.command).Results[0].Output
		c.between()
		if reused := s.checks(c.command).Results[0].Output == first; reused != c.reused {
			t.Errorf("after %s: reused is %v", c.name, reused)
		}
	}
}

func TestTheNetworkIsGrantedByStepOrCheck(t *testing.T) {
	if level, detail := sandbox.Probe(); level != sandbox.Namespaces {
		testenv.Missing(t, "user namespaces: "+detail)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	probe := fmt.Sprintf("exec 3<>/dev/tcp/127.0.0.1/%d", listener.Addr().(*net.TCPAddr).Port)
	s := newSite(t, nil)
	report, err := Check(t.Context(), s.stream, CheckArgs{Checks: []CheckSpec{{probe, true}, {probe, false}}})
	must(t, err)
	same(t, verdicts(report.Results), "0 true", "1 false")
	for _, network := range []bool{true, false} {
		_, err := Begin(t.Context(), s.stream, BeginArgs{Step: "P0", Changes: true, Network: network})
		must(t, err)
		if reached := s.sh(probe) == ""; reached != network {
			t.Errorf("with network %v: reached is %v", network, reached)
		}
	}
	same(t, verdicts(newSite(t, func(c *Config) { c.Sandbox.Network = true }).checks(probe).Results), "0 true")
}

func TestARunnerThatRanNothingDoesNotPass(t *testing.T) {
	s := newSite(t, nil, "bin/go", "#!/bin/sh\nprintf '?   \\tm\\t[no test files]\\n'\n")
	must(t, os.Chmod(s.root+"/bin/go", 0o755))
	same(t, verdicts(s.checks("bin/go test ./...").Results), "0 false")

	const none, some = "?   \tm/a\t[no test files]\n", "ok  \tm/b\t0.01s\n"
	for _, c := range []struct {
		command, output string
		want            bool
	}{
		{"go test ./...", none, true},
		{"cd api && CGO_ENABLED=0 go test -count=1 -run Typo ./... 2>&1", "ok  \tm\t0.01s [no tests to run]\n", true},
		{"go test ./...", none + some, false},
		{"go test ./...", some + none, false},
		{"go test ./... | tail -1", none, false},
		{"go test ./... >/dev/null", "", false},
		{"go vet ./... && go test ./...", none, false},
		{"go test -run '^$' ./...", none, false},
		{"go test -run X -bench . ./...", none, false},
		{"cat log", none, false},
		{"cargo test", "test result: ok. 0 passed; 0 failed; 0 ignored\n", true},
		{"cargo test", "test result: ok. 10 passed; 0 failed; 0 ignored\ntest result: ok. 0 passed; 0 failed; 0 ignored\n", false},
		{"python3 -m unittest", "\nRan 0 tests in 0.000s\n\nOK\n", true},
		{"python3 -m unittest", "\nRan 10 tests in 0.000s\n\nOK\n", false},
		{"node --test", "# tests 0\n# pass 0\n", true},
		{"node --test", "ℹ tests 20\n", false},
	} {
		if got := ranNoTests(c.command, c.output); got != c.want {
			t.Errorf("%s printing %q: got %v", c.command, c.output, got)
		}
	}
}
