package controller

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/orbit/orbit/guards"
	"github.com/orbit/orbit/settings"
)

// newMasker knows the secrets of the settings, the environment and the
// workspace's own .env. It learns those of other .env files as they are found.
func (c *Controller) newMasker(config *settings.Settings) *guards.Masker {
	keys, _ := config.Secrets()
	masker := guards.NewMasker(keys...)
	for _, adapter := range config.Adapters {
		masker.LearnEnviron(namedValues(adapter))
	}
	for _, headers := range config.ProviderHeaders() {
		masker.LearnEnviron(flatten("", headers))
	}
	masker.LearnEnviron(os.Environ())
	masker.LearnFile(filepath.Join(c.root, ".env"))
	return masker
}

// namedValues lists, as NAME=value, whatever may be a credential in an adapter's
// configuration, headers, addresses and flags.
func namedValues(adapter settings.Adapter) []string {
	entries := append(flatten("", adapter.Config), flatten("", adapter.Headers)...)
	for _, address := range []string{adapter.URL, adapter.Spec, adapter.BaseURL} {
		_, query, _ := strings.Cut(address, "?")
		entries = append(entries, strings.Split(query, "&")...)
	}
	for i, arg := range adapter.Command {
		if strings.Contains(arg, "=") {
			entries = append(entries, arg)
		} else if strings.HasPrefix(arg, "-") && i+1 < len(adapter.Command) && !strings.HasPrefix(adapter.Command[i+1], "-") {
			entries = append(entries, arg+"="+adapter.Command[i+1])
		}
	}
	return entries
}

// flatten keeps the last word of each text, which is the secret of "Bearer TOKEN".
func flatten(name string, value any) (entries []string) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			entries = append(entries, flatten(key, member)...)
		}
	case map[string]string:
		for key, member := range value {
			entries = append(entries, flatten(key, member)...)
		}
	case []any:
		for _, item := range value {
			entries = append(entries, flatten(name, item)...)
		}
	case string:
		if words := strings.Fields(value); len(words) > 0 {
			entries = append(entries, name+"="+words[len(words)-1])
		}
	}
	return entries
}
