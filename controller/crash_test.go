package controller_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/kernel/llm/llmtest"
	"github.com/orbit/orbit/state"
)

// A cut ends a drive at its journal's nth write, of which a share gets through.
// At 1 the record is whole, but nothing has acted on it.
type cut struct {
	Write int
	Share float64
}

// cutsAt are the two ways to cut at a write: after it, and at a seeded byte of it.
func cutsAt(write int) []cut {
	return []cut{{write, 1}, {write, max(0, rand.New(rand.NewPCG(1, uint64(write))).Float64()*1.2-0.2)}}
}

type cutFile struct {
	kernel.File
	cut
	then func() error
}

func (f *cutFile) Write(line []byte) (int, error) {
	if f.cut.Write--; f.cut.Write != 0 {
		return f.File.Write(line)
	}
	n, _ := f.File.Write(line[:int(f.Share*float64(len(line)))])
	return n, f.then()
}

const doomedCommand = "doomed-driver"

type doom struct {
	Dir     string
	Request controller.Request
	Cut     cut
}

// serveDoomed is the main of a driver that kills itself at a cut.
func serveDoomed() int {
	var order doom
	if err := json.NewDecoder(os.Stdin).Decode(&order); err != nil {
		panic(err)
	}
	c, err := controller.New(controller.Options{Dir: order.Dir})
	if err != nil {
		panic(err)
	}
	c.WrapJournal(func(file kernel.File) kernel.File {
		return &cutFile{file, order.Cut, func() error {
			fmt.Print("killed")
			self, _ := os.FindProcess(os.Getpid())
			_ = self.Kill()
			select {}
		}}
	})
	result := c.Run(context.Background(), order.Request)
	fmt.Print(result.Text())
	return result.ExitCode
}

// crash reports false if the drive ended before its cut.
func (r *rig) crash(request controller.Request, at cut) bool {
	r.t.Helper()
	program, err := os.Executable()
	r.must(err)
	order, err := json.Marshal(doom{r.Dir, request, at})
	r.must(err)
	driver := exec.Command(program, doomedCommand)
	driver.Stdin = bytes.NewReader(order)
	said, err := driver.CombinedOutput()
	if string(said) != "killed" && err != nil {
		r.t.Fatalf("%v: %s", err, said)
	}
	// A child that the driver was just starting may hold the fence for a moment.
	r.await("the fence", func() bool { return !r.Status().DriverAlive })
	return err != nil
}

// finish goes on as a user would, whether or not the run got as far as its first state.
func (r *rig) finish(request controller.Request) controller.Result {
	if r.t.Helper(); r.Status().OK {
		request = resume
	}
	return r.run(request, controller.ExitOK)
}

// A story is a run whose outcome no single fault may change.
type story struct {
	request controller.Request
	begin   func(testing.TB) *rig
	check   func(*rig, controller.Result)
}

// corrected runs two commands, fails its check and is put right.
var corrected = story{
	request: controller.Request{Text: goal.Text, Checks: []string{answerIs42}},
	begin: func(t testing.TB) *rig {
		logging := llmtest.Turns(bash("echo A >> log").And("bash", `{"command": "echo B >> log"}`))
		return newRig(t, runtest.Script{"executor": func(r *llmtest.Request) llmtest.Response {
			switch results := r.Results(); {
			case !strings.Contains(r.Text(), "Fix what makes this fail"):
				return logging(r)
			case len(results) == 0 || strings.Contains(results[len(results)-1], "interrupted"):
				return write("answer.txt", "42\n")
			}
			return done
		}})
	},
	check: func(r *rig, result controller.Result) {
		equal(r.t, "verified", result.Verified, true)
		equal(r.t, "loops", result.Data.Loop.Used, 2)
		equal(r.t, "changed files", fmt.Sprint(result.Data.ChangedFiles), "[answer.txt log]")
		equal(r.t, "answer.txt", r.Read("answer.txt"), "42\n")
		told := r.Model.Asked("executor")
		results := told[slices.IndexFunc(told, func(r *llmtest.Request) bool { return r.Turn == 1 })].Results()
		for i, line := range []string{"A\n", "B\n"} {
			if n := strings.Count(r.Read("log"), line); n > 1 || n == 0 && !strings.Contains(results[i], "interrupted") {
				r.t.Fatalf("the log is %q, and the model was told %q", r.Read("log"), results)
			}
		}
		// Nine requests make the run. A cut costs the one in flight, or one to make up for a lost write.
		if asked := len(r.Model.Requests()); asked > 10 || result.Usage.Calls < asked || result.Usage.Calls > 10 {
			r.t.Fatalf("%d requests, of which %d were counted", asked, result.Usage.Calls)
		}
	},
}

const moaSettings = "moa: {enabled: true, candidateCount: 2, candidates: [test/wrong, test/right], judge: test/judge}"

func proposal(answer string) llmtest.Handler {
	return llmtest.Sequence(llmtest.Say("```text file=\"answer.txt\"\n" + answer + "\n```\n```text file=\"new/why.txt\"\nBecause.\n```"))
}

