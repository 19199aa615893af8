package main

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/orbit/orbit/cmd/orbit/internal/tui"
	"github.com/orbit/orbit/settings"
)

// interview fills in at the terminal what the flags of init would have said.
func (s *setup) interview(ctx context.Context, dialogue *tui.Dialogue, before *settings.Settings) (err error) {
	// ask does nothing once the dialogue has ended.
	ask := func(question, hint, fallback string) (answer string) {
		if err == nil {
			answer, err = dialogue.Ask(ctx, question, hint, fallback)
		}
		return answer
	}
	hint, suggested := offerProviders(before)
	provider, model, _ := strings.Cut(ask("Which provider?", hint, suggested), "/")
	if before.CheckProvider(provider) != nil && s.provider.BaseURL == "" {
		s.provider.BaseURL = ask("At what address is its OpenAI-compatible API?", "Such as http://127.0.0.1:8080/v1", "")
		for s.provider.APIKeyEnv == "" && err == nil {
			const none = "none"
			name := ask("Which environment variable holds its key?", "Its name, such as LAB_KEY, and not the key. Enter if it needs none.", none)
			if name == none {
				break
			} else if problem := checkKeyVariable(name); problem != nil {
				dialogue.Say(problem.Error())
			} else {
				s.provider.APIKeyEnv = name
			}
		}
	}
	if model == "" {
		model = ask("Which model plans and reviews?", "Its id, as "+provider+" spells it. It must be able to call tools.", "")
	}
	worker := ask("Which model does the work?", "A cheaper one may do. Enter for "+model+".", model)
	s.choice.Commander, s.choice.Model = provider+"/"+model, provider+"/"+worker
	if errors.Is(err, io.EOF) {
		return usageError("init was left unfinished, and wrote nothing")
	}
	return err
}

// offerProviders lists the well-known providers, and suggests the first whose key is at hand.
func offerProviders(config *settings.Settings) (hint, suggested string) {
	var names []string
	for _, known := range settings.WellKnown() {
		names = append(names, known.Name)
		if suggested == "" && known.APIKeyEnv != "" && config.Credential(known.APIKeyEnv) != "" {
			suggested, hint = known.Name, "\nEnter for "+known.Name+", as "+known.APIKeyEnv+" is set."
		}
	}
	return strings.Join(names, ", ") + "; or a name of your own for any other OpenAI-compatible service." + hint, suggested
}
