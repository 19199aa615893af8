package hostlink

import (
	"github.com/orbit/orbit/internal/text"
	"github.com/orbit/orbit/settings"
	"github.com/orbit/orbit/state"
)

// A view is what the web control shows. Its routes are those that a new run
// would take, which Orbit's own settings file may have overruled.
type view struct {
	Commander state.Route `json:"commander,omitzero"`
	Watchdog  state.Route `json:"watchdog,omitzero"`
	Problem   string      `json:"problem,omitempty"`
	Snapshot  *snapshot   `json:"snapshot"`
}

func (s *server) view() view {
	var v view
	if run := s.controller.Status().Data; run != nil && run.OwnerSessionID == s.Session.ID {
		v.Snapshot = snapshotOf(run)
	}
	config, err := settings.Load(s.options.SettingsFile)
	if err == nil {
		var routes settings.Routes
		routes, err = config.Routes(settings.Choice{HostDefault: s.options.Host.Default, HostExecutor: s.options.Host.Executor})
		v.Commander, v.Watchdog = state.Route(routes.Commander), state.Route(routes.Watchdog)
	}
	if err != nil {
		v.Problem = err.Error()
	}
	return v
}

// A snapshot is a run's outline, of bounded size and with no goal, code or
// model text. Its keys are those of dsh-orbit's orbitRuntime.
type snapshot struct {
	RunID       string        `json:"runId"`
	Phase       state.Phase   `json:"phase"`
	Status      string        `json:"status"`
	Verified    bool          `json:"verified"`
	Loop        state.Loop    `json:"loop"`
	CurrentStep *stepSnapshot `json:"currentStep,omitempty"`
	MoA         *moaSnapshot  `json:"moa,omitempty"`
	UpdatedAt   string        `json:"updatedAt"`
}

type stepSnapshot struct {
	ID            string `json:"id"`
	Attempt       int    `json:"attempt"`
	ExecutionMode string `json:"executionMode"`
}

type moaSnapshot struct {
	Phase            string              `json:"phase"`
	Candidates       []candidateSnapshot `json:"candidates"`
	JudgeModel       string              `json:"judgeModel,omitempty"`
	WinningCandidate int                 `json:"winningCandidate,omitempty"`
	WinnerModel      string              `json:"winnerModel,omitempty"`
	TotalUsage       *state.Usage        `json:"totalUsage,omitempty"`
}

type candidateSnapshot struct {
	Index    int          `json:"index"`
	Provider string       `json:"provider"`
	Model    string       `json:"model"`
	OK       bool         `json:"ok"`
	Files    int          `json:"files"`
	Usage    *state.Usage `json:"usage,omitempty"`
}

func snapshotOf(run *state.State) *snapshot {
	const maxCandidates = 4
	short := func(name string) string { return text.Line(name, 120) }
	snap := &snapshot{RunID: run.RunID, Phase: run.Phase, Status: short(run.Status), Verified: run.Verified, Loop: run.Loop, UpdatedAt: short(run.UpdatedAt)}
	if step := run.Current(); step != nil && run.CurrentStep != nil {
		snap.CurrentStep = &stepSnapshot{ID: short(step.ID), Attempt: run.CurrentStep.Attempt, ExecutionMode: "SINGLE"}
		if step.ExecutionMode == state.MoA {
			snap.CurrentStep.ExecutionMode = string(state.MoA)
		}
	}
	m := run.MoAStep
	if m == nil {
		return snap
	}
	snap.MoA = &moaSnapshot{
		Phase: short(string(m.Phase)), Candidates: []candidateSnapshot{},
		WinningCandidate: m.WinningCandidate, WinnerModel: short(m.WinnerModel), TotalUsage: m.TotalUsage,
	}
	if run.MoAPolicy != nil {
		snap.MoA.JudgeModel = short(run.MoAPolicy.Judge.String())
	}
	for _, c := range m.Candidates[:min(len(m.Candidates), maxCandidates)] {
		snap.MoA.Candidates = append(snap.MoA.Candidates, candidateSnapshot{c.Index, short(c.Provider), short(c.Model), c.OK, len(c.Files), c.Usage})
	}
	return snap
}
