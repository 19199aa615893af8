package settings

import "strconv"

// envProvider is the name of the provider that ORBIT_LLM_BASE_URL defines.
const envProvider = "env"

func (s *Settings) mergeEnvironment() error {
	route := Route{Model: variable("ORBIT_LLM_MODEL")}
	baseURL := variable("ORBIT_LLM_BASE_URL")
	switch {
	case baseURL != "":
		if err := s.defineEnvProvider(baseURL); err != nil {
			return err
		}
		if route.Model != "" {
			route.Provider = envProvider
		}
	case route.Model != "":
		var err error
		if route, err = ParseRoute(route.Model); err != nil {
			return refuse(CodeInvalid, "ORBIT_LLM_MODEL names no provider. Write it as PROVIDER/MODEL, or set ORBIT_LLM_BASE_URL too.")
		}
	}
	route.ReasoningEffort = variable("ORBIT_LLM_EFFORT")
	s.routes = s.routes.with(everyRole(route))
	return nil
}

func (s *Settings) defineEnvProvider(baseURL string) error {
	if err := checkURL(baseURL); err != nil {
		return refuse(CodeInvalid, "ORBIT_LLM_BASE_URL %v.", err)
	}
	p := s.provider(envProvider)
	p.BaseURL, p.APIKeyEnv, p.keyOptional = baseURL, "ORBIT_LLM_API_KEY", true
	if window := variable("ORBIT_LLM_CONTEXT_WINDOW"); window != "" {
		var err error
		if p.contextWindow, err = strconv.Atoi(window); err != nil || p.contextWindow < 1 {
			return refuse(CodeInvalid, "ORBIT_LLM_CONTEXT_WINDOW must be a number of tokens, such as 32768, not %q.", window)
		}
	}
	return nil
}
