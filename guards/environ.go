package guards

import (
	"slices"
	"strings"
	"unicode"
)

// SecretName reports whether a variable's name suggests that it holds a secret.
// It reads words, so GIT_AUTHOR_NAME and TOKENIZERS_PARALLELISM do not.
func SecretName(name string) bool {
	words := nameWords(name)
	if len(words) == 0 {
		return false
	}
	// The last word says what the value is: TOKEN_TTL is a time, not a token.
	switch words[len(words)-1] {
	case "FILE", "PATH", "DIR", "HOME", "NAME", "USER", "USERNAME", "HOST", "PORT", "DOMAIN", "ENDPOINT",
		"TYPE", "MODE", "METHOD", "PROVIDER", "BACKEND", "ALGORITHM", "HEADER", "PREFIX", "REGION",
		"TTL", "TIMEOUT", "EXPIRY", "LIMIT", "LENGTH", "SIZE", "COUNT", "ENABLED", "ISSUER", "AUDIENCE":
		return false
	case "PASS", "PWD", "PW", "PAT":
		return len(words) > 1
	case "URL", "URI":
		return slices.Contains(words, "WEBHOOK") || slices.Contains(words, "SECRET")
	}
	for i, word := range words {
		switch word {
		case "KEY", "KEYS":
			if i == 0 || !slices.Contains([]string{"PUBLIC", "PUBLISHABLE", "CACHE", "PRIMARY", "SORT", "PARTITION"}, words[i-1]) {
				return true
			}
		case "AUTH", "AUTHORIZATION", "BEARER", "COOKIE", "CREDENTIAL", "CREDENTIALS", "SECRETS":
			return true
		}
		// PGPASSWORD and AUTHTOKEN run their words together.
		for _, ending := range []string{"PASSWORD", "PASSWD", "PASSPHRASE", "SECRET", "TOKEN", "APIKEY", "ACCESSKEY", "SECRETKEY", "PRIVATEKEY"} {
			if strings.HasSuffix(word, ending) {
				return true
			}
		}
	}
	return false
}

// nameWords splits SNAKE_CASE, kebab-case and camelCase into upper-case words.
func nameWords(name string) []string {
	var spaced strings.Builder
	var previous rune
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToUpper(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

// CleanEnviron returns environ without the variables named in drop, those with
// a secret-looking name or a URL password, Orbit's own, and those that lead to
// an agent's socket. A name in keep always stays. The result is never nil,
// which os/exec would take to mean the whole environment.
func CleanEnviron(environ, keep, drop []string) []string {
	clean := make([]string, 0, len(environ))
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if slices.Contains(keep, name) || !slices.Contains(drop, name) && !privateVariable(name, value) {
			clean = append(clean, entry)
		}
	}
	return clean
}

func privateVariable(name, value string) bool {
	name, secret := strings.ToUpper(name), SecretName(name)
	switch name {
	case "SSH_AUTH_SOCK", "SSH_AGENT_PID", "GPG_AGENT_INFO", "GNOME_KEYRING_CONTROL", "DBUS_SESSION_BUS_ADDRESS", "VSCODE_GIT_IPC_HANDLE":
		return true
	}
	// GIT_CONFIG_KEY_0 names a setting, and git will not start with a part of the set missing.
	if name == "GIT_CONFIG_COUNT" || hasAnyPrefix(name, "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_") {
		return true
	}
	return secret || strings.HasPrefix(name, "ORBIT_") || len(urlPasswords(value)) > 0
}
