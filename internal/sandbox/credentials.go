package sandbox

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
)

// gitStores hold what git push needs.
var gitStores = []string{".ssh", ".git-credentials", ".netrc", ".config/git/credentials", ".config/gh"}

var otherStores = []string{
	".gnupg", ".password-store", ".local/share/keyrings", ".config/op", ".config/sops", ".vault-token",
	".aws", ".azure", ".config/gcloud", ".config/doctl", ".oci", ".kube", ".config/rclone", ".s3cfg", ".boto",
	".docker", ".config/containers/auth.json", ".terraform.d/credentials.tfrc.json", ".pulumi/credentials.json",
	".config/hub", ".config/glab-cli", ".pgpass", ".my.cnf",
	".npmrc", ".pypirc", ".gem/credentials", ".cargo/credentials", ".cargo/credentials.toml",
	".m2/settings-security.xml", ".cache/huggingface/token", ".cache/huggingface/stored_tokens",
	".dsh", ".config/orbit", ".local/state/orbit", ".claude", ".claude.json", ".codex", ".gemini",
	".bash_history", ".zsh_history", ".mozilla", ".config/google-chrome", ".config/chromium",
	"Library/Keychains", "Library/Cookies", "Library/Application Support/Google/Chrome", "Library/Application Support/Firefox",
}

// CredentialPaths lists the well-known credential stores of a home folder,
// whether or not they exist.
func CredentialPaths(home string) []string {
	return joinAll(home, slices.Concat(gitStores, otherStores))
}

// npmrcWithoutTokens returns the user's npm settings less their credentials.
// Hiding the whole file would lose the choice of registry too.
func npmrcWithoutTokens(home string) []byte {
	data, _ := os.ReadFile(filepath.Join(home, ".npmrc"))
	var kept []byte
	for line := range bytes.Lines(data) {
		key, _, _ := bytes.Cut(bytes.ToLower(bytes.TrimSpace(line)), []byte("="))
		if !bytes.Contains(key, []byte("_auth")) && !bytes.Contains(key, []byte("_password")) && string(bytes.TrimSpace(key)) != "key" {
			kept = append(kept, line...)
		}
	}
	return kept
}
