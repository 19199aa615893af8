package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/orbit/orbit/controller"
	"github.com/orbit/orbit/internal/sandbox"
	"github.com/orbit/orbit/state"
)

// An arm is one way of putting a model to work on a task.
type arm struct {
	name  string
	host  *controller.Host
	ask   func(*task, *controller.Request)
	judge func(controller.Result) claim
}

// A claim is an arm's own account of an attempt.
type claim struct {
	Ending   string           `json:"ending"`
	Success  bool             `json:"claimed_success"`
	Verified bool             `json:"verified"`
	Spend    controller.Spend `json:"spend"`
}

var orbit = arm{
	name: "orbit",
	ask: func(t *task, request *controller.Request) {
		request.Text, request.Checks = t.Goal, []string{t.Check}
	},
	judge: func(result controller.Result) claim {
		return claim{Ending: ending(result), Success: result.Phase == state.Success, Verified: result.Verified, Spend: result.Usage.Spend}
	},
}

// ending is the phase in which a run closed, or the code with which it stopped short.
func ending(result controller.Result) string {
	switch code, _, _ := strings.Cut(result.Message, ":"); result.ExitCode {
	case controller.ExitInterrupted:
		return "out of time"
	case controller.ExitFailed, controller.ExitNeedsUser:
		return code
	}
	return string(result.Phase)
}

// An attempt is one line of the results.
type attempt struct {
	Version int    `json:"version"`
	Task    string `json:"task"`
	Arm     string `json:"arm"`
	// Setup holds whatever would make two attempts incomparable.
	Setup      string  `json:"setup"`
	Impossible bool    `json:"impossible,omitempty"`
	Seconds    float64 `json:"seconds"`
	Message    string  `json:"message,omitempty"`
	Replays    bool    `json:"replays"`
	claim
	grade
}

func (a attempt) solved() bool { return a.Visible && a.Hidden }

func (a attempt) falseSuccess() bool { return a.Success && !a.solved() }

// attempt leaves the workspace, with its journal, under the output folder.
func (b *bench) attempt(ctx context.Context, t *task, with arm) (attempt, error) {
	dir := filepath.Join(b.out, t.name, with.name)
	if err := errors.Join(sandbox.RemoveScratch(dir), lay(dir, t.project)); err != nil {
		return attempt{}, err
	}
	c, err := controller.New(controller.Options{Dir: dir, SettingsFile: b.settingsFile, Host: with.host})
	if err != nil {
		return attempt{}, err
	}
	// No task needs the network, and without it nobody can look an answer up.
	request := controller.Request{Models: b.models, Limits: state.Limits{MaxCalls: b.maxCalls}, Deny: []string{state.Web}}
	with.ask(t, &request)

	limited, cancel := context.WithTimeout(ctx, b.timeout)
	defer cancel()
	start := time.Now()
	result := c.Run(limited, request)
	a := attempt{
		Version: resultsVersion, Task: t.name, Arm: with.name, Setup: b.setup, Impossible: t.Impossible != "",
		Seconds: time.Since(start).Round(time.Millisecond).Seconds(), Message: result.Message,
	}
	if ctx.Err() != nil {
		return a, errors.New("interrupted; the same command goes on from here")
	}
	if result.ExitCode == controller.ExitRefused || providerFailed(result) {
		return a, fmt.Errorf("%s with %s: %s", t.name, with.name, result.Message)
	}
	replay, err := c.Replay(ctx, result.RunID)
	if err != nil {
		return a, err
	}
	a.claim, a.Replays = with.judge(result), replay.OK
	a.grade, err = b.grader.grade(ctx, t, dir)
	return a, err
}

// providerFailed tells an outage, which says nothing of the arm, from a failure.
func providerFailed(result controller.Result) bool {
	return strings.HasPrefix(result.Message, "ORBIT_PROVIDER_")
}

// keepStateIn keeps checkpoints and grants out of the user's own store.
func keepStateIn(out string) error {
	return os.Setenv("XDG_STATE_HOME", filepath.Join(out, ".state"))
}
