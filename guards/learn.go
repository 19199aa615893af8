package guards

import (
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/joho/godotenv"

	"github.com/orbit/orbit/internal/text"
)

const (
	minSecretBytes  = 8
	maxEnvFileBytes = 1 << 20
)

// LearnEnviron learns the secrets among NAME=value entries: values under a
// secret-looking name, and passwords in URLs.
func (m *Masker) LearnEnviron(environ []string) {
	var secrets []string
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if SecretName(name) && !isPath(value) {
			secrets = append(secrets, value)
		}
		for _, password := range urlPasswords(value) {
			decoded, _ := url.PathUnescape(password)
			secrets = append(secrets, password, decoded)
		}
	}
	m.learn(secrets)
}

// LearnFile learns the secrets in the first MiB of a .env file. A file that
// cannot be read here cannot be shown either, so that is no error.
func (m *Masker) LearnFile(path string) {
	// Opening a named pipe, as some password managers make, would block.
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return
	}
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxEnvFileBytes))
	m.LearnEnviron(envEntries(text.Decode(data)))
}

// envEntries reads each assignment on its own, so that a bad line hides no
// other. A value is given both as written, which is what a reader of the file
// sees, and as a program would load it. Commented-out assignments count.
func envEntries(content string) []string {
	var entries []string
	for rest := content; rest != ""; {
		var line string
		from := rest
		line, rest, _ = strings.Cut(rest, "\n")
		separator := strings.IndexAny(line, "=:")
		if separator < 0 {
			continue
		}
		names := strings.Fields(strings.TrimLeft(line[:separator], "# \t"))
		if len(names) == 0 || len(names) > 1 && names[0] != "export" {
			continue
		}
		name, value := names[len(names)-1], strings.TrimSpace(line[separator+1:])
		written, _, _ := strings.Cut(strings.ReplaceAll(value, "\t#", " #"), " #")
		if strings.IndexAny(value, "\"'`") == 0 {
			written = quoted(from[separator+strings.Index(line[separator:], value[:1]):])
		} else if strings.HasPrefix(strings.TrimSpace(line), "#") && strings.Contains(written, " ") {
			continue // prose
		}
		entries = append(entries, name+"="+written)
		if loaded, err := godotenv.Unmarshal("VALUE=" + value); err == nil {
			entries = append(entries, name+"="+loaded["VALUE"])
		}
	}
	return entries
}

// quoted returns what lies between the quote that starts s and its partner, or
// the rest of the line if the quote was left open.
func quoted(s string) string {
	line, _, _ := strings.Cut(s[1:], "\n")
	for i := 1; i < len(s); i++ {
		if s[i] != s[0] || s[i-1] == '\\' {
			continue
		}
		// On a later line, a quote with text after it opens another value.
		if i <= len(line)+1 || i+1 == len(s) || s[i+1] <= ' ' {
			return s[1:i]
		}
		break
	}
	return line
}

// isPath tells the place of a secret from a secret, which may also start with a slash.
func isPath(value string) bool {
	if !filepath.IsAbs(value) {
		return hasAnyPrefix(value, "./", "../", "~/")
	}
	_, err := os.Lstat(value)
	return err == nil || strings.Count(value, "/") > 1 && (value == strings.ToLower(value) || filepath.Ext(value) != "")
}

// isPlaceholder reports whether value is a stand-in or an everyday word.
func isPlaceholder(value string) bool {
	const maxBytes = 64
	if len(value) > maxBytes {
		return false
	}
	lower := strings.ToLower(value)
	reference := len(value) > 1 && value[0] == '$' && runEnd(value, 1, "_") == len(value) && !strings.ContainsAny(value, "0123456789")
	return reference || strings.Trim(lower, "x*.-_{}[],") == "" || among(lower, "%s %v") ||
		hasAnyPrefix(lower, "${", "$(", "#{", "{{", "%(", "your-", "your_", "-----begin ", "-----end ") ||
		among(value[:1]+value[len(value)-1:], "{} <> []") && !strings.ContainsAny(value, `"0123456789`) ||
		among(lower, "pass pwd password passwd passphrase secret token root admin guest user username test testing "+
			"changeme change-me change_me changeit placeholder example redacted anything whatever not-needed "+
			"required optional disabled enabled undefined internal external default standard "+
			"development production staging localhost database postgres postgresql mysql rabbitmq")
}
