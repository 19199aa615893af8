package guards

import (
	"cmp"
	"os"
	"path"
	"slices"
	"strings"
)

// resolve makes a path absolute, unless its start is not known.
func (s *shell) resolve(name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	if strings.IndexAny(name, standIns) == 0 || !path.IsAbs(s.dir) || !s.spend(len(s.dir)) {
		return unknown
	}
	return path.Join(s.dir, name)
}

// below returns the path of name within dir, which is "" for dir itself.
func below(name, dir string) (rel string, ok bool) {
	dir = strings.TrimSuffix(dir, "/")
	if len(name) < len(dir) || !strings.EqualFold(name[:len(dir)], dir) {
		return "", false
	}
	if len(name) == len(dir) {
		return "", true
	}
	return strings.CutPrefix(name[len(dir):], "/")
}

func contains(dir, name string) bool {
	_, ok := below(name, dir)
	return ok
}

func (s *shell) inWorkspace(name string) bool { return contains(s.rules.Workspace, name) }

// isScratch reports whether name is temporary and apart from the user's files.
func (s *shell) isScratch(name string) bool {
	temporary := contains("/tmp", name) || contains(shellPath(os.TempDir()), name)
	return temporary && !s.inWorkspace(name) && !contains(name, s.rules.Workspace)
}

func (s *shell) files(c call) *Denial {
	written, removed := s.targets(c)
	for _, name := range removed {
		if denial := s.remove(name); denial != nil {
			return denial
		}
	}
	for _, name := range written {
		denial := s.write(name)
		if denial == nil && c.name == "tee" && !c.has("-a", "--append") {
			denial = s.overwrite(name, c.stdin)
		}
		if denial != nil {
			return denial
		}
	}
	return nil
}

// targets returns the paths that a well-known file command changes.
func (s *shell) targets(c call) (written, removed []string) {
	switch c.name {
	case "rm", "rmdir", "unlink", "shred", "rimraf", "trash":
		removed = c.operands()
	case "tee", "touch", "mkdir", "chmod", "chown", "chgrp":
		written = c.operands("-r", "-m")
	case "truncate":
		written = c.operands("-s", "-r")
	case "mv", "cp", "ln", "install", "rsync":
		sources := c.operands("-t", "-m", "--exclude", "--target-directory")
		if c.name != "rsync" {
			written = c.values("-t", "--target-directory")
		}
		if last := len(sources) - 1; len(written) == 0 && last > 0 {
			sources, written = sources[:last], sources[last:]
		}
		if c.name == "rsync" && c.has("--delete") && !c.has("-n", "--dry-run") {
			removed = written
		}
		if c.name == "mv" && (len(written) == 0 || !s.inWorkspace(s.resolve(written[0]))) {
			removed = sources
		} else if c.name == "mv" {
			written = slices.Concat(written, sources)
		}
	case "sed", "perl":
		if c.has("-i", "--in-place") {
			written = c.operands("-e", "-f")
			if c.name == "sed" && !c.has("-e", "-f", "--expression") && len(written) > 0 {
				written = written[1:]
			}
		}
	case "dd":
		written = c.values("of")
	case "curl", "sort":
		written = c.values("-o", "--output")
	case "wget":
		written = c.values("-O", "--output-document")
	}
	return written, removed
}

// write judges a change to a path, which may be a glob.
func (s *shell) write(name string) *Denial {
	name = s.resolve(name)
	if hasAnyPrefix(name, "/dev/sd", "/dev/nvme", "/dev/vd", "/dev/xvd", "/dev/disk", "/dev/mmcblk") {
		return denyMachine("Writing to a disk device")
	}
	rel, inside := below(name, s.rules.Workspace)
	if !inside || rel == "" {
		return nil
	}
	parts := segments(rel)
	git := slices.IndexFunc(parts, func(part string) bool { return hiddenMatch(part, ".git") })
	switch {
	case hiddenMatch(parts[0], ".cx"):
		return denyStateWrite()
	case git >= 0:
		if s.rules.AllowGit && git < len(parts)-1 && among(parts[len(parts)-1], "index.lock exclude") {
			return nil
		}
		return CheckWritePath(".git")
	case SecretFile(rel):
		// A new .env, as from `cp .env.example .env`, overwrites no secret,
		// and a folder of that name is a Python environment.
		if info, err := os.Lstat(name); err == nil && !info.IsDir() {
			return CheckWritePath(rel)
		}
	}
	return nil
}

// overwrite refuses to replace a file with text that holds a mask, which would
// lose the secret that the mask stood for.
func (s *shell) overwrite(name, content string) *Denial {
	if !strings.Contains(content, Mask) {
		return nil
	}
	name = s.resolve(name)
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || !s.inWorkspace(name) {
		return nil
	}
	return &Denial{CodeSecret, Mask + " stands for a secret that is hidden from you, and overwriting the file would lose it. Use the edit tool on the text around it."}
}

// hiddenMatch matches a dot file as the shell does: only a leading dot finds it.
func hiddenMatch(glob, name string) bool {
	if !strings.HasPrefix(glob, ".") {
		return false
	}
	matched, _ := path.Match(strings.ReplaceAll(glob, "[!", "[^"), name)
	return matched
}

func (s *shell) remove(name string) *Denial {
	if among(name, unassigned+"/ "+unassigned+"/*") {
		return &Denial{CodeDestructive, "If the variable is empty, this removes the whole file system. Write the path out, or use \"${NAME:?}\"."}
	}
	if name == "" {
		return nil
	}
	target := s.resolve(name)
	for among(path.Base(target), "* ** *.*") {
		target = cmp.Or(target[:strings.LastIndex(target, "/")], "/")
	}
	parent := path.Dir(target)
	topLevel := (parent == "/" || parent == s.home) && !s.inWorkspace(target) && !s.isScratch(target)
	if path.IsAbs(target) && (contains(target, s.rules.Workspace) || contains(target, s.home) || topLevel) {
		return &Denial{CodeDestructive, "This would wipe the workspace, the user's home or a system folder. Remove by name only the files or folders that the task needs gone, as in `rm -rf build`."}
	}
	return s.write(name)
}

func denySecretRead(what string) *Denial {
	return &Denial{CodeSecret, what + " would expose a secret. Refer to secrets by name and let the program load them; the read tool shows a .env file with its secrets masked."}
}

func (s *shell) secrets(c call) *Denial {
	var read []string
	switch c.name {
	case "printenv":
		if slices.ContainsFunc(c.args, SecretName) {
			return denySecretRead("printenv")
		}
	case "cat", "tac", "less", "more", "head", "tail", "bat", "nl", "strings", "base64", "xxd", "od", "hexdump", "rev":
		read = c.operands()
	case "scp":
		read = c.operands("-i")
	case "curl", "wget":
		for _, value := range c.values("-d", "-F", "-T", "--data", "--data-binary", "--form", "--upload-file", "--post-file") {
			read = append(read, value[strings.LastIndex(value, "@")+1:])
		}
	}
	if slices.ContainsFunc(read, s.holdsSecrets) {
		return denySecretRead(c.name + " on this file")
	}
	return nil
}

func (s *shell) holdsSecrets(name string) bool {
	rel, atHome := below(s.resolve(name), s.home)
	return SecretFile(name) || atHome && (strings.HasPrefix(rel, ".ssh/id_") && !strings.HasSuffix(rel, ".pub") ||
		among(rel, ".aws/credentials .netrc .git-credentials .kube/config .docker/config.json .config/gh/hosts.yml"))
}
