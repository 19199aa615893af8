package guards

import (
	"slices"
	"strconv"
	"strings"
)

// wrapper describes a program that runs the rest of its arguments.
type wrapper struct {
	valued   string // its options that take a value
	operands int    // how many operands of its own come first
}

func wrapperFor(name string) (wrapper, bool) {
	switch name {
	case "sudo", "doas":
		return wrapper{valued: "-u -g -h -p -C -D -R -T -U --user --group --chdir"}, true
	case "env", "cross-env":
		return wrapper{valued: "-u -C -S --unset --chdir --split-string"}, true
	case "timeout", "gtimeout":
		return wrapper{valued: "-s -k --signal --kill-after", operands: 1}, true
	case "flock":
		return wrapper{valued: "-w -E --timeout", operands: 1}, true
	case "taskset", "chrt":
		return wrapper{operands: 1}, true
	case "nice", "ionice":
		return wrapper{valued: "-n -c --adjustment"}, true
	case "stdbuf", "strace":
		return wrapper{valued: "-i -o -e"}, true
	case "time":
		return wrapper{valued: "-f -o --format --output"}, true
	case "exec":
		return wrapper{valued: "-a"}, true
	case "npx", "bunx", "uvx":
		return wrapper{valued: "-p --package --from --with"}, true
	case "command", "builtin", "nohup", "setsid", "busybox", "unbuffer", "caffeinate":
		return wrapper{}, true
	}
	return wrapper{}, false
}

// unwrap judges the command that c runs, if running another is what c is for.
func (s *shell) unwrap(c call) (output string, ok bool) {
	if w, ok := wrapperFor(c.name); ok {
		return s.wrapped(w, c), true
	}
	switch c.name {
	case "sh", "bash", "zsh", "dash", "ksh", "ash":
		return s.innerShell(c), true
	case "eval":
		return s.script(strings.Join(c.args, " "), c.stdin), true
	case "watch":
		return s.scripts(strings.Join(skipOptions(c.args, "-n --interval"), " ")), true
	case "su", "runuser", "script":
		return s.scripts(c.values("-c", "--command")...), true
	case "trap":
		return s.scripts(append(skipOptions(c.args, ""), "")[0]), true
	case "xargs":
		return s.xargs(c), true
	case "find":
		return s.find(c), true
	case "bundle", "npm", "pnpm", "yarn":
		if len(c.args) > 0 && among(c.args[0], "exec dlx") {
			return s.run(skipOptions(c.args[1:], ""), c.stdin), true
		}
	case "uv", "poetry", "pipenv", "pipx":
		if len(c.args) > 0 && c.args[0] == "run" {
			return s.run(skipOptions(c.args[1:], "--with --python"), c.stdin), true
		}
	case "python", "python3":
		if len(c.args) > 0 && c.args[0] == "-m" {
			return s.run(c.args[1:], c.stdin), true
		}
	}
	return "", false
}

func (s *shell) scripts(sources ...string) string {
	defer s.subshell()()
	for _, source := range sources {
		s.script(source, "")
	}
	return unknown
}

func (s *shell) wrapped(w wrapper, c call) string {
	options, rest := c.split(w.valued)
	rest = skipOptions(rest[min(w.operands, len(rest)):], "")
	switch c.name {
	case "command":
		if options.has("-v", "-V") {
			return unknown
		}
	case "flock":
		if len(rest) == 1 && slices.Contains(c.args, "-c") {
			return s.scripts(rest[0])
		}
	case "env", "sudo":
		defer s.subshell()()
		for _, dir := range options.values("-C", "-D", "--chdir") {
			s.dir = s.resolve(dir)
		}
		if c.name == "env" {
			rest = append(strings.Fields(strings.Join(options.values("-S", "--split-string"), " ")), rest...)
		}
	}
	for ; len(rest) > 0 && (rest[0] == "-" || strings.Contains(rest[0], "=")); rest = rest[1:] {
		name, value, _ := strings.Cut(rest[0], "=")
		s.assign(name, value)
	}
	return s.run(rest, c.stdin)
}

func (s *shell) innerShell(c call) string {
	defer s.subshell()()
	options, rest := c.split("-o -O --rcfile --init-file")
	switch {
	case options.has("-n"):
		return ""
	case options.has("-c") && len(rest) > 0:
		for i, value := range rest[1:] {
			s.assign(strconv.Itoa(i), value)
		}
		return s.script(rest[0], c.stdin)
	case len(rest) == 0 || options.has("-s") || among(rest[0], "- /dev/stdin"):
		return s.script(c.stdin, "")
	}
	return s.run(rest, c.stdin)
}

func (s *shell) xargs(c call) string {
	options, argv := c.split("-I -n -P -L -d -a -s -E --max-args --max-procs --delimiter --arg-file")
	input := strings.Fields(c.stdin)
	if len(input) == 0 {
		input = []string{unknown}
	}
	placeholders := options.values("-I")
	if len(placeholders) == 0 {
		return s.run(slices.Concat(argv, input), "")
	}
	for _, item := range input {
		s.runWith(argv, placeholders[0], item)
	}
	return unknown
}

// runWith runs argv with an item in place of each placeholder.
func (s *shell) runWith(argv []string, placeholder, item string) {
	filled := make([]string, len(argv))
	for i, arg := range argv {
		if !s.spend(len(arg) + 1 + strings.Count(arg, placeholder)*len(item)) {
			return
		}
		filled[i] = strings.ReplaceAll(arg, placeholder, item)
	}
	s.run(filled, "")
}

// find judges -delete and -exec on a glob that stands for what would be found.
func (s *shell) find(c call) string {
	args := c.args
	for len(args) > 0 && among(args[0], "-H -L -P") {
		args = args[1:]
	}
	n := slices.IndexFunc(args, func(arg string) bool { return isOption(arg) || among(arg, "( !") })
	if n < 0 {
		n = len(args)
	}
	roots, expression := args[:n], args[n:]
	if n == 0 {
		roots = []string{"."}
	}
	found := "*"
	act := func(argv ...string) {
		for _, root := range roots {
			if s.spend(len(root) + len(found)) {
				s.runWith(argv, "{}", root+"/"+found)
			}
		}
	}
	for i := 0; i < len(expression) && s.denial == nil; i++ {
		switch arg := expression[i]; {
		case arg == "-delete":
			act("rm", "-r", "{}")
		case among(arg, "-exec -execdir -ok -okdir"):
			start := i + 1
			for i < len(expression) && !among(expression[i], "; +") {
				i++
			}
			act(expression[start:i]...)
		case among(arg, "-name -iname") && i+1 < len(expression) && (i == 0 || !among(expression[i-1], "! -not")):
			found = expression[i+1]
		case isOption(arg) && !among(arg, "-type -mindepth -maxdepth -depth -xdev -print -print0"):
			if found == "*" || among(arg, "-o -prune") {
				found = unknown
			}
		}
	}
	return roots[0] + "/" + found
}