// mixed promotes the two files of the candidate that passes its trial.
var mixed = story{
	request: goal,
	begin: func(t testing.TB) *rig {
		r := newRig(t, runtest.Script{
			"plan":  runtest.Plan(`{"goal": "Compete", "execution_mode": "MOA", "capabilities": ["filesystem"], "checks": ["` + answerIs42 + `"]}`),
			"wrong": proposal("43"), "right": proposal("42"), "judge": llmtest.Sequence(llmtest.Say("WINNER_CANDIDATE_INDEX: 2")),
		})
		r.Configure(moaSettings)
		return r
	},
	check: func(r *rig, result controller.Result) {
		equal(r.t, "verified", result.Verified, true)
		equal(r.t, "loops", result.Data.Loop.Used, 1)
		equal(r.t, "the promoted files", r.Read("answer.txt")+r.Read("new/why.txt"), "42\nBecause.\n")
		equal(r.t, "files in the receipt", len(result.Data.MoAStep.PromotionReceipt.Files), 2)
		// A call is made again only if its reply never reached the journal.
		replies := map[string]int{}
		r.must(r.Log(r.t.Context(), "", false, func(event controller.Event) error {
			if event.Kind == controller.EventReply && !event.Failed {
				replies[event.Stream]++
			}
			return nil
		}))
		equal(r.t, "conversations", len(replies), 7)
		for stream, count := range replies {
			equal(r.t, "replies in "+stream, count, 1)
		}
		if asked := len(r.Model.Requests()); asked > 7+2 {
			r.t.Fatalf("%d requests, though only the two candidates can be in flight together", asked)
		}
	},
}

// everyCut tells a story once for each cut, until fail reports that the drive outran it.
func everyCut(t *testing.T, s story, cuts func(write int) []cut, fail func(*rig, cut) bool) {
	for write, reached := 1, true; reached && !t.Failed(); write++ {
		for _, at := range cuts(write) {
			reached = false
			t.Run(fmt.Sprintf("%d/%.2f", at.Write, at.Share), func(t *testing.T) {
				r := s.begin(t)
				if reached = fail(r, at); !reached && write < 30 {
					t.Fatal("the run is too short to be the story's")
				}
				s.check(r, r.finish(s.request))
			})
		}
	}
}

// oneCutAt takes the two ways in turn, since a MoA run costs several sandboxes.
func oneCutAt(write int) []cut { return cutsAt(write)[write%2:][:1] }

func TestAKillAtAnyRecordChangesNoOutcome(t *testing.T) {
	everyCut(t, corrected, cutsAt, func(r *rig, at cut) bool { return r.crash(corrected.request, at) })
}

func TestAKillAtAnyRecordOfAMixturePromotesAllOrNothing(t *testing.T) {
	everyCut(t, mixed, oneCutAt, func(r *rig, at cut) bool {
		killed := r.crash(mixed.request, at)
		if tree := r.Read("answer.txt") + r.Read("new/why.txt"); tree != "41\n" && tree != "42\nBecause.\n" {
			r.t.Fatalf("the files hold %q", tree)
		}
		return killed
	})
}

func TestAFailedWriteOfAnyRecordChangesNoOutcome(t *testing.T) {
	everyCut(t, corrected, func(write int) []cut { return cutsAt(write)[1:] }, func(r *rig, at cut) (failed bool) {
		c := r.open(controller.Options{})
		c.WrapJournal(func(file kernel.File) kernel.File {
			return &cutFile{file, at, func() error { failed = true; return errors.New("no space left on device") }}
		})
		result := c.Run(r.t.Context(), corrected.request)
		switch {
		case !failed:
		case result.RunID == "":
			r.expect(result, controller.ExitRefused, controller.CodeStorage, "no space left")
			left, _ := os.ReadDir(r.path(".cx/runs"))
			equal(r.t, "runs left behind", len(left), 0)
		default:
			equal(r.t, "ok", r.expect(result, controller.ExitFailed, controller.CodeStorage, "no space left").OK, false)
		}
		return failed
	})
}

func TestARunThatIsKilledInEveryDriveStillEnds(t *testing.T) {
	var commands []llmtest.Response
	for n := range 10 {
		commands = append(commands, bash(fmt.Sprint("echo ", n, " >> log")))
	}
	r := newRig(t, runtest.Script{"executor": llmtest.Turns(commands...)})
	chance := rand.New(rand.NewPCG(2, 2))
	for request := goal; r.crash(request, cut{3 + chance.IntN(10), min(1, 2*chance.Float64())}); request = resume {
		if replay, err := r.Replay(t.Context(), ""); err != nil || !replay.OK {
			t.Fatalf("replay of an unfinished journal = %+v, %v", replay, err)
		}
	}
	r.verify()
	lines, results := strings.Fields(r.Read("log")), r.last("executor").Results()
	if !slices.IsSorted(lines) || len(slices.Compact(slices.Clone(lines))) < len(lines) {
		t.Fatalf("the log is %q", lines)
	}
	for n := range commands {
		if !slices.Contains(lines, fmt.Sprint(n)) {
			holds(t, results[n], "interrupted")
		}
	}
}

func TestADriveThatDiedBeforeItsSealIsSealedByTheNextCommand(t *testing.T) {
	unseal := func(r *rig) {
		journal := r.Read(r.journal())
		r.Write(r.journal(), journal[:strings.LastIndex(journal[:len(journal)-1], "\n")+1])
	}
	r := newRig(t, runtest.Script{"step_review": askThenPass()})
	r.run(goal, controller.ExitNeedsUser)
	unseal(r)
	r.run(resume, controller.ExitNeedsUser, "Sure?")
	first := r.run(reply("Yes"), controller.ExitOK)
	unseal(r)
	second := r.run(goal, controller.ExitOK)
	if audit, err := r.Audit(first.RunID, ""); err != nil || !audit.OK || second.Data.Revision <= first.Data.Revision {
		t.Fatalf("audit of the first run = %+v, %v", audit, err)
	}
	equal(t, "the first run", r.Show(first.RunID).Phase, state.Success)
}
