package kernel_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/orbit/orbit/internal/property"
	"github.com/orbit/orbit/kernel"
	"github.com/orbit/orbit/kernel/channels"
)

func anyArguments() map[string]json.RawMessage { return map[string]json.RawMessage{"*": []byte(`{}`)} }

func TestRegistrationChecksThePact(t *testing.T) {
	r := newRig(t, kernel.Config{Tier: kernel.Strict(), Channels: []kernel.Channel{channels.Memory()}})
	try := func(change func(*kernel.Pact)) error {
		p := pact("p")
		p.Schemas = anyArguments()
		change(&p)
		return r.Register(kernel.Plugin{Pact: p})
	}
	for want, change := range map[string]func(*kernel.Pact){
		"has no id":                 func(p *kernel.Pact) { p.ID = "" },
		"has no displayName":        func(p *kernel.Pact) { p.DisplayName = " " },
		"not three numbers":         func(p *kernel.Pact) { p.Edition = "1.0" },
		"needs host edition 1.10.0": func(p *kernel.Pact) { p.Edition, p.MinHostEdition = "9.0.0", "1.10.0" },
		"unknown capability":        func(p *kernel.Pact) { p.Capabilities[0] = "root" },
		"must allow channel:write": func(p *kernel.Pact) {
			p.Capabilities, p.Dependencies = p.Capabilities[:1], []string{channels.MemoryName}
		},
		"must allow channel:read": func(p *kernel.Pact) { p.Capabilities, p.Dependencies = nil, []string{"w"} },
		"needs argument schemas":  func(p *kernel.Pact) { p.Schemas = nil },
		`schema "*"`:              func(p *kernel.Pact) { p.Schemas["*"] = []byte(`{"pattern":"("}`) },
		"allows no adapters":      func(p *kernel.Pact) { p.Adapter = "mcp" },
		"isolation up to level 1": func(p *kernel.Pact) { p.Isolation = 2 },
	} {
		says(t, try(change), want)
	}
	check(t, try(func(*kernel.Pact) {}))
	says(t, try(func(*kernel.Pact) {}), "the id is taken")
}

func TestThePactBindsEachCall(t *testing.T) {
	for tier, want := range map[kernel.Tier]string{
		kernel.Sandbox():  "long x <denied> <denied> <denied>",
		kernel.Standard(): "<bad_arguments> x <denied> <denied> <denied>",
		kernel.Strict():   "<bad_arguments> <denied> <denied> <denied> <denied>",
	} {
		r := newRig(t, kernel.Config{Tier: tier})
		reader, elsewhere := pact("reader"), pact("elsewhere")
		reader.Capabilities, reader.Schemas = reader.Capabilities[:1], map[string]json.RawMessage{"w.echo": []byte(`{"maxLength":3}`)}
		elsewhere.Dependencies, elsewhere.Schemas = []string{"other"}, anyArguments()
		register(t, r.Gateway, reader)
		register(t, r.Gateway, elsewhere)
		equal(t, strings.Join([]string{
			call(t, r.Gateway, "reader", "echo", "long"), call(t, r.Gateway, "reader", "data", "x"), call(t, r.Gateway, "reader", "write", "x"),
			call(t, r.Gateway, "elsewhere", "echo", "x"), call(t, r.Gateway, "stranger", "echo", "x"),
		}, " "), want)
	}
}

// governed runs a test under a fake clock, with the plugin p registered.
func governed(t *testing.T, tier kernel.Tier, test func(t *testing.T, r *rig, try func(method string) string)) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, kernel.Config{Tier: tier})
		test(t, r, func(method string) string {
			if len(r.Pacts()) == 0 {
				p := pact("p")
				p.Schemas = anyArguments()
				register(t, r.Gateway, p)
			}
			return call(t, r.Gateway, "p", method, "ok")
		})
	})
}

func TestEachTierTripsAndRecoversOnItsOwnTerms(t *testing.T) {
	for _, tier := range []kernel.Tier{kernel.Sandbox(), kernel.Standard(), kernel.Strict()} {
		governed(t, tier, func(t *testing.T, r *rig, try func(string) string) {
			for range tier.TripFailures {
				equal(t, try("miss")+try("closed"), "<miss><closed>") // answers, not faults
			}
			for i := range tier.TripFailures {
				equal(t, try([]string{"fail", "panic", "hang"}[i%3]), []string{"<failed>", "<panic>", "<timeout>"}[i%3])
			}
			equal(t, try("echo"), "<tripped>")
			equal(t, call(t, r.Gateway, "", "echo", "host"), "host")
			r.restart()
			time.Sleep(tier.Cooldown)
			equal(t, try("echo"), "<tripped>")
			time.Sleep(time.Millisecond)
			equal(t, try("fail")+try("echo"), "<failed><tripped>")
			time.Sleep(tier.Cooldown + time.Millisecond)
			equal(t, try("echo")+try("fail")+try("echo"), "ok<failed>ok")
		})
	}
}

