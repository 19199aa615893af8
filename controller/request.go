package controller

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/settings"
	"github.com/orbit/orbit/state"
)

// MaxTextBytes bounds a goal, a reply or a note.
const MaxTextBytes = 1 << 20

// SlashCommand may start a goal, and is dropped.
const SlashCommand = "/agent-orbit"

// A Request starts a run or goes on with one.
type Request struct {
	// Resume goes on with the workspace's run, and never starts one.
	Resume bool `json:"resume,omitempty"`
	// Text is the goal or, when resuming, the reply.
	Text string `json:"text,omitempty"`
	// MayReply takes Text as the reply if the run is paused, as a chat would.
	MayReply bool `json:"may_reply,omitempty"`
	// RunID, if set, must be the current run's, or names a new one.
	RunID string `json:"run_id,omitempty"`

	// Loops is the total of executions allowed; nil keeps it, or lets it follow the plan.
	Loops     *int         `json:"loops,omitempty"`
	Limits    state.Limits `json:"limits,omitzero"`
	NoSandbox bool         `json:"no_sandbox,omitempty"`

	// The rest is frozen when a run starts.
	Preset        string          `json:"preset,omitempty"`
	Checks        []string        `json:"checks,omitempty"`
	Constraints   []string        `json:"constraints,omitempty"`
	Only          []string        `json:"only,omitempty"`
	Protect       []string        `json:"protect,omitempty"`
	Deny          []string        `json:"deny,omitempty"`
	ApprovePlan   bool            `json:"approve_plan,omitempty"`
	AllowGit      bool            `json:"allow_git,omitempty"`
	GitHubAllowed bool            `json:"github_allowed,omitempty"`
	Models        settings.Choice `json:"models,omitzero"`
}

// CutSlashCommand removes a leading /agent-orbit, and reports whether it was there.
func CutSlashCommand(message string) (string, bool) {
	message = strings.TrimSpace(message)
	rest, found := strings.CutPrefix(message, SlashCommand)
	if next, _ := utf8.DecodeRuneInString(rest); !found || rest != "" && !unicode.IsSpace(next) {
		return message, false
	}
	return strings.TrimSpace(rest), true
}

func (r *Request) action() string {
	if r.Resume {
		return "resume"
	}
	return "run"
}

// tidy validates what can be judged without settings or state.
func (r *Request) tidy() error {
	r.Text, _ = CutSlashCommand(strings.ToValidUTF8(r.Text, "\uFFFD"))
	switch cost := r.Limits.MaxCostUSD; {
	case len(r.Text) > MaxTextBytes:
		return refuse(CodeUsage, "the text is over %d MiB; put the bulk in a file in the project and name that", MaxTextBytes>>20)
	case r.Loops != nil && (*r.Loops < 1 || *r.Loops > state.MaxLoops):
		return refuse(CodeLoopBudget, "the loop budget is %d, but must be from 1 to %d", *r.Loops, state.MaxLoops)
	case r.Limits.MaxCalls < 0 || r.Limits.MaxTokens < 0 || cost < 0 || math.IsNaN(cost) || math.IsInf(cost, 0):
		return refuse(CodeUsage, "a cap on calls, tokens or cost must be a number above 0")
	case r.RunID != "" && !state.ValidRunID(r.RunID):
		return refuse(CodeUsage, "a run id is at most 120 letters, digits and _ . -")
	case slices.ContainsFunc(r.Checks, func(check string) bool { return strings.TrimSpace(check) == "" }):
		return refuse(CodeUsage, "a check is empty, and would prove nothing; give a command such as \"go test ./...\"")
	}
	// The state is JSON, so a later drive would get other text than this one.
	for _, item := range slices.Concat(r.Checks, r.Constraints, r.Only, r.Protect) {
		if !utf8.ValidString(item) {
			return refuse(CodeUsage, "%q is not UTF-8; set the terminal or the calling script to UTF-8", item)
		}
	}
	if err := (guards.Scope{Only: r.Only, Protect: r.Protect}).Validate(); err != nil {
		return refuse(CodeUsage, "%v", err)
	}
	return nil
}

