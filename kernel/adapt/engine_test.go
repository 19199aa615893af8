package adapt

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/orbit/orbit/internal/property"
	"github.com/orbit/orbit/kernel"
)

const wordSchema = `{"type":"object","properties":{"word":{"type":"string"}},"required":["word"]}`

func TestNewRefusesBadSpecs(t *testing.T) {
	for want, specs := range map[string][]Spec{
		"a name is":        {{Name: "a__b", Kind: Go}},
		"no _ at the end":  {{Name: "a_", Kind: Go}},
		"unknown kind":     {{Name: "a", Kind: "grpc"}},
		"command or url":   {{Name: "a", Kind: MCP}},
		"needs spec":       {{Name: "a", Kind: OpenAPI}},
		"needs module":     {{Name: "a", Kind: Cordis}},
		"http:// or":       {{Name: "a", Kind: MCP, URL: "localhost:80"}},
		"line break":       {{Name: "a", Kind: Go, Headers: map[string]string{"A": "b\r\nC: d"}}},
		"unknown fidelity": {{Name: "a", Kind: Go, MinFidelity: "perfect"}},
		"needs a note":     {{Name: "a", Kind: Go, Fidelity: Lossy}},
		"defined twice":    {native(), native()},
	} {
		if _, err := New(Config{Specs: specs}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("New(%+v) = %v, want %q", specs, err, want)
		}
	}
}

func TestFuncsGetTheInjectedWorld(t *testing.T) {
	roll := Func{Name: "roll", Run: func(_ context.Context, w World, _ json.RawMessage) (any, error) {
		return []any{w.Now().Unix(), w.Random()}, nil
	}}
	world := World{Now: func() time.Time { return time.Unix(7, 0) }, Random: func() float64 { return 0.5 }}
	returns(t, open(t, Config{Specs: []Spec{native(roll)}, World: world}), "go__roll", "", "[7,0.5]")
}

func TestFuncFailures(t *testing.T) {
	spec := native(
		Func{Name: "fail", Run: func(context.Context, World, json.RawMessage) (any, error) { return nil, errors.New("no luck") }},
		Func{Name: "panic", Run: func(context.Context, World, json.RawMessage) (any, error) { panic("oops") }},
		Func{Name: "wait", Run: func(ctx context.Context, _ World, _ json.RawMessage) (any, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		}},
	)
	e := with(t, spec)
	fails(t, e, "go__fail", "", CodeToolFailed, "no luck")
	fails(t, e, "go__panic", "", kernel.CodePanic, "oops")
	fails(t, e, "go__other", "", kernel.CodeNoMethod, "go__other")
	fails(t, e, "other", "", kernel.CodeNoMethod, "other")
	e.Close()
	fails(t, e, "go__fail", "", CodeUnavailable, "closed")
	spec.Timeout = time.Millisecond
	fails(t, with(t, spec), "go__wait", "", kernel.CodeTimeout, "timeoutMs")
}

func TestArgumentsAreChecked(t *testing.T) {
	const schema = `{"$schema":"http://json-schema.org/draft-04/schema#","additionalProperties":false,"required":["word"],
		"properties":{"word":{"type":"string","pattern":"^(?!x)"},"tree":{"$ref":"#/definitions/tree"}},
		"definitions":{"tree":{"properties":{"size":{"type":"integer"},"left":{"$ref":"#/definitions/tree"}}}}}`
	e := with(t, native(echo("echo", schema)))
	returns(t, e, "go__echo", `{"word":"hi"}`, `{"word":"hi"}`)
	for args, want := range map[string]string{
		`{"word":7}`:             `argument "word": type: 7`,
		`{}`:                     `"word"`,
		`{"word":"a","extra":1}`: `"extra"`,
		`{"word":"a","tree":{"left":{"size":"big"}}}`: `argument "tree": argument "left": argument "size"`,
		`["word"]`: "one JSON object",
		`{"word":`: "one JSON object",
		`{"word":"` + strings.Repeat("a", maxArguments) + `"}`: "over 4 MiB",
	} {
		fails(t, e, "go__echo", args, kernel.CodeBadArguments, want)
	}
}

func TestASchemaThatCannotBeCheckedEarnsAWarning(t *testing.T) {
	for _, schema := range []string{
		`{"$ref":"#"}`, `{"$Ref":"#"}`, `{"$ref":"other.json"}`, `[]`, `{"required":true}`,
		`{"properties":{"a":{"$ref":"#/$defs/a"}},"$defs":{"a":{"anyOf":[{"$ref":"#/$defs/a"}]}}}`,
	} {
		e := with(t, native(echo("echo", schema)))
		returns(t, e, "go__echo", `{"a":1}`, `{"a":1}`)
		if warnings := e.Adapters(t.Context())[0].Warnings; len(warnings) != 1 {
			t.Errorf("%s: warnings = %q", schema, warnings)
		}
	}
}

