//go:build unix

package workspace

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/orbit/orbit/internal/checkpoint/treetest"
)

func (s *site) promoted(candidate int) Promotion {
	s.Helper()
	promotion, err := Promote(s.Context(), s.stream, CandidateArgs{"P0", candidate})
	must(s, err)
	return promotion
}

// proposed returns a site with a proposal of every kind of change.
func proposed(t *testing.T) *site {
	s := newSite(t, nil, ".gitignore", "out/\n", "a.sh", "old\r\n", "gone", "x", "out/ignored", "one two\n", "z", "old\n")
	must(t, os.Chmod(s.root+"/a.sh", 0o750))
	s.warned = true // no sandbox is needed
	s.start("P0")
	proposal := s.offer(1, whole("a.sh", "new\n"), FileChange{Path: "gone", Delete: true}, whole("new/deep/f", ""),
		FileChange{Path: "out/ignored", Edits: []Edit{{"one", "1"}, {"two", "2"}}}, whole("z", "new\n"))
	contains(t, proposal.Diff, "+1 2", "deleted file", "!old mode")
	return s
}

func (s *site) holdsTheProposal() {
	s.Helper()
	s.holds("a.sh", "new\r\n", "gone", absent, "new/deep/f", "", "out/ignored", "1 2\n", "z", "new\n")
	contains(s, fmt.Sprint(s.snapshot()), "a.sh:-rwxr-x---", "!.orbit-")
	same(s, s.end("P0").Files, "a.sh", "gone", "new/deep/f", "out/ignored", "z")
}

func TestPromotionLeavesAReceiptAndCanBeUndone(t *testing.T) {
	s := proposed(t)
	before := s.snapshot()
	s.holds(".cx/moa/run-1/P0/candidate-1/z", "new\n")
	treetest.Put(t, s.root, ".cx/moa/run-1/P0/candidate-1/z", "output is never read back\n")
	first := s.promoted(1)
	s.holdsTheProposal()
	receipt, err := os.ReadFile(s.root + "/.cx/moa/run-1/P0/promotion.json")
	must(t, err)
	contains(t, string(receipt), `"promoted_sha256": "`+digest([]byte("new\n")), first.At)
	same(t, []string{fmt.Sprint(s.promoted(1))}, fmt.Sprint(first))
	s.undo("")
	treetest.Equal(t, s.root, before)
}

func TestPromotionRefusesAFileThatChanged(t *testing.T) {
	for _, name := range []string{"z", "new/deep/f", "new", "out/ignored"} {
		s := proposed(t)
		s.userPuts(name, "mine\n")
		want := s.snapshot()
		contains(t, s.promoted(1).Refusal, name)
		treetest.Equal(t, s.root, want)
	}
}

// failAt fails the nth time that it is called.
func failAt(n int, fail func() error) func() error {
	return func() error {
		if n--; n == 0 {
			return fail()
		}
		return nil
	}
}

// promotionPoints is the intent, four files staged, five put in place, and the checkpoint.
const promotionPoints = 11

func TestAFailureAtAnyPointPromotesNothing(t *testing.T) {
	s := proposed(t)
	before := s.snapshot()
	for point := 1; point <= promotionPoints; point++ {
		s.failpoint = failAt(point, func() error { return syscall.ENOSPC })
		_, err := Promote(t.Context(), s.stream, CandidateArgs{"P0", 1})
		fails(t, err, "no space")
		treetest.Equal(t, s.root, before)
		same(t, s.end("P0").Files)
	}
	s.failpoint = failAt(promotionPoints+1, func() error { return errors.New("a point that no test covers") })
	s.promoted(1)
	s.holdsTheProposal()
}

// TestMain lets the test binary stand in for a driver that is killed mid-promotion.
func TestMain(m *testing.M) {
	if args := strings.Split(os.Getenv("ORBIT_TEST_PROMOTE"), "\n"); len(args) == 3 {
		point, _ := strconv.Atoi(args[2])
		w, err := Open(Config{Root: args[0], Store: args[1], RunID: "run-1"})
		if err == nil {
			w.failpoint = failAt(point, func() error {
				_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
				select {}
			})
			_, err = w.holding(func() (Promotion, error) { return w.promote(CandidateArgs{"P0", 1}) })
		}
		fmt.Println("survived:", err)
		return
	}
	m.Run()
}

func TestAKillAtAnyPointLeavesAllOrNothing(t *testing.T) {
	for point := 1; point <= promotionPoints; point++ {
		for _, then := range []string{"resume", "edit and resume", "undo", "stop"} {
			t.Run(fmt.Sprint(point, " ", then), func(t *testing.T) {
				t.Parallel()
				s := proposed(t)
				before := s.snapshot()
				s.pause()
				driver := exec.Command(os.Args[0])
				driver.Env = append(os.Environ(), fmt.Sprintf("ORBIT_TEST_PROMOTE=%s\n%s\n%d", s.root, s.config.Store, point))
				fails(t, driver.Run(), "killed")
				switch then {
				case "resume":
					same(t, []string{s.promoted(1).Refusal}, "")
					s.holdsTheProposal()
					s.undo("")
				case "edit and resume":
					s.userPuts("z", "mine\n")
					before["z"] = s.snapshot()["z"]
					contains(t, s.promoted(1).Refusal, "z has changed")
				case "stop":
					same(t, s.end("P0").Files)
				case "undo":
					s.undo("")
				}
				treetest.Equal(t, s.root, before)
			})
		}
	}
}
