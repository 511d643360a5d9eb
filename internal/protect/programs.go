package protect

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var builtins = strings.Fields(`. : [ alias bg break cd command continue declare echo eval exec exit export false fg
	getopts hash jobs kill let local popd printf pushd pwd read readonly return set shift shopt source test times trap
	true type ulimit umask unalias unset wait`)

// Programs returns the programs that a shell line cannot succeed without, as names on PATH or as
// absolute paths, in order of first use. It leaves out whatever is in doubt: commands that are
// conditional or have a fallback, and all that follow something that may change PATH or install
// them. A line that does not parse is a *domain.Problem.
func Programs(check string) ([]string, error) {
	file, err := parseCheck(check)
	if err != nil {
		return nil, err
	}
	var n needs
	n.statements(file.Stmts)
	return n.programs, nil
}

type needs struct {
	programs []string
	optional []string // functions, and programs that the line looks for itself
	unsure   bool     // from here on, programs may come from elsewhere
}

func (n *needs) statements(list []*syntax.Stmt) {
	for _, statement := range list {
		n.command(statement.Cmd)
	}
}

func (n *needs) command(command syntax.Command) {
	switch command := command.(type) {
	case nil:
	case *syntax.CallExpr:
		n.call(command)
	case *syntax.Block:
		n.statements(command.Stmts)
	case *syntax.Subshell:
		n.statements(command.Stmts)
	case *syntax.TimeClause:
		if command.Stmt != nil {
			n.command(command.Stmt.Cmd)
		}
	case *syntax.FuncDecl:
		if command.Name != nil {
			n.optional = append(n.optional, command.Name.Value)
		}
		n.conditional(command)
	case *syntax.BinaryCmd:
		if command.Op == syntax.OrStmt {
			n.conditional(command)
		} else {
			n.statements([]*syntax.Stmt{command.X, command.Y})
		}
	default:
		n.conditional(command)
	}
}

// conditional takes no programs from commands that may not run, but heeds their effects.
func (n *needs) conditional(node syntax.Node) {
	certain := len(n.programs)
	for inner := range syntax.Preorder(node) {
		switch inner := inner.(type) {
		case *syntax.CallExpr:
			n.call(inner)
		case *syntax.DeclClause:
			n.unsure = n.unsure || slices.ContainsFunc(inner.Args, setsPath)
		}
	}
	n.programs = n.programs[:certain]
}

func setsPath(assign *syntax.Assign) bool { return assign.Name != nil && assign.Name.Value == "PATH" }

func (n *needs) call(call *syntax.CallExpr) {
	args := words(call)
	ownPath := slices.ContainsFunc(call.Assigns, setsPath)
	if len(args) == 0 {
		n.unsure = n.unsure || ownPath
		return
	}
	if slices.Contains([]string{"which", "type", "hash"}, args[0]) || args[0] == "command" && len(args) > 1 && strings.EqualFold(args[1], "-v") {
		n.optional = append(n.optional, args[1:]...)
		return
	}
	ownPath = ownPath || slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "PATH=") })
	for rest := args; len(rest) > 0; rest, _ = unwrap(rest) {
		n.need(rest[0], ownPath)
		// Other wrappers, such as npx, bring a PATH of their own.
		if !slices.Contains([]string{"env", "exec", "command", "timeout", "nice", "nohup"}, path.Base(rest[0])) {
			break
		}
	}
	installs := slices.ContainsFunc(args[1:], func(arg string) bool {
		return slices.Contains([]string{"install", "i", "ci", "add", "sync", "enable", "venv"}, arg)
	})
	n.unsure = n.unsure || installs || slices.Contains([]string{".", "source", "eval", "alias", "exit"}, args[0])
}

func (n *needs) need(program string, ownPath bool) {
	switch {
	case n.unsure, program == "", strings.ContainsAny(program, unknown+"*?[~{"):
	case strings.HasPrefix(program, "/tmp/"), strings.HasPrefix(program, "/workspace/"): // made by the check or by setup
	case !path.IsAbs(program) && (ownPath || strings.Contains(program, "/")):
	case slices.Contains(builtins, program), slices.Contains(n.optional, program), slices.Contains(n.programs, program):
	default:
		n.programs = append(n.programs, program)
	}
}
