package guards

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

func denyMachine(what string) *Denial {
	return &Denial{CodeDestructive, what + " affects the whole machine. Work within the workspace, and tell the user if this is really needed."}
}

// machine guards what the run shares with the user: processes, disks, power.
func machine(c call) *Denial {
	if killsOthers(c) {
		return &Denial{CodeDestructive, "Killing by name, port or search can hit the user's programs, or Orbit itself. Stop a background job with job_kill, or kill the id that you saved from $! when you started it."}
	}
	if among(c.name, "shutdown reboot halt poweroff wipefs") || strings.HasPrefix(c.name, "mkfs") && strings.Contains(strings.Join(c.args, " "), "/dev/") ||
		c.name == "crontab" && c.has("-r") || c.name == "docker" && c.does("system|volume prune") {
		return denyMachine(c.name)
	}
	return nil
}

func killsOthers(c call) bool {
	if len(c.args) > 0 && among(c.args[0], "-0 -l --list") {
		return false
	}
	switch c.name {
	case "pkill":
		return !c.has("--parent", "--pidfile") && len(c.values("-P", "-F")) == 0 || c.has("-PIPE", "-FPE")
	case "killall", "killall5", "kill-port":
		return true
	case "taskkill":
		return slices.ContainsFunc(c.args, func(arg string) bool { return strings.EqualFold(strings.TrimLeft(arg, "/"), "im") })
	case "fuser":
		return c.has("-k", "--kill")
	case "kill":
		// -1 is a signal in first place, and after that every process.
		return len(c.args) > 1 && slices.Contains(c.args[1:], "-1") || strings.Contains(strings.Join(c.args, " "), foundProcess)
	}
	return false
}

// releasing lists, for a program, the subcommands that change a live system.
func releasing(program string) []string {
	switch program {
	case "kubectl", "oc":
		return []string{"apply|create|delete|replace|patch|edit|scale|set|drain|cordon", "rollout restart|undo"}
	case "helm":
		return []string{"install|upgrade|uninstall|delete|rollback|push"}
	case "terraform", "tofu", "terragrunt":
		return []string{"apply|destroy|import", "state rm|push"}
	case "pulumi":
		return []string{"up|destroy"}
	case "docker", "podman":
		return []string{"push", "image|compose|manifest push", "stack deploy"}
	case "npm", "pnpm", "yarn", "bun":
		return []string{"publish|unpublish|deploy", "run deploy"}
	case "cargo", "poetry", "uv", "twine", "gem":
		return []string{"publish|upload|push|yank"}
	case "mvn", "mvnw", "gradle", "gradlew", "make", "just", "task":
		return []string{"deploy|publish", "clean|build|test|all deploy|publish"}
	case "vercel", "netlify", "fly", "flyctl", "firebase", "wrangler", "serverless", "sls", "cdk", "sam", "eb", "kamal":
		return []string{"deploy|publish|destroy"}
	case "aws":
		return []string{"s3 rm|rb", "cloudformation deploy|delete-stack", "ec2 terminate-instances", "lambda update-function-code"}
	case "gcloud":
		return []string{"app|run|functions deploy", "projects delete"}
	case "prisma":
		return []string{"migrate deploy|reset"}
	case "systemctl":
		return []string{"start|stop|restart|enable|disable|mask|reboot|poweroff"}
	case "ufw":
		return []string{"allow|insert|delete|disable"}
	}
	return nil
}

func (s *shell) production(c call) *Denial {
	rehearsal := c.has("--dry-run", "--dryrun") && !slices.Contains(c.args, "--dry-run=none") || c.name == "make" && c.has("-n")
	if i := slices.Index(c.args, "-C"); c.name == "make" && i >= 0 && i+1 < len(c.args) {
		c.args = slices.Concat(c.args[:i], c.args[i+2:]) // in `make -C deploy test`, deploy is a folder
	}
	switch {
	case rehearsal:
	case slices.ContainsFunc(releasing(c.name), c.does), s.targetsProduction(c), opensPort(c),
		c.name == "vercel" && c.has("--prod"), c.name == "docker" && c.has("--push"):
		return &Denial{CodeProduction, "This deploys, publishes or changes a live system, which cannot be undone. Check your work locally (a build, a plan, --dry-run, a port on 127.0.0.1), and give the user the command to run."}
	case dropsData(c):
		return &Denial{CodeProduction, "This drops data in a database server, which cannot be undone. Put the statement in a migration file for the user to run."}
	}
	return nil
}

func lowerWords(s string) []string {
	return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) })
}

// targetsProduction finds a script or task that both deploys or migrates and
// names production. Paths among the arguments do not count.
func (s *shell) targetsProduction(c call) bool {
	runner := among(c.name, "npm pnpm yarn bun make just task rake rails cap mix php python python3 node ruby alembic sequelize knex flyway ansible-playbook")
	words := lowerWords(c.name)
	acts := func(word string) bool { return among(word, "deploy migrate upgrade rollback") }
	if !runner && !slices.ContainsFunc(words, acts) {
		return false
	}
	for i, arg := range c.args {
		if i == 0 && among(c.name, "python python3 node ruby") {
			arg = path.Base(arg)
		}
		if !strings.ContainsAny(arg, "/ ") {
			words = append(words, lowerWords(arg)...)
		}
	}
	for _, name := range []string{"RAILS_ENV", "NODE_ENV", "MIX_ENV", "APP_ENV", "ENV", "STAGE"} {
		words = append(words, s.vars[name])
	}
	mentions := func(list string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return among(word, list) })
	}
	return slices.ContainsFunc(words, acts) && mentions("prod production") && !mentions("test lint check install")
}

func opensPort(c call) bool {
	switch c.name {
	case "iptables":
		return c.has("-A", "-I", "-D", "-F", "--append", "--insert", "--delete", "--flush")
	case "docker", "podman":
		return c.does("run") && slices.ContainsFunc(c.values("-p", "--publish"), func(port string) bool {
			return strings.Contains(port, ":") && !hasAnyPrefix(port, "127.0.0.1:", "[::1]:")
		})
	}
	return false
}

func dropsData(c call) bool {
	if !among(c.name, "psql mysql mariadb mysqladmin mongo mongosh redis-cli sqlcmd") {
		return c.name == "dropdb"
	}
	for statement := range strings.SplitSeq(strings.Join(c.args, ";")+";"+c.stdin, ";") {
		words := append(lowerWords(statement), "", "")
		if hasAnyPrefix(statement, "--command=", "--execute=", "--eval=") {
			words = words[1:]
		}
		switch {
		case words[0] == "drop" && (among(words[1], "database table schema") || c.name == "mysqladmin"),
			among(words[0], "truncate flushall flushdb"), words[0] == "db" && words[1] == "dropdatabase":
			return true
		}
	}
	return false
}
