package test

import (
	"encoding/json"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel/llm/llmtest"
	"github.com/orbit/orbit/state"
)

func TestOnlyTheOwningSessionAnswersAQuestion(t *testing.T) {
	s := newSite(t, runtest.Script{"step_review": asksOnce()})
	s.configure("orbit: {slashCommand: false}") // typed commands work all the same
	w := s.serve()
	owner, other := w.newSession(), w.newSession()
	var listed json.RawMessage
	w.call("commands/list", object{"args": object{"agentId": owner}}, &listed)
	if holds(t, string(listed), "orbit-toggle"); strings.Contains(string(listed), "agent-orbit") {
		t.Errorf("the / menu has %s", listed)
	}
	w.say(owner, "/agent-orbit", "what should Orbit do?")
	w.say(owner, "/agent-orbit Make it 42", "Is 42 right?", "NEEDS_USER", "/orbit-resume REPLY")
	w.say(other, "/orbit-resume No, 43.", "another session started this run")
	w.say(other, "/moa Do it differently", "/moa is refused")

	w.execute(owner, "/orbit-toggle ON")
	w.say(owner, "It is.", "SUCCESS, verified")
	if replies := w.controller().Status().Data.Replies; len(replies) != 1 || replies[0].Text != "It is." || len(w.parentRequests()) > 0 {
		t.Errorf("replies = %+v, after %d requests to the parent model", replies, len(w.parentRequests()))
	}
	w.say(other, "/agent-orbiting is no command, and the toggle is not this session's", "Done.")
	w.execute(owner, "/orbit-toggle off")
	w.say(owner, "Thanks", "Done.")
	holds(t, w.parentRequests()[1].Text(), "All done.") // the parent model knows what Orbit did
	w.replays()
}

func TestARunAndItsSessionSurviveAKilledDSH(t *testing.T) {
	s := newSite(t, runtest.Script{"executor": llmtest.Sequence(
		llmtest.Call("bash", `{"command": "echo once >> log.txt; echo 42 > answer.txt"}`), llmtest.Hang(), llmtest.Say("Done."),
	)})
	w := s.serve()
	session := w.newSession()
	w.execute(session, "/orbit-toggle on")
	w.send(session, "Make it 42")
	w.until("the Executor's second turn", func() bool { return len(s.executorRequests()) == 2 })
	w.kill()

	w = s.serve()
	w.call("session.selectModel", object{"sessionId": session, "provider": "deepseek-official", "model": pro}, nil)
	w.say(session, "/orbit-status", "EXECUTE", "/orbit-resume")
	w.say(session, "/orbit-resume", "SUCCESS, verified")
	asked := s.executorRequests()
	if len(asked) != 3 || asked[2].Text() != asked[1].Text() || asked[2].Model != flash || s.Read("log.txt") != "once\n" {
		t.Errorf("log.txt = %q after %d requests, the last to %s", s.Read("log.txt"), len(asked), asked[len(asked)-1].Model)
	}
	s.replays()

	// The toggle is still on, and only a new run takes the new model.
	w.say(session, "Check it again", "SUCCESS, verified")
	if model := s.executorRequests()[3].Model; model != pro {
		t.Errorf("the next run's Executor was %s", model)
	}
}

func TestProgressIsLiveAndTheUserCanCutARunShort(t *testing.T) {
	var waiting atomic.Int32
	var readOnly atomic.Bool
	w := newSite(t, runtest.Script{
		"parent": llmtest.Sequence(llmtest.Call("orbit_controller", `{"action": "run", "goal": "Wait again"}`)),
		"plan":   runtest.Plan(`{"goal": "Write 42", "capabilities": ["filesystem", "shell"]}`),
		"executor": func(r *llmtest.Request) llmtest.Response {
			if readOnly.Load() && r.Turn == 0 {
				return writes42(r).And("bash", `{"command": "echo 42 > answer.txt"}`)
			}
			waiting.Add(1)
			return llmtest.Hang()
		},
	}).serve()
	session := w.newSession()
	start := func(message string) func(...string) {
		before := waiting.Load()
		ended := w.send(session, message)
		w.until("the Executor", func() bool { return waiting.Load() > before })
		return ended
	}

	ended := start("/agent-orbit Wait")
	w.until("progress", func() bool {
		_, live := w.transcript(session)
		return strings.Contains(live, "Step P0: Write 42")
	})
	w.execute(session, "/permission read-only")
	ended("permission mode", "/orbit-resume")
	readOnly.Store(true)

	for _, message := range []string{"/orbit-resume", "Use the tool"} {
		ended = start(message)
		if w.Read("answer.txt") != "41\n" {
			t.Errorf("after %q, a read-only session's Executor changed a file", message)
		}
		w.call("session.cancel", object{"sessionId": session}, nil)
		ended()
		if run := w.controller().Status(); run.Phase != state.Stopped || run.DriverAlive {
			t.Fatalf("after Stop during %q, the run is %+v", message, run)
		}
		w.replays()
	}

	ended = start("/agent-orbit Wait once more")
	w.execute(session, "/orbit-status", "Orbit: EXECUTE · loop")
	w.execute(session, "/orbit-stop", "STOPPED")
	ended("STOPPED")
}
