package protect

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Unmask returns the check with each pipeline that only passes output on, such as `make test | tee log`,
// made to fail when its first command does. Others keep their meaning: in `cmd | grep -q x`, grep decides.
func Unmask(check string) string {
	file, err := parseCheck(check)
	if err != nil {
		return check
	}
	// With "command", a shell that lacks the option goes on.
	pipefail, _ := parseCheck("command set -o pipefail 2>/dev/null")
	masked := false
	syntax.Walk(file, func(node syntax.Node) bool {
		statement, is := node.(*syntax.Stmt)
		if !is || !isPipeline(statement) {
			return true
		}
		first := statement
		for isPipeline(first) && isTee(first.Cmd.(*syntax.BinaryCmd).Y) {
			first = first.Cmd.(*syntax.BinaryCmd).X
		}
		if !isPipeline(first) {
			masked, statement.Cmd = true, &syntax.Subshell{Stmts: []*syntax.Stmt{pipefail.Stmts[0], {Cmd: statement.Cmd}}}
		}
		return false
	})
	var line strings.Builder
	if !masked || syntax.NewPrinter().Print(&line, file) != nil {
		return check
	}
	return line.String()
}

func isPipeline(statement *syntax.Stmt) bool {
	binary, is := statement.Cmd.(*syntax.BinaryCmd)
	return is && (binary.Op == syntax.Pipe || binary.Op == syntax.PipeAll)
}
