package sandbox

import (
	"slices"
	"strings"
)

var (
	offlineSigns = []string{
		"network is unreachable", "enetunreach", "resolve host", "resolve proxy", "temporary failure in name resolution",
		"temporary failure resolving", "eai_again", "enotfound ", "no such host", "name or service not known", "unknownhostexception",
		"failed to lookup address", "nodename nor servname", "dial udp", "dns error",
	}
	refusedSigns = []string{"connection refused", "econnrefused", "couldn't connect to server", "could not connect to server"}
	socketSigns  = []string{"docker.sock", "docker daemon", "podman.sock", ".s.pgsql.", "mysqld.sock", "connect to bus"}
	loginSigns   = []string{"permission denied (publickey", "could not read username", "host key verification failed", "gh auth login"}
	pushSigns    = []string{"unable to create temporary object directory"}
	sudoSigns    = []string{"no new privileges", "sudo must be owned by uid 0", "sudo.conf is owned by"}
	mountSigns   = []string{"read-only file system", "erofs", "device or resource busy"}
	ruleSigns    = []string{"permission denied", "eacces", "operation not permitted", "eperm"}
)

// Explain returns a hint if the output of a failed command suggests that the
// sandbox caused the failure, and else "".
func (b *Box) Explain(output string) string {
	if b.level == None {
		return ""
	}
	var hints []string
	for line := range strings.Lines(strings.ToLower(output)) {
		if hint := b.explainLine(line); hint != "" && !slices.Contains(hints, hint) {
			hints = append(hints, hint)
		}
	}
	return strings.Join(hints, "\n")
}

func (b *Box) explainLine(line string) string {
	has := func(signs ...string) bool {
		return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(line, sign) })
	}
	offline := !b.policy.Network && b.level != Landlock
	writeRefused := has(mountSigns...)
	if b.level != Namespaces {
		writeRefused = has(ruleSigns...)
	}
	switch {
	case offline && has(offlineSigns...):
		return "The sandbox has no network. The step needs the web capability, or the user can set sandbox.network."
	case has(socketSigns...):
		return "The sandbox hides the host's sockets. Use TCP with the web capability, or the user can add the socket to sandbox.writable."
	case offline && b.level == Namespaces && has(refusedSigns...):
		return "The sandbox has a loopback of its own. Start the server in this step; one on the host needs the web capability or sandbox.network."
	case !b.policy.GitCredentials && has(loginSigns...):
		return "The sandbox hides the user's git credentials unless the run has --github-allowed."
	case has(pushSigns...):
		return "The sandbox keeps a repository outside the workspace read-only. To push to one on this machine, the user can add it to sandbox.writable."
	case has(sudoSigns...):
		return "The sandbox grants no privileges, so sudo cannot work. Install into the workspace instead."
	case !writeRefused || has("busy") && !has(".git", ".cx", ".env"):
		return ""
	case b.policy.ReadOnly:
		return "The sandbox is read-only here. Only $TMPDIR can be written."
	case has(".git/", ".git'") && b.level != Landlock && !b.policy.AllowGit:
		return "The sandbox keeps .git read-only unless the run has --allow-git. Leave the changes in the working tree."
	case has(".git/", ".git'", ".cx", ".env") && b.level != Landlock:
		return "The sandbox keeps .cx, secret .env files, and git's hooks and config read-only."
	}
	return "The sandbox lets commands write only the workspace and $TMPDIR. The user can add a folder to sandbox.writable."
}
