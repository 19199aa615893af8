package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/orbit/orbit/cmd/orbit/internal/tui"
	"github.com/orbit/orbit/settings"
)

// A setup is what init was told, by flags or at the terminal.
type setup struct {
	choice   settings.Choice
	provider settings.Provider // without a name, which the routes give
}

func initCommand(a *app) *cobra.Command {
	var s setup
	command := &cobra.Command{
		Use: "init", GroupID: groupSetUp, Args: cobra.NoArgs,
		Short: "Choose a provider and models, and write the settings file",
		Long: "Choose a provider and models, and write the settings file, keeping whatever else it holds. " +
			"With no flags it asks, at a terminal. It stores the name of your key's variable, never the key.",
		Example: `  orbit init
  orbit init --model deepseek/deepseek-v4-pro
  orbit init --model lab/qwen3 --base-url http://127.0.0.1:8080/v1 --api-key-env LAB_KEY`,
		RunE: func(command *cobra.Command, _ []string) error {
			before, err := loadIfThere(a.settingsFile)
			if a.began = true; err != nil {
				return err
			}
			if c := s.choice; c.Model+c.Commander+c.Executor+c.Watchdog == "" {
				dialogue := tui.NewDialogue(os.Stdin, os.Stderr)
				if dialogue == nil || a.json {
					return usageError("name a model, as in: orbit init --model deepseek/deepseek-v4-pro. At a terminal, init asks instead")
				}
				if err := s.interview(command.Context(), dialogue, before); err != nil {
					return err
				}
			}
			return s.save(a, before)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	addRouteFlags(command, &s.choice)
	flags.StringVar(&s.provider.BaseURL, "base-url", "", "the `address` of a provider that is not well known")
	flags.StringVar(&s.provider.APIKeyEnv, "api-key-env", "", "the `NAME` of the variable that holds its key")
	flags.IntVar(&s.provider.ContextWindow, "context-window", 0, "its models' context window, in `tokens`")
	return command
}

// loadIfThere reads the settings, of which init's own file may be missing so far.
func loadIfThere(file string) (*settings.Settings, error) {
	path, err := settings.Path(file)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		path = os.DevNull
	}
	return settings.Load(path)
}

// checkKeyVariable is stricter than the settings are, since some keys would
// pass for the name of a variable. It does not repeat what may be one.
func checkKeyVariable(name string) error {
	if strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" {
		return usageError("give the NAME of the variable that holds the key, in capitals, such as LAB_KEY. Orbit never stores a key")
	}
	return nil
}

func (s *setup) update(before *settings.Settings) (update settings.Update, err error) {
	if err := checkKeyVariable(s.provider.APIKeyEnv); err != nil {
		return update, err
	}
	c, routes, provider := s.choice, &update.Routes, s.provider
	if provider != (settings.Provider{}) {
		update.Provider = &provider
	}
	for _, role := range []struct {
		route *settings.Route
		flag  string
	}{{&routes.Commander, c.Commander}, {&routes.Executor, c.Executor}, {&routes.Watchdog, c.Watchdog}} {
		chosen := cmp.Or(role.flag, c.Model)
		if chosen == "" {
			continue
		}
		if *role.route, err = settings.ParseRoute(chosen); err != nil {
			return update, err
		}
		role.route.ReasoningEffort = c.Effort
		name := role.route.Provider
		if provider.Name = cmp.Or(provider.Name, name); update.Provider != nil && !strings.EqualFold(provider.Name, name) {
			return update, usageError("--base-url, --api-key-env and --context-window describe one provider, but the routes name several; run init once for each")
		}
		if err := before.CheckProvider(name); err != nil && provider.BaseURL == "" {
			return update, fmt.Errorf("%w\n\nOr give init its --base-url", err)
		}
	}
	return update, nil
}

func (s *setup) save(a *app, before *settings.Settings) error {
	update, err := s.update(before)
	if err != nil {
		return err
	}
	path, err := settings.Save(a.settingsFile, update)
	if err != nil {
		return err
	}
	words, warnings := "Wrote "+path+"\n", []string{}
	if os.Getenv("ORBIT_LLM_MODEL") != "" {
		warnings = append(warnings, "ORBIT_LLM_MODEL is set, and outranks this file. Unset it to use these models.")
	}
	if err := usable(path); err != nil {
		warnings = append(warnings, err.Error())
	}
	for _, warning := range warnings {
		words += "\nBefore a run: " + warning + "\n"
	}
	words += "\nTry the models with:  orbit doctor --probe\nThen, in a project:   orbit run \"GOAL\" --check \"TEST COMMAND\""
	a.print(true, map[string]any{"ok": true, "path": path, "warnings": warnings}, words)
	return nil
}

// usable returns what would keep a run from starting, such as a missing key.
func usable(path string) error {
	config, err := settings.Load(path)
	if err != nil {
		return err
	}
	routes, err := config.Routes(settings.Choice{})
	for _, route := range []settings.Route{routes.Commander, routes.Executor, routes.Watchdog} {
		if err == nil {
			_, err = config.Endpoint(route)
		}
	}
	return err
}
