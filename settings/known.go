package settings

import "strings"

// CheckProvider refuses a provider that is neither well known nor configured.
// Unlike [Settings.Endpoint], it does not ask for the provider's key.
func (s *Settings) CheckProvider(name string) error {
	if s.providers[strings.ToLower(name)] == nil {
		return refuse(CodeRouteUnavailable, "%s", s.unknownProvider(name))
	}
	return nil
}
