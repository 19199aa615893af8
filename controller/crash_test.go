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
	"github.com/orbit/orbit/supervisor"
	"github.com/orbit/orbit/tools"
)

// A cut ends a drive at its journal's nth write, of which a share gets through.
// At 1 the record is whole, but nothing has acted on it.
type cut struct {
	Write int
	Share float64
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

// everyCut tells a story once with no fault, and then once for a cut at a seeded
// byte of each record. With after, it also cuts just after each record that
// something acts on. A fault reports whether the drive came as far as its cut.
func everyCut(t *testing.T, s story, after bool, fault func(*rig, cut) bool) {
	whole, chance := s.begin(t), rand.New(rand.NewPCG(1, 1))
	whole.run(s.request, controller.ExitOK)
	for _, record := range whole.records() {
		cuts := []cut{{record.Seq, max(0, chance.Float64()*1.2-0.2)}}
		if after && (record.Method == supervisor.MethodSave || record.Type == kernel.Intent && record.Channel == tools.ChannelName) {
			cuts = append(cuts, cut{record.Seq, 1})
		}
		for _, at := range cuts {
			t.Run(fmt.Sprintf("%d %s %s %.2f", at.Write, record.Type, record.Method, at.Share), func(t *testing.T) {
				r := s.begin(t)
				equal(t, "the drive was cut", fault(r, at), true)
				s.check(r, r.finish(s.request))
			})
		}
	}
}

func TestAKillAtAnyRecordChangesNoOutcome(t *testing.T) {
	everyCut(t, corrected, true, func(r *rig, at cut) bool { return r.crash(corrected.request, at) })
}

func TestAKillAtAnyRecordOfAMixturePromotesAllOrNothing(t *testing.T) {
	everyCut(t, mixed, false, func(r *rig, at cut) bool {
		killed := r.crash(mixed.request, at)
		if tree := r.Read("answer.txt") + r.Read("new/why.txt"); tree != "41\n" && tree != "42\nBecause.\n" {
			r.t.Fatalf("the files hold %q", tree)
		}
		return killed
	})
}

func TestAFailedWriteOfAnyRecordChangesNoOutcome(t *testing.T) {
	everyCut(t, plain, false, func(r *rig, at cut) (failed bool) {
		c := r.open(controller.Options{})
		c.WrapJournal(func(file kernel.File) kernel.File {
			return &cutFile{file, at, func() error { failed = true; return errors.New("no space left on device") }}
		})
		result := c.Run(r.t.Context(), plain.request)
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
