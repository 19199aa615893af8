package guards

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/orbit/orbit/internal/property"
)

// Tokens are assembled here so that secret scanners do not take them for real.
var (
	random  = strings.Repeat("a1B2", 9)
	keyLine = strings.Repeat("MIIEvQ+/", 8)
	begin   = "-----BEGIN RSA " + "PRIVATE KEY-----"
	end     = "-----END RSA " + "PRIVATE KEY-----"
)

func TestMaskHides(t *testing.T) {
	m := NewMasker("provider-key-1", "key-1-and-more", " padded-key-2\n")
	for text, want := range map[string]string{
		"a provider-key-1 b":                                 "a # b",
		"provider-key-1-and-more":                            "#",
		"xpadded-key-2x":                                     "x#x",
		"use ghp_" + random + ".":                            "use #.",
		`"a\nsk-proj-` + random + `"`:                        `"a\n#"`,
		"\x1b[31msk-" + random:                               "\x1b[31m#",
		"id=AKIA" + "ABCDEFGH23456789,":                      "id=#,",
		"Bearer eyJhbGc.eyJzdWI." + random:                   "Bearer #",
		"postgres://app:s3c@ret@db/x a@b":                    "postgres://app:#@db/x a@b",
		"redis://:hunter2@db":                                "redis://:#@db",
		"https://provider-key-1:hunter2@db":                  "https://#:#@db",
		begin + "\n" + keyLine + "\nAb==\n" + end:            begin + "\n#\n" + end,
		begin + "\nshortbody\n" + end:                        begin + "\n#\n" + end,
		begin + `\n` + keyLine + `\nAb==\n` + end:            begin + "#" + end,
		begin + "\n2\t" + keyLine + "\n3\t" + keyLine + "\n": begin + "\n#\n",
	} {
		if got, want := m.Mask(text), strings.ReplaceAll(want, "#", Mask); got != want {
			t.Errorf("Mask(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestMaskLeavesOrdinaryText(t *testing.T) {
	m := NewMasker("k", "", "ollama", "password", "REDACTED", Mask)
	m.LearnEnviron([]string{
		"PWD=/home/someone/project", "XAUTHORITY=/run/user/1000/auth", "GIT_AUTHOR_NAME=Some Body", "TOKENIZERS_PARALLELISM=sometimes",
		"DB_PASSWORD=password", "AUTH_MODE=anonymous", "SIGNING_KEY=/etc/keys/a.pem", "API_KEY=your-key-here", "MAX_TOKENS=10000000",
	})
	for _, text := range []string{
		"k ollama password /home/someone/project /run/user/1000/auth Some Body sometimes anonymous /etc/keys/a.pem your-key-here 10000000",
		"token: word, password = read(), Authorization: Bearer token", "task-" + random, "sk-learn-is-a-machine-learning-library",
		"npm_config_registry hf_hub_download ghp_" + strings.Repeat("x", 36), "ASIAN AKIA", Mask,
		"postgres://user:password@db postgres://%s:%s@db a://u:${PASS}@db a://u:{pw}@db a://u:$DB_PASS@db",
		"http://host:8080/a@b http://host:8080?to=a@b ssh://git@host:22 http://[::1]:80,a@b",
		`const a = "` + begin + `"; x509.ParsePKCS1PrivateKey(); const b = "` + end + `"`,
		"-----BEGIN CERTIFICATE-----\n" + keyLine + "\n-----END CERTIFICATE-----",
	} {
		if got := m.Mask(text); got != text {
			t.Errorf("Mask(%q) = %q", text, got)
		}
	}
}

const envFile = "\uFEFFA_KEY=secret-one-1\r\nthis line is broken\r\nexport B_TOKEN='secret-two-2' # note\r\n" +
	"OPEN_KEY=\"secret-open-0\r\nC_SECRET = \"secret\\\"three\"\r\nD_PASSWORD=secret$FOUR-4 # note\r\n# OLD_KEY=secret-five-5\r\n" +
	"# token: ask somebody\r\nE_KEY=\"secret-six-6\r\nsecret-seven-7\"\r\nURL=db://u:secret%2Deight@h\r\nNAME=ordinary-value\r\n"

func TestLearnFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), ".env")
	if err := os.WriteFile(file, []byte(envFile), 0o600); err != nil {
		t.Fatal(err)
	}
	m := NewMasker()
	m.LearnFile(file + ".missing")
	m.LearnFile(file)
	got := m.Mask(envFile + `secret"three secret-eight`)
	if strings.Contains(got, "secret") || strings.Count(got, "# note") != 2 {
		t.Errorf("masked to:\n%s", got)
	}
	for _, kept := range []string{"ordinary-value", "ask somebody", "C_SECRET", "D_PASSWORD"} {
		if !strings.Contains(got, kept) {
			t.Errorf("%q is gone from:\n%s", kept, got)
		}
	}
}

