package settings

import (
	"cmp"
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"
)

// Route names a model. A blank ReasoningEffort leaves that to the provider.
type Route struct{ Provider, Model, ReasoningEffort string }

// Routes holds the route of each role.
type Routes struct{ Commander, Executor, Watchdog Route }

// Choice is what the caller asks for, over the files and the environment.
type Choice struct {
	// The flags. Routes are written PROVIDER/MODEL, and Model sets all three.
	Model, Commander, Executor, Watchdog, Effort string
	// Candidates, when given, replace the configured ones and turn MoA on.
	Candidates []string
	Judge      string

	// HostDefault serves each role that nothing else has chosen for.
	HostDefault Route
	// HostExecutor is the model of the host's session. Only flags outrank it.
	HostExecutor Route
}

// ParseRoute splits PROVIDER/MODEL at the first slash.
func ParseRoute(route string) (Route, error) {
	provider, model, _ := strings.Cut(route, "/")
	r := Route{Provider: strings.TrimSpace(provider), Model: strings.TrimSpace(model)}
	if !r.complete() {
		return Route{}, refuse(CodeInvalid, "%q is not a route. Write PROVIDER/MODEL, such as deepseek/deepseek-v4-pro.", route)
	}
	return r, nil
}

// String returns PROVIDER/MODEL.
func (r Route) String() string { return r.Provider + "/" + r.Model }

func (r Route) blank() bool    { return r.Provider == "" && r.Model == "" }
func (r Route) complete() bool { return r.Provider != "" && r.Model != "" }

// with lays a later choice over r. An effort belongs to its model, so a new
// model drops it; an effort alone adjusts the model already chosen.
func (r Route) with(later Route) Route {
	if !later.blank() {
		return later
	}
	r.ReasoningEffort = cmp.Or(later.ReasoningEffort, r.ReasoningEffort)
	return r
}

func (r Routes) with(later Routes) Routes {
	return Routes{r.Commander.with(later.Commander), r.Executor.with(later.Executor), r.Watchdog.with(later.Watchdog)}
}

type roleRoute struct {
	role string
	Route
}

func (r Routes) byRole() []roleRoute {
	return []roleRoute{{"commander", r.Commander}, {"executor", r.Executor}, {"watchdog", r.Watchdog}}
}

func everyRole(r Route) Routes { return Routes{r, r, r} }

// Routes picks each role's route, and checks only that each has one;
// [Settings.Endpoint] checks that a route can be used. When a role has none, the
// other routes come back with the error.
func (s *Settings) Routes(choice Choice) (Routes, error) {
	var flags flagRoutes
	routes := everyRole(s.defaultRoute.with(choice.HostDefault)).
		with(s.routes).
		with(Routes{Executor: choice.HostExecutor}).
		with(everyRole(flags.parse(choice.Model))).
		with(Routes{flags.parse(choice.Commander), flags.parse(choice.Executor), flags.parse(choice.Watchdog)}).
		with(everyRole(Route{ReasoningEffort: choice.Effort}))
	if flags.err != nil {
		return Routes{}, flags.err
	}
	var roles, lines []string
	for _, r := range routes.byRole() {
		if !r.complete() {
			roles = append(roles, r.role)
			lines = append(lines, fmt.Sprintf("  %s: {provider: %s, model: %s}", r.role, cmp.Or(r.Provider, "PROVIDER"), cmp.Or(r.Model, "MODEL")))
		}
	}
	if roles == nil {
		return routes, nil
	}
	flag := "--model"
	if len(roles) == 1 {
		flag = "--" + roles[0]
	}
	return routes, refuse(CodeRouteRequired, "no model is chosen for: %s. Run `orbit init`, pass %s PROVIDER/MODEL, or put this in %s:\n\norbit:\n%s",
		strings.Join(roles, ", "), flag, s.fileToEdit(), strings.Join(lines, "\n"))
}

func (s *Settings) fileToEdit() string { return cmp.Or(s.ownFile, "a file named by --settings") }

// flagRoutes parses flags that may be absent, and keeps the first error.
type flagRoutes struct{ err error }

func (f *flagRoutes) parse(flag string) Route {
	if flag == "" {
		return Route{}
	}
	route, err := ParseRoute(flag)
	f.err = cmp.Or(f.err, err)
	return route
}

// asRoute reads a mapping, or PROVIDER/MODEL. It lets half a route through, as
// DSH's settings page saves those; Routes reports it if it is ever needed.
func asRoute(v value) Route {
	if v.node.Kind == yaml.MappingNode {
		var route Route
		v.fields(route.fields())
		return route
	}
	if v.node.Kind == yaml.ScalarNode && asText(v) == "" {
		return Route{}
	}
	route, err := ParseRoute(v.node.Value)
	if err != nil {
		v.want("PROVIDER/MODEL or {provider: PROVIDER, model: MODEL}")
	}
	return route
}

func (r *Route) fields() fields {
	return fields{
		"provider":        set(&r.Provider, asText),
		"model":           set(&r.Model, asText),
		"reasoningEffort": set(&r.ReasoningEffort, asText),
	}
}
