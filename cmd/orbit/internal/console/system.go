package console

import (
	"errors"
	"io/fs"
	"os"

	"github.com/orbit/orbit/settings"
	"github.com/orbit/orbit/state"
)

func system(c call) (any, error) { return c.workspace.System() }

func doctor(c call) (any, error) {
	var body struct{ Probe bool }
	if err := c.decode(&body); err != nil {
		return nil, err
	}
	return c.workspace.Doctor(c.Context(), body.Probe), nil
}

// modelSettings are the routes that the next run would take. They hold no key.
type modelSettings struct {
	File   string       `json:"file"`
	Routes state.Routes `json:"routes"`
	// Problems say why a role's route cannot be used, or under "file" why none can.
	Problems  map[string]string `json:"problems"`
	Providers []string          `json:"providers"`
}

func (s *Server) readSettings(call) (any, error) {
	file, err := settings.Path(s.config.SettingsFile)
	if err != nil {
		return nil, err
	}
	shown := modelSettings{File: file, Problems: map[string]string{}}
	for _, provider := range settings.WellKnown() {
		shown.Providers = append(shown.Providers, provider.Name)
	}
	config, err := settings.Load(s.config.SettingsFile)
	if err != nil {
		// Saving creates a file that is missing.
		if _, statErr := os.Stat(file); !errors.Is(statErr, fs.ErrNotExist) {
			shown.Problems["file"] = err.Error()
		}
		return shown, nil
	}
	routes, _ := config.Routes(settings.Choice{}) // a role with no route stays blank
	shown.Routes = state.Routes{Commander: state.Route(routes.Commander), Executor: state.Route(routes.Executor), Watchdog: state.Route(routes.Watchdog)}
	for role, route := range map[string]settings.Route{"commander": routes.Commander, "executor": routes.Executor, "watchdog": routes.Watchdog} {
		if _, err := config.Endpoint(route); err != nil && route.Model != "" {
			shown.Problems[role] = err.Error()
		}
	}
	return shown, nil
}

// writeSettings changes routes alone. Where keys are sent, and which programs
// Orbit starts, is not for a request to say.
func (s *Server) writeSettings(c call) (any, error) {
	var body struct{ Routes settings.Routes }
	if err := c.decode(&body); err != nil {
		return nil, err
	}
	if _, err := settings.Save(s.config.SettingsFile, settings.Update{Routes: body.Routes}); err != nil {
		return nil, err
	}
	return s.readSettings(c)
}
