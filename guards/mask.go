package guards

import (
	"os"
	"strings"
	"sync"

	"github.com/joho/godotenv"
)

// Mask stands in for a secret.
const Mask = "[REDACTED]"

// Masker hides secrets in text. It is safe for concurrent use.
type Masker struct{ known sync.Map }

// NewMasker returns a Masker that hides the known values.
func NewMasker(known ...string) *Masker {
	m := &Masker{}
	for _, value := range known {
		m.learn("KEY", value)
	}
	return m
}

func (m *Masker) learn(name, value string) {
	if len(value) >= 8 && SecretName(name) {
		m.known.Store(value, true)
	}
}

// LearnEnviron learns the secrets among NAME=value entries.
func (m *Masker) LearnEnviron(environ []string) {
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		m.learn(name, value)
	}
}

// LearnFile learns the secrets in a .env file.
func (m *Masker) LearnFile(path string) {
	data, _ := os.ReadFile(path)
	values, _ := godotenv.UnmarshalBytes(data)
	for name, value := range values {
		m.learn(name, value)
	}
}

// Mask returns s with every secret replaced.
func (m *Masker) Mask(s string) string {
	for value := range m.known.Range {
		s = strings.ReplaceAll(s, value.(string), Mask)
	}
	return s
}

func urlPasswords(value string) []string {
	_, rest, _ := strings.Cut(value, "://")
	user, _, hasUser := strings.Cut(rest, "@")
	if _, password, ok := strings.Cut(user, ":"); ok && hasUser {
		return []string{password}
	}
	return nil
}
