//go:build unix

package sandbox

import (
	"os"
	"strings"
	"testing"

	"github.com/orbit/orbit/internal/durable"
)

const journalPath = ".cx/runs/r1/journal.jsonl"

func watchedSite(t *testing.T) (s *site, journal *os.File) {
	s = newSite(t)
	s.commitAll()
	s.host("git init -q sub")
	s.Protected = []string{s.Workspace + "/sub/.git"}
	s.put(".git/hooks/pre-push", "mine")
	s.put(".cx/state.json", "{}")
	s.put(".cx/.gitignore", "*")
	s.put(journalPath, "1\n")
	journal, err := os.OpenFile(s.Workspace+"/"+journalPath, os.O_WRONLY|os.O_APPEND, 0)
	must(t, err)
	t.Cleanup(func() { journal.Close() })
	return s, journal
}

func TestSentinelUndoesTampering(t *testing.T) {
	for script, want := range map[string]string{
		"echo x > .git/hooks/pre-commit":         ".git/hooks/pre-commit was added",
		"chmod +x .git/hooks/pre-push":           "pre-push was changed",
		"git config core.pager evil":             ".git/config was changed",
		"git -C sub config core.pager evil":      "sub/.git/config was changed",
		"echo .. > .git/commondir":               "commondir was added",
		"rm -r .git/hooks; ln -s ~ .git/hooks":   ".git/hooks was changed",
		"mkdir .cx/planted":                      ".cx/planted was added",
		"echo '{\"phase\": 1}' > .cx/state.json": "state.json was changed",
		"rm -r .cx":                              "journal.jsonl was removed",
		"rm -r .cx; ln -s ~ .cx":                 ".cx was replaced",
		"echo forged > f; mv f " + journalPath:   "journal.jsonl was replaced",
	} {
		t.Run(want, func(t *testing.T) {
			s, _ := watchedSite(t)
			const list = "find .cx .git sub ~ -type f -exec cksum {} + | sort; find .cx .git sub ~ -perm -100 | sort"
			before, sentinel := s.host(list), Watch(s.Policy)
			s.host(script)
			report := sentinel.Verify()
			contains(t, report, want)
			if after := s.host(list); after != before || strings.Contains(report, "not undone") {
				t.Errorf("%s\nbefore:\n%s\nafter:\n%s", report, before, after)
			}
		})
	}
}

func TestSentinelLetsTheDriverAndGitWork(t *testing.T) {
	s, journal := watchedSite(t)
	sentinel := Watch(s.Policy)
	_, err := journal.WriteString("2\n")
	must(t, err)
	for _, state := range []string{"{1}", "{2}", "{3}"} {
		must(t, durable.WriteFile(s.Workspace+"/.cx/state.json", []byte(state), 0o600))
	}
	s.put(".cx/.orbit-1.tmp", "")
	s.put(".cx/moa/r1/P0/candidate-1/f", "")
	s.put(".cx/runs/r1/inbox/note", "")
	s.host("git commit -q --allow-empty -m second")
	if report := sentinel.Verify(); report != "" {
		t.Error(report)
	}
	s.holds(".cx/state.json", "{3}")
}

func TestSentinelAdmitsWhatItCannotUndo(t *testing.T) {
	s, _ := watchedSite(t)
	sentinel := Watch(s.Policy)
	s.host("mv sub/.git moved; ln -s ~ sub/.git")
	contains(t, sentinel.Verify(), "sub/.git/config was removed (not undone")
	s.holds(s.home+"/config", absent)

	s.put(journalPath, "1\n")
	sentinel = Watch(s.Policy)
	s.host(": > " + journalPath)
	contains(t, sentinel.Verify(), "cut short (not undone")
}