func TestOnlyOneProbeIsLetThrough(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := kernel.NewBreaker(1, time.Second)
		late := b.Enter()
		b.Leave(b.Enter(), errors.New("down"))
		b.Leave(late, nil)
		equal(t, b.State(), kernel.Tripped)
		time.Sleep(2 * time.Second)
		equal(t, b.Enter(), kernel.Probe)
		equal(t, b.Enter(), kernel.Tripped)
		b.Leave(kernel.Probe, context.Canceled)
		equal(t, b.Enter(), kernel.Probe)
		b.Leave(kernel.Probe, nil)
		equal(t, b.State(), kernel.Normal)
	})
}

func TestTheRateLimitRefusesAndRefills(t *testing.T) {
	governed(t, kernel.Standard(), func(t *testing.T, r *rig, try func(string) string) {
		for i := range 100 {
			equal(t, try("echo"), "ok")
			if i == 50 {
				r.restart()
			}
		}
		r.Unregister("p")
		equal(t, try("echo"), "<rate_limited>")
		equal(t, r.world.runs.Load(), 100)
		for range 200 {
			equal(t, call(t, r.Gateway, "", "echo", "host"), "host")
		}
		time.Sleep(time.Minute)
		equal(t, try("echo"), "ok")
	})
}

func TestTheTokenBudgetShrinksAndThenStops(t *testing.T) {
	r := newRig(t, kernel.Config{})
	text := strings.Repeat("word ", 1000)
	for _, want := range []int{1000, 1000, 1000, 1000, 1000, 900, 750, 750, 500, 500} {
		r.restart()
		register(t, r.Gateway, pact("p"))
		equal(t, strings.Count(call(t, r.Gateway, "p", "echo", text), "word"), want)
	}
	equal(t, call(t, r.Gateway, "p", "echo", text), "<over_budget>")
	equal(t, call(t, r.Gateway, "p", "data", text), text)
	equal(t, call(t, r.Gateway, "", "echo", text), text)
}

func TestTokenEstimateAndTrim(t *testing.T) {
	for text, want := range map[string]int{"": 0, " \n": 0, "snake_case2 héllo": 2, "a, b.": 3, "!!!!!": 2, "你好，世界": 3} {
		equal(t, kernel.EstimateTokens(text), want)
	}
	equal(t, kernel.TrimHead("One,\n two!  three four", .5), "One,\n two! […]")
	property.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text")
		kept := strings.TrimSuffix(kernel.TrimHead(text, rapid.Float64Range(0, 1).Draw(t, "share")), " […]")
		if !strings.HasPrefix(text, kept) || kernel.EstimateTokens(kept) > kernel.EstimateTokens(text) {
			t.Fatalf("kept %q", kept)
		}
	})
}

func TestAPluginOverridesABuiltInWhileItIsRegistered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, stuck := newRig(t, kernel.Config{}), make(chan struct{})
		defer close(stuck)
		override := kernel.Channel{Name: "w", Methods: map[string]kernel.Method{
			"echo":  {Run: func(context.Context, kernel.Request) (any, error) { return "mine", nil }},
			"exit":  {Run: func(context.Context, kernel.Request) (any, error) { runtime.Goexit(); return nil, nil }},
			"stuck": {Run: func(context.Context, kernel.Request) (any, error) { <-stuck; return nil, nil }},
		}}
		provider := pact("provider")
		provider.Dependencies = []string{"a", "b", "c", "d"} // down to the floor of two failures
		register(t, r.Gateway, provider, override)
		register(t, r.Gateway, pact("p"))
		says(t, r.Register(kernel.Plugin{Pact: pact("rival"), Channels: []kernel.Channel{override}}), "already provides")
		try := func(method string) string { return call(t, r.Gateway, "p", method, "built-in") }
		equal(t, try("echo")+" "+try("data"), "mine built-in")
		equal(t, r.records()[1].Decision.Provider+"/"+r.records()[2].Decision.Provider, "provider/")
		equal(t, try("exit")+try("stuck")+try("echo")+try("data"), "<panic><timeout><tripped>built-in")
		r.Unregister("provider")
		equal(t, try("echo"), "built-in")
	})
}

func TestTierNames(t *testing.T) {
	for name, want := range map[string]kernel.Tier{"": kernel.Standard(), "Strict": kernel.Strict(), "sandbox": kernel.Sandbox()} {
		got, err := kernel.TierNamed(name)
		check(t, err)
		equal(t, got, want)
	}
	_, err := kernel.TierNamed("strikt")
	says(t, err, "use sandbox, standard or strict")
}

func TestStrictStartsOnlyOnAVerifiedJournal(t *testing.T) {
	r := twoWindows(t)
	whole := string(r.bytes())
	open := func(journal string, key []byte) error {
		check(t, os.WriteFile(r.path, []byte(journal), 0o600))
		file, err := os.OpenFile(r.path, os.O_RDWR, 0)
		check(t, err)
		defer file.Close()
		_, _, err = kernel.Open(file, key, kernel.Config{Tier: kernel.Strict()})
		return err
	}
	edited := strings.Replace(whole, "second", "sekond", 1)
	check(t, open(whole, key))
	says(t, open(whole, nil), "needs a key")
	says(t, open(edited, key), "line 5 does not match")
	says(t, open(rechain(edited), key), "strict tier will not start: journal line 6")
	inMemory := kernel.New(kernel.Config{Journal: kernel.NewJournal(io.Discard), Tier: kernel.Strict()})
	says(t, inMemory.Register(kernel.Plugin{Pact: pact("p")}), "needs a verified journal")
}
