package guards

import (
	"slices"
	"strings"
)

// call is one program with its arguments, as the shell would pass them.
type call struct {
	name  string
	args  []string
	stdin string
}

func isOption(arg string) bool { return len(arg) > 1 && arg[0] == '-' }

// among reports whether word is in a list separated by spaces.
func among(word, list string) bool {
	for item := range strings.SplitSeq(list, " ") {
		if item == word {
			return word != ""
		}
	}
	return false
}

// has reports whether one of the options is given. -f is also found in -rf,
// and --force in --force=true.
func (c call) has(options ...string) bool {
	for _, arg := range c.args {
		if arg == "--" {
			break
		}
		if !isOption(arg) {
			continue
		}
		name, _, _ := strings.Cut(arg, "=")
		for _, option := range options {
			if name == option || len(option) == 2 && arg[1] != '-' && strings.Contains(name, option[1:]) {
				return true
			}
		}
	}
	return false
}

// values returns what is given to the options, as "-o x", "-ox" or "--out=x".
func (c call) values(options ...string) []string {
	var values []string
	for i, arg := range c.args {
		for _, option := range options {
			rest, ok := strings.CutPrefix(arg, option)
			switch {
			case ok && rest == "" && i+1 < len(c.args):
				values = append(values, c.args[i+1])
			case ok && rest != "" && (rest[0] == '=' || len(option) == 2):
				values = append(values, strings.TrimPrefix(rest, "="))
			}
		}
	}
	return values
}

// operands returns the arguments that are neither options nor the values of
// the valued ones.
func (c call) operands(valued ...string) []string {
	var operands []string
	for i := 0; i < len(c.args); i++ {
		switch arg := c.args[i]; {
		case arg == "--":
			return append(operands, c.args[i+1:]...)
		case slices.Contains(valued, arg):
			i++
		case !isOption(arg):
			operands = append(operands, arg)
		}
	}
	return operands
}

// does reports whether the call names a subcommand, given as levels of
// alternatives: "pr create|merge". No table says which options take a value,
// so a word that follows an option may be passed over.
func (c call) does(subcommand string) bool {
	levels := strings.Fields(subcommand)
	for i, arg := range c.args {
		switch {
		case len(levels) == 0:
			return true
		case slices.Contains(strings.Split(levels[0], "|"), arg):
			levels = levels[1:]
		case !isOption(arg) && (i == 0 || !isOption(c.args[i-1]) || strings.Contains(c.args[i-1], "=")):
			return false
		}
	}
	return len(levels) == 0
}

// skipOptions returns args from the first operand on. The options listed in
// valued take the next argument with them.
func skipOptions(args []string, valued string) []string {
	for len(args) > 0 && isOption(args[0]) {
		option := args[0]
		if args = args[1:]; option == "--" {
			break
		}
		// In a group such as -euo, the first letter that takes a value ends the group.
		first := strings.IndexFunc(option, func(letter rune) bool { return among("-"+string(letter), valued) })
		if len(args) > 0 && (among(option, valued) || option[1] != '-' && first == len(option)-1) {
			args = args[1:]
		}
	}
	return args
}

// split parts the call's leading options from what follows them.
func (c call) split(valued string) (options call, rest []string) {
	rest = skipOptions(c.args, valued)
	return call{name: c.name, args: c.args[:len(c.args)-len(rest)]}, rest
}
