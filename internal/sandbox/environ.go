package sandbox

import (
	"os"
	"slices"
	"strings"
)

// environ is a list of NAME=value in which no name repeats.
type environ []string

func (e environ) index(name string) int {
	return slices.IndexFunc(e, func(entry string) bool {
		return len(entry) > len(name) && entry[len(name)] == '=' && entry[:len(name)] == name
	})
}

func (e environ) get(name string) string {
	if i := e.index(name); i >= 0 {
		return e[i][len(name)+1:]
	}
	return ""
}

func (e *environ) unset(names ...string) {
	for _, name := range names {
		if i := e.index(name); i >= 0 {
			*e = slices.Delete(*e, i, i+1)
		}
	}
}

func (e *environ) set(name, value string) {
	e.unset(name)
	*e = append(*e, name+"="+value)
}

func (e *environ) merge(entries []string) {
	for _, entry := range entries {
		if name, value, ok := strings.Cut(entry, "="); ok {
			e.set(name, value)
		}
	}
}

// unattended stops programs from waiting for a person, whatever the user set.
var unattended = []string{
	"PAGER=cat", "GIT_PAGER=cat", "GH_PAGER=cat", "MANPAGER=cat", "SYSTEMD_PAGER=cat", "AWS_PAGER=",
	"EDITOR=true", "VISUAL=true", "GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true",
	"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS=", "SSH_ASKPASS_REQUIRE=never",
	"GCM_INTERACTIVE=never", "GH_PROMPT_DISABLED=1", "PIP_NO_INPUT=1", "DEBIAN_FRONTEND=noninteractive",
	"TERM=dumb",
}

func commandEnviron(policy Policy) environ {
	var env environ
	env.merge(policy.Env)
	env.merge(unattended)
	env.unset("GPG_TTY")
	if !policy.Disabled {
		// These name host sockets, which are out of reach.
		env.unset("SSH_AUTH_SOCK", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR")
	}
	if policy.GitCredentials {
		// The caller's filter has removed them, since they look like secrets.
		for _, name := range []string{"SSH_AUTH_SOCK", "GH_TOKEN", "GITHUB_TOKEN"} {
			for _, value := range []string{os.Getenv(name), environ(policy.Env).get(name)} {
				if value != "" {
					env.set(name, value)
				}
			}
		}
	}
	return env
}

func (e *environ) setTemp(dir string) {
	for _, name := range []string{"TMPDIR", "TMP", "TEMP"} {
		e.set(name, dir)
	}
	e.unset("GOTMPDIR")
}
