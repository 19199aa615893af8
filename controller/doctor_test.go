package controller_test

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/runtest"
	"github.com/orbit/orbit/kernel/llm"
	"github.com/orbit/orbit/kernel/llm/llmtest"
)

func finding(t *testing.T, report controller.Report, name string) controller.Finding {
	t.Helper()
	i := slices.IndexFunc(report.Checks, func(f controller.Finding) bool { return f.Name == name })
	if i < 0 {
		t.Fatalf("nothing on %s in:\n%s", name, report.Text())
	}
	return report.Checks[i]
}

func TestDoctorWritesAndAsksNothing(t *testing.T) {
	r := newRig(t, nil)
	if report := r.Doctor(t.Context(), false); report.Status == controller.Fail {
		t.Fatal(report.Text())
	}
	home, _ := r.StateHome()
	_, noCx := os.Stat(r.path(".cx"))
	_, noHome := os.Stat(home)
	equal(t, "left no trace", noCx != nil && noHome != nil && len(r.Model.Requests()) == 0, true)
}

func TestDoctorFailsWhatWouldRefuseARun(t *testing.T) {
	for name, spoil := range map[string]func(*rig){
		"orbit-settings": func(r *rig) { r.Configure("kepRuns: 1") },
		"state-file":     func(r *rig) { r.Write(".cx/state.json", "{") },
		"workspace":      func(r *rig) { r.must(os.Truncate(r.Write("AGENTS.md", ""), 1<<20)) },
		"role-model-configuration": func(r *rig) {
			r.must(os.WriteFile(r.Settings, nil, 0o600))
		},
		"audit-key": func(r *rig) {
			home, _ := r.StateHome()
			r.must(os.MkdirAll(home, 0o700))
			r.must(os.WriteFile(home+"/audit.key", nil, 0o600))
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, nil)
			spoil(r)
			report := r.Doctor(t.Context(), false)
			equal(t, "statuses", report.Status+" "+finding(t, report, name).Status, "fail fail")
			r.run(goal, controller.ExitRefused, finding(t, report, name).Detail)
		})
	}
}

func TestTheProbeMakesATwoTurnCallOnEachRoute(t *testing.T) {
	ping, honest := llmtest.Call("ping", `{}`), done.WithUsage(llm.Usage{InputTokens: 7000})
	for name, c := range map[string]struct {
		model        llmtest.Handler
		status, says string
	}{
		"sound":          {llmtest.Turns(ping, honest), controller.Pass, "made a tool call"},
		"no tools":       {llmtest.Turns(), controller.Fail, "without calling the tool"},
		"a wrong key":    {llmtest.Turns(llmtest.Error(401, "bad key")), controller.Fail, "bad key"},
		"fails late":     {llmtest.Turns(ping, llmtest.Error(400, "no")), controller.Fail, "second turn"},
		"a small window": {llmtest.Turns(ping), controller.Warn, "contextWindow"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, runtest.Script{"executor": c.model})
			report := r.Doctor(t.Context(), true)
			for _, role := range []string{"commander", "executor", "watchdog"} {
				probe := finding(t, report, "probe test/"+role)
				holds(t, probe.Status+probe.Detail, c.status, c.says)
			}
		})
	}
}

func TestTheProbeStartsEachAdapter(t *testing.T) {
	r := newRig(t, nil)
	r.Configure(fmt.Sprintf("adapters: {sound: {kind: js, module: %q}, broken: {kind: js, module: %q}}",
		moduleOutside(t, "export const shout = () => 1"), moduleOutside(t, "throw new Error('no licence')")))
	report := r.Doctor(t.Context(), true)
	sound, broken := finding(t, report, "probe sound"), finding(t, report, "probe broken")
	holds(t, sound.Status+sound.Detail, controller.Pass, "offers shout")
	holds(t, broken.Status+broken.Detail, controller.Fail, "no licence")
}
