package settings

import (
	"strings"
	"testing"
)

func TestRoutePrecedence(t *testing.T) {
	h := newHome(t)
	var choice Choice
	executor := func() Route { return h.routes(choice).Executor }

	h.write(dshFile, "agent-default-model: {model: dsh, reasoningEffort: max}")
	equal(t, h.routes(choice), everyRole(Route{"deepseek-official", "dsh", "max"}))
	choice.HostDefault = Route{"p", "host", ""}
	equal(t, h.routes(choice), everyRole(choice.HostDefault))
	h.write(ownFile, "orbit: {executor: {reasoningEffort: low}}")
	equal(t, executor(), Route{"p", "host", "low"})
	h.write(ownFile, "orbit: {executor: {provider: '', model: ''}, routes: {executor: p/plugin}}")
	equal(t, executor(), Route{"p", "plugin", ""})
	h.write(ownFile, "orbit: {executor: {provider: p, model: file, reasoningEffort: high}, routes: {executor: p/plugin}}")
	equal(t, executor(), Route{"p", "file", "high"})
	t.Setenv("ORBIT_LLM_MODEL", "p/variable")
	equal(t, executor(), Route{"p", "variable", ""})
	choice.HostExecutor = Route{"p", "session", "low"}
	equal(t, h.routes(choice), Routes{Route{"p", "variable", ""}, choice.HostExecutor, Route{"p", "variable", ""}})
	choice.Model = "p/org/all:8b"
	equal(t, h.routes(choice), everyRole(Route{"p", "org/all:8b", ""}))
	choice.Executor, choice.Effort = "q/one", "off"
	equal(t, h.routes(choice), Routes{Route{"p", "org/all:8b", "off"}, Route{"q", "one", "off"}, Route{"p", "org/all:8b", "off"}})
}

func TestAMissingRouteComesWithLinesThatFixIt(t *testing.T) {
	h := newHome(t)
	t.Setenv("DEEPSEEK_API_KEY", "a key alone chooses no model")
	_, err := h.load().Routes(Choice{})
	refused(t, err, CodeRouteRequired, "commander, executor, watchdog", "--model PROVIDER/MODEL", h.path(ownFile))
	_, lines, _ := strings.Cut(err.Error(), "\n\n")
	h.write(ownFile, lines)
	equal(t, h.routes(Choice{}), everyRole(Route{"PROVIDER", "MODEL", ""}))

	h.write(ownFile, "orbit: {commander: a/b, executor: a/b, watchdog: {model: small}}")
	_, err = h.load().Routes(Choice{})
	refused(t, err, CodeRouteRequired, "--watchdog", "watchdog: {provider: PROVIDER, model: small}")

	for _, flag := range []string{"model", "/model", "provider/"} {
		_, err = h.load().Routes(Choice{Watchdog: flag})
		refused(t, err, CodeInvalid, flag, "PROVIDER/MODEL")
	}
}

func TestVariablesAreAWholeConfiguration(t *testing.T) {
	h := newHome(t)
	t.Setenv("ORBIT_LLM_BASE_URL", "http://127.0.0.1:9/v1/\r")
	t.Setenv("ORBIT_LLM_MODEL", "org/model:8b")
	route := h.routes(Choice{}).Watchdog
	equal(t, route, Route{"env", "org/model:8b", ""})
	equal(t, h.endpoint(route).APIKey, "")

	t.Setenv("ORBIT_LLM_API_KEY", "k")
	t.Setenv("ORBIT_LLM_EFFORT", "low")
	t.Setenv("ORBIT_LLM_CONTEXT_WINDOW", "4096")
	equal(t, h.endpoint(h.routes(Choice{}).Executor),
		Endpoint{BaseURL: "http://127.0.0.1:9/v1", APIKey: "k", APIKeyEnv: "ORBIT_LLM_API_KEY", ContextWindow: 4096, Effort: "low"})

	for _, name := range []string{"ORBIT_LLM_CONTEXT_WINDOW", "ORBIT_LLM_BASE_URL"} {
		t.Setenv(name, "nonsense")
		_, err := Load("")
		refused(t, err, CodeInvalid, name)
	}
	t.Setenv("ORBIT_LLM_BASE_URL", "")
	h.refuses(route, "Set ORBIT_LLM_BASE_URL")
	t.Setenv("ORBIT_LLM_MODEL", "bare")
	_, err := Load("")
	refused(t, err, CodeInvalid, "ORBIT_LLM_MODEL names no provider")
}

func TestMoA(t *testing.T) {
	a, b, judge := Route{"p", "a", ""}, Route{"p", "b", ""}, Route{"p", "j", ""}
	for _, c := range []struct {
		section string
		choice  Choice
		want    *MoA
		code    string
	}{
		{section: "candidates: [p/a, p/b, p/c], judge: p/j"},
		{section: "enabled: true, candidateCount: 2, candidates: [{}, p/a, {provider: p}, p/b, p/c], judge: p/j, peerCritique: true, maxMoaSteps: 5", want: &MoA{[]Route{a, b}, judge, true, 5}},
		{section: "candidates: [x/x, y/y, z/z]", choice: Choice{Candidates: []string{"p/b", "p/a"}, Judge: "p/j"}, want: &MoA{[]Route{b, a}, judge, false, 2}},
		{section: "enabled: true, candidates: [p/a, p/b], judge: p/j", code: CodeMoARouteRequired},
		{section: "enabled: true, candidates: [p/a, p/b, p/c]", code: CodeMoARouteRequired},
		{choice: Choice{Judge: "p/j"}, code: CodeMoARouteRequired},
		{choice: Choice{Candidates: []string{"p/a"}}, code: CodeMoACandidateCount},
		{choice: Choice{Candidates: []string{"p/a", "b"}}, code: CodeInvalid},
		{section: "candidateCount: 5", code: CodeMoACandidateCount},
		{section: "candidateCount: 2.5", code: CodeMoACandidateCount},
		{section: "maxMoaSteps: 0", code: CodeMoAStepBudget},
	} {
		t.Run(c.section, func(t *testing.T) {
			newHome(t).write(ownFile, "orbit: {moa: {"+c.section+"}}")
			var got *MoA
			s, err := Load("")
			if err == nil {
				got, err = s.MoA(c.choice)
			}
			if c.code != "" {
				refused(t, err, c.code)
				return
			}
			must(t, err)
			equal(t, got, c.want)
		})
	}
}
