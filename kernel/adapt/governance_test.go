package adapt

import (
	"context"
	"encoding/json"
	"errors"
	"os/exec"
	"testing"
	"testing/synctest"
	"time"

	"github.com/orbit/orbit/kernel"
)

func TestADyingAdapterTripsAndIsNoLongerRestarted(t *testing.T) {
	tier, starts := kernel.Standard(), 0
	tier.TripFailures, tier.Cooldown = 2, time.Hour
	e := open(t, Config{Tier: tier, Specs: []Spec{server(t), native(echo("echo", ""))}, FindProgram: func(name string) (string, error) {
		starts++
		return exec.LookPath(name)
	}})
	for range 3 {
		fails(t, e, "mcp__shout", `{"word":"fail"}`, CodeToolFailed, "")
		fails(t, e, "mcp__shout", `{}`, kernel.CodeBadArguments, "")
	}
	fails(t, e, "mcp__shout", `{"word":"die"}`, CodeDied, "")
	fails(t, e, "mcp__shout", `{"word":"die"}`, CodeDied, "")
	fails(t, e, "mcp__shout", `{"word":"hi"}`, kernel.CodeTripped, "1h")
	returns(t, e, "go__echo", "", "{}")
	if starts != 2 {
		t.Errorf("the server started %d times, want 2", starts)
	}
}

func TestATrippedAdapterIsProbedAfterTheTiersCooldown(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		broken := true
		tier := kernel.Sandbox()
		e := open(t, Config{Tier: tier, Specs: []Spec{native(Func{Name: "f", Run: func(context.Context, World, json.RawMessage) (any, error) {
			if broken {
				panic("broken")
			}
			return "mended", nil
		}})}})
		for range tier.TripFailures {
			fails(t, e, "go__f", "", kernel.CodePanic, "")
		}
		broken = false
		time.Sleep(tier.Cooldown - time.Second)
		fails(t, e, "go__f", "", kernel.CodeTripped, "")
		time.Sleep(2 * time.Second)
		returns(t, e, "go__f", "", "mended")
	})
}

func TestFailedStartsTripAndAreListedOnce(t *testing.T) {
	tries := 0
	e := open(t, Config{Specs: []Spec{{Name: "a", Kind: MCP, Command: []string{"x"}}}, FindProgram: func(string) (string, error) {
		tries++
		return "", errors.New("not installed")
	}})
	if tries != 0 {
		t.Error("New started an adapter")
	}
	isError(t, e.Adapters(t.Context())[0].Err, CodeUnavailable, "not installed")
	if e.Hash(t.Context()); len(e.Channel(t.Context()).Methods) != 0 || tries != 1 {
		t.Errorf("three listings made %d tries", tries)
	}
	for range kernel.Standard().TripFailures - 1 {
		fails(t, e, "a__x", "", CodeUnavailable, "not installed")
	}
	fails(t, e, "a__x", "", kernel.CodeTripped, "")
}

func TestTheTierDecidesWhatMayRun(t *testing.T) {
	config := Config{Tier: kernel.Strict(), Specs: []Spec{native(echo("echo", "")), {Name: "child", Kind: MCP, Command: []string{"x"}}}}
	config.FindProgram = func(string) (string, error) {
		t.Error("a forbidden adapter was started")
		return "", exec.ErrNotFound
	}
	fails(t, open(t, config), "go__echo", "", CodeNotAdmitted, "strict tier allows no adapters")
	config.Tier.NoAdapters = false
	e := open(t, config)
	returns(t, e, "go__echo", "", "{}")
	fails(t, e, "child__x", "", CodeNotAdmitted, "outside this process")
}