func FuzzSchema(f *testing.F) {
	f.Add(wordSchema, `{"word":1}`)
	f.Add(`{"allOf":[{"$ref":"#/$defs/a"}],"$defs":{"a":{"not":{"$ref":"#/$defs/b"}},"b":{}}}`, `{}`)
	f.Add(`{"properties":{"a":null},"$REF":"#"}`, `{"a":1}`)
	f.Fuzz(func(t *testing.T, schema, args string) {
		offered, resolved, _ := compileSchema(json.RawMessage(schema))
		checked, err := (&tool{schema: resolved}).check(json.RawMessage(args))
		if !json.Valid(offered) || err == nil && !json.Valid(checked) {
			t.Fatalf("schema %s, arguments %s", offered, checked)
		}
	})
}

func TestToolNamesAreValidAndDistinct(t *testing.T) {
	valid := regexp.MustCompile(`^go__[A-Za-z0-9_-]{1,60}$`)
	property.Check(t, func(t *rapid.T) {
		var c catalog
		for _, name := range rapid.SliceOfNDistinct(rapid.StringMatching(`(x{60})?[a._/é]{1,3}`), 1, 8, rapid.ID).Draw(t, "names") {
			c.offers = append(c.offers, offer{Name: name})
		}
		s, err := newSurface("go", c)
		if err != nil || len(s.byName) != len(c.offers) {
			t.Fatalf("got %v, %v", s, err)
		}
		for name := range s.byName {
			if !valid.MatchString(name) {
				t.Fatalf("%q is not valid", name)
			}
		}
	})
}

func TestMinimumFidelity(t *testing.T) {
	spec := native(echo("echo", ""))
	spec.Fidelity, spec.Note, spec.MinFidelity = Reduced, "rounds its numbers", Reduced
	returns(t, with(t, spec), "go__echo", "", "{}")
	spec.MinFidelity = Full
	fails(t, with(t, spec), "go__echo", "", CodeNotAdmitted, "rounds its numbers")
}

func TestHashCoversTheSurface(t *testing.T) {
	hash := func(funcs ...Func) string { return with(t, native(funcs...)).Hash(t.Context()) }
	reader := echo("a", "")
	reader.ReadOnly = true
	seen := map[string]bool{"": true}
	for i, h := range []string{hash(echo("a", "")), hash(echo("b", "")), hash(echo("a", wordSchema)), hash(reader)} {
		if seen[h] {
			t.Errorf("surface %d has no hash of its own", i)
		}
		seen[h] = true
	}
	if hash(echo("a", `{"title":"t","required":[]}`), echo("b", "")) != hash(echo("b", ""), echo("a", `{"required": [], "title": "t"}`)) {
		t.Error("the hash depends on order or spacing")
	}
	if h := with(t).Hash(t.Context()); h != "" {
		t.Errorf("with no adapters, the hash is %q", h)
	}
}

func TestAnAdapterThatCannotStartTakesNoOtherDown(t *testing.T) {
	module := func(name, source string) Spec {
		return Spec{Name: name, Kind: JS, Module: tempFile(t, "m.mjs", source)}
	}
	e := with(t,
		module("a-exits", `console.error("no licence"); process.exit(1)`), unit(t, "b-good"), module("c-throws", `throw new Error("bad config")`),
		module("d-empty", `export const x = 1`), Spec{Name: "e-absent", Kind: MCP, Command: []string{"no-such-program"}},
		Spec{Name: "f-crashes", Kind: MCP, Command: []string{"node", "-e", `console.error("no token"); process.exit(2)`}},
	)
	listed := e.Adapters(t.Context())
	for i, want := range map[int]string{0: "no licence", 2: "bad config", 3: "no tools", 4: "no-such-program", 5: "no token"} {
		isError(t, listed[i].Err, CodeUnavailable, want)
	}
	if listed[1].Err != nil || listed[1].Domain != listed[0].Domain {
		t.Errorf("the good neighbour: %+v", listed[1])
	}
	returns(t, e, "b-good__shout", `{"word":"up"}`, "UP")
}

func TestASilentServerIsGivenUp(t *testing.T) {
	t.Parallel()
	spec := server(t)
	spec.Command = []string{"node", "-e", "setInterval(() => {}, 1000)"}
	e := open(t, Config{Specs: []Spec{spec}, StartTimeout: 100 * time.Millisecond})
	isError(t, e.Adapters(t.Context())[0].Err, CodeUnavailable, "not ready within 100ms")
}
