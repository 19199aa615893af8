package guards

import (
	"errors"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	maxDepth   = 1000                 // of nested statements and wrappers; each && or | is a level
	workBudget = 16 * maxCommandBytes // bytes parsed or expanded, since both can multiply text
)

// Private-use characters stand for text that only running the command would reveal.
const (
	unknown      = "\uE000"
	unassigned   = "\uE001" // a variable that the command never set, which may be empty
	foundProcess = "\uE002" // a process id that came from a search
	standIns     = unknown + unassigned + foundProcess
)

// shell walks a command as bash would run it, taking every branch, and keeps
// the first denial. It follows only the folder, plain variables and literal
// text in pipes.
type shell struct {
	rules            CommandRules
	home             string
	dir, previousDir string
	vars             map[string]string
	depth, budget    int
	denial           *Denial
}

func (s *shell) deny(d *Denial) {
	if s.denial == nil {
		s.denial = d
	}
}

func (s *shell) enter() bool {
	if s.depth++; s.depth > maxDepth {
		s.deny(unreadable(errTooDeep.Error()))
	}
	return s.denial == nil
}

func (s *shell) leave() { s.depth-- }

func (s *shell) spend(bytes int) bool {
	if s.budget -= bytes; s.budget < 0 {
		s.deny(unreadable("expands to too much text"))
	}
	return s.denial == nil
}

// subshell returns a function that takes back any change of folder.
func (s *shell) subshell() (restore func()) {
	dir, previous := s.dir, s.previousDir
	return func() { s.dir, s.previousDir = dir, previous }
}

func (s *shell) script(source, stdin string) string {
	const parserCost = 1 << 10
	if !s.spend(len(source) + parserCost) {
		return ""
	}
	file, err := syntax.NewParser().Parse(shallowReader{strings.NewReader(source)}, "")
	switch {
	case err == nil:
		return s.statements(file.Stmts, stdin)
	case errors.Is(err, errTooDeep):
		s.deny(unreadable(err.Error()))
	case !strings.ContainsAny(source, standIns) || s.depth == 0:
		why := "is not valid bash (" + err.Error() + ")"
		if strings.Contains(why, "arithmetic") { // bash itself guesses what was meant
			why += `, or is ambiguous: quote keys, as in ["a.b"], and write nested subshells as ( (`
		}
		s.deny(unreadable(why))
	}
	return unknown
}

var errTooDeep = errors.New("is nested or chained too deeply")

// shallowReader stops the parser, which recurses without limit and reads a
// kilobyte at a time, long before it could overflow the stack.
type shallowReader struct{ source *strings.Reader }

func (r shallowReader) Read(p []byte) (int, error) {
	const maxFrames = 10 * maxDepth
	if runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return 0, errTooDeep
	}
	return r.source.Read(p)
}

func (s *shell) statements(list []*syntax.Stmt, stdin string) string {
	var outputs []string
	for _, stmt := range list {
		outputs = append(outputs, s.statement(stmt, stdin))
	}
	return strings.Join(outputs, "\n")
}

// statement returns what is known of the statement's output.
func (s *shell) statement(stmt *syntax.Stmt, stdin string) (output string) {
	defer s.leave()
	if !s.enter() {
		return ""
	}
	for _, redirect := range stmt.Redirs {
		target := s.word(redirect.Word)
		if stdin = s.redirect(redirect, target, stdin); redirect.Op == syntax.RdrOut && redirect.N == nil {
			defer func() { s.deny(s.overwrite(target, output)) }()
		}
	}
	if stmt.Background {
		defer s.subshell()()
	}
	if !s.spend(len(stdin)) {
		return ""
	}
	switch cmd := stmt.Cmd.(type) {
	case nil:
		return unknown
	case *syntax.CallExpr:
		return s.simple(cmd, stdin)
	case *syntax.Block:
		return s.statements(cmd.Stmts, stdin)
	case *syntax.Subshell:
		defer s.subshell()()
		return s.statements(cmd.Stmts, stdin)
	case *syntax.FuncDecl:
		defer s.subshell()()
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.Pipe || cmd.Op == syntax.PipeAll {
			defer s.subshell()()
			return s.statement(cmd.Y, s.statement(cmd.X, stdin))
		}
		return s.statements([]*syntax.Stmt{cmd.X, cmd.Y}, stdin)
	}
	s.walk(stmt.Cmd, stdin)
	return derivedFrom(stdin)
}

// walk judges every statement and substitution inside node.
func (s *shell) walk(node syntax.Node, stdin string) {
	syntax.Walk(node, func(child syntax.Node) bool {
		switch child := child.(type) {
		case nil:
			s.leave()
			return true
		case *syntax.Stmt:
			s.statement(child, stdin)
		case *syntax.Word:
			s.word(child)
		case *syntax.Assign:
			s.assignment(child)
		case *syntax.WordIter:
			s.assign(child.Name.Value, derivedFrom(strings.Join(s.fields(child.Items), " ")))
		default:
			return s.enter()
		}
		return false
	})
}

func (s *shell) simple(cmd *syntax.CallExpr, stdin string) string {
	argv := s.fields(cmd.Args)
	for _, assignment := range cmd.Assigns {
		s.assignment(assignment)
	}
	return s.run(argv, stdin)
}

func (s *shell) assignment(a *syntax.Assign) {
	value := s.word(a.Value)
	if a.Array != nil {
		s.walk(a.Array, "")
	}
	if a.Array != nil || a.Append || a.Index != nil {
		value = unknown
	}
	if a.Name != nil && !a.Naked {
		s.assign(a.Name.Value, value)
	}
}

func (s *shell) assign(name, value string) { s.vars[name] = value }

// redirect judges a redirection, and returns the standard input after it.
func (s *shell) redirect(r *syntax.Redirect, target, stdin string) string {
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		if r.Hdoc == nil {
			return ""
		}
		if delimiter := r.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
			return r.Hdoc.Lit()
		}
		return s.parts(r.Hdoc.Parts, "$`\\")
	case syntax.WordHdoc:
		return target
	case syntax.RdrIn, syntax.DplIn:
		return derivedFrom(target)
	}
	s.deny(s.write(target))
	return stdin
}