// brief freezes a request, and the routes and prices that the settings give it.
func (c *Controller) brief(r Request, config *settings.Settings) (state.Brief, error) {
	brief := state.Brief{
		Goal: r.Text, Preset: cmp.Or(r.Preset, "orbit-lite"), Constraints: r.Constraints, UserChecks: r.Checks,
		Only: r.Only, Protect: r.Protect, Deny: r.Deny, ApprovePlan: r.ApprovePlan,
		AllowGit: r.AllowGit, GitHubAllowed: r.GitHubAllowed, OwnerSessionID: c.host().SessionID,
	}
	for _, name := range r.Deny {
		known := state.BuiltInCapabilities()
		if _, adapter := config.Adapters[name]; !adapter && !slices.Contains(known, name) {
			return brief, refuse(CodeUsage, "there is no capability %q to deny; choose from %s, or an adapter's name", name, strings.Join(known, ", "))
		}
	}
	r.Models.HostDefault, r.Models.HostExecutor = c.host().Default, c.host().Executor
	routes, err := config.Routes(r.Models)
	if err != nil {
		return brief, err
	}
	brief.Routes = state.Routes{Commander: state.Route(routes.Commander), Executor: state.Route(routes.Executor), Watchdog: state.Route(routes.Watchdog)}
	for key, price := range config.Prices {
		if brief.Prices == nil {
			brief.Prices = map[string]state.Price{}
		}
		brief.Prices[key] = state.Price(price)
	}
	moa, err := config.MoA(r.Models)
	// A promotion writes files whatever the step's capabilities.
	if moa != nil && !slices.Contains(r.Deny, state.Filesystem) && !c.host().ReadOnly {
		brief.MoAPolicy = &state.MoAPolicy{
			Enabled: true, CandidateCount: len(moa.Candidates), PeerCritique: moa.PeerCritique, MaxMoASteps: moa.MaxSteps,
			Judge: state.Route(moa.Judge), Prices: brief.Prices,
		}
		for _, route := range moa.Candidates {
			brief.MoAPolicy.Candidates = append(brief.MoAPolicy.Candidates, state.Route(route))
		}
	}
	return brief, err
}

// differs names a flag that the request gives and the open run does not have.
// Dropping it silently would leave the user believing in a check or a limit.
func (r *Request) differs(brief state.Brief) string {
	within := func(given, frozen []string) bool {
		return !slices.ContainsFunc(given, func(item string) bool { return !slices.Contains(frozen, item) })
	}
	switch {
	case !within(r.Checks, brief.UserChecks):
		return "checks"
	case !within(r.Constraints, brief.Constraints):
		return "constraints"
	case !within(r.Only, brief.Only) || !within(r.Protect, brief.Protect):
		return "scope"
	case !within(r.Deny, brief.Deny):
		return "denied capabilities"
	case r.ApprovePlan && !brief.ApprovePlan:
		return "rules on approving the plan"
	case r.AllowGit && !brief.AllowGit || r.GitHubAllowed && !brief.GitHubAllowed:
		return "rules on git"
	case otherModels(r.Models, brief):
		return "models"
	}
	return ""
}

// otherModels reports whether a flag names a model or an effort that the run did not freeze.
func otherModels(flags settings.Choice, brief state.Brief) bool {
	other := func(flag string, frozen state.Route) bool {
		route, _ := settings.ParseRoute(flag)
		return flag != "" && route.String() != frozen.String()
	}
	routes, policy := brief.Routes, cmp.Or(brief.MoAPolicy, new(state.MoAPolicy))
	switch {
	case other(cmp.Or(flags.Commander, flags.Model), routes.Commander), other(cmp.Or(flags.Executor, flags.Model), routes.Executor),
		other(cmp.Or(flags.Watchdog, flags.Model), routes.Watchdog), flags.Effort != "" && flags.Effort != routes.Executor.ReasoningEffort:
		return true
	case slices.Contains(brief.Deny, state.Filesystem): // which turned MoA off
		return false
	}
	same := func(flag string, frozen state.Route) bool { return !other(flag, frozen) }
	return other(flags.Judge, policy.Judge) || len(flags.Candidates) > 0 && !slices.EqualFunc(flags.Candidates, policy.Candidates, same)
}