func TestMaskIsCompleteAndIdempotent(t *testing.T) {
	known := []string{"abababab", "babacdcd", "CTED]abab", "abab[RED"}
	m := NewMasker(known...)
	pieces := []string{"ab", "abab", "cdcd", "sk-", "ghp_", random, "://", ":", "@", " ", "\n", Mask, begin, end, keyLine, "eyJ", "."}
	property.Check(t, func(t *rapid.T) {
		masked := m.Mask(strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "text"), ""))
		if m.Mask(masked) != masked || strings.Contains(masked, known[0]) || strings.Contains(masked, known[1]) {
			t.Fatalf("masked to %q", masked)
		}
	})
}

func TestLearnWhileMasking(t *testing.T) {
	m := NewMasker()
	var group sync.WaitGroup
	for i := range 16 {
		group.Go(func() {
			secret := fmt.Sprintf("secret-%02d", i)
			if m.LearnEnviron([]string{"KEY=" + secret}); m.Mask(secret) != Mask {
				t.Errorf("%s was not learnt", secret)
			}
		})
	}
	group.Wait()
}

func sourceText(t testing.TB) string {
	source, err := os.ReadFile("shapes.go")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Repeat(string(source), 16)
}

func TestCleanTextAllocatesNothing(t *testing.T) {
	m, source := NewMasker("provider-key-1"), sourceText(t)
	if n := testing.AllocsPerRun(5, func() { m.Mask(source) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestSecretName(t *testing.T) {
	for name := range strings.FieldsSeq("API_KEY apiKey GH_TOKEN PGPASSWORD MYSQL_PWD DB_PASS AWS_SECRET_ACCESS_KEY SECRET_KEY_BASE KEY2 npm_config__authToken SLACK_WEBHOOK_URL") {
		if !SecretName(name) {
			t.Errorf("%s is a secret's name", name)
		}
	}
	for name := range strings.FieldsSeq("PWD OLDPWD PATH XAUTHORITY GIT_AUTHOR_NAME TOKENIZERS_PARALLELISM KEYBOARD MONKEY MAX_TOKENS TOKEN_FILE AUTH_URL PUBLIC_KEY _") {
		if SecretName(name) {
			t.Errorf("%s is not a secret's name", name)
		}
	}
}

func TestCleanEnviron(t *testing.T) {
	want := []string{"PATH=/bin", "PWD=/a", "PROXY=http://host:80", "NPM_TOKEN=a"}
	environ := append([]string{"GH_TOKEN=a", "MINE=a", "DB=db://u:password@h", "ORBIT_SETTINGS=a", "SSH_AUTH_SOCK=/a"}, want...)
	if got := CleanEnviron(environ, []string{"NPM_TOKEN"}, []string{"MINE", "NPM_TOKEN"}); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if CleanEnviron([]string{"GH_TOKEN=a"}, nil, nil) == nil {
		t.Error("a nil environment would inherit everything")
	}
}

func FuzzMask(f *testing.F) {
	f.Add(envFile, envFile+begin+"\n"+keyLine+" a://b:c@d eyJa.eyJb."+random)
	f.Fuzz(func(t *testing.T, file, text string) {
		m := NewMasker()
		m.LearnEnviron(envEntries(file))
		if masked := m.Mask(text); m.Mask(masked) != masked {
			t.Errorf("masking %q again changed it", masked)
		}
	})
}

func BenchmarkMask(b *testing.B) {
	m := NewMasker()
	for i := range 50 {
		m.LearnEnviron([]string{fmt.Sprintf("KEY=%d-%s", i*7919, random[:12])})
	}
	for name, text := range map[string]string{
		"source":      sourceText(b),
		"secrets":     strings.Repeat("a line with ghp_"+random+" in it\n", 2000),
		"near misses": strings.Repeat("sk-eyJ-://"+begin, 3000),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				m.Mask(text)
			}
		})
	}
}
