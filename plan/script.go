package plan

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ultraplan/plan/code"
)

// stopOnFailure ends the shell with the last status, unless that is 0. Unlike "set -e"
// it also sees the failure of "a && b" and of "! a", and leaves sourced files alone.
const stopOnFailure = "(exit $?) || exit; "

// Script is what a POSIX shell at the root is given to run one of Verification.Commands.
// The lines run as if pasted, and the first that fails ends the script with its exit code.
// A line of the form "cd DIR && ..." that follows another starts from the root again.
func Script(command string) string {
	file, err := code.ParseShell(command)
	if err != nil {
		return command
	}
	inserts := map[uint]string{}
	if !strings.Contains(command, "set +e") {
		guard(file.Stmts, inserts, strings.Contains(command, "\n"))
	}
	prelude := ""
	for _, stmt := range Restarts(file) {
		prelude = "ultraplan_root=$PWD; "
		inserts[stmt.Pos().Offset()] += `cd "$ultraplan_root"; `
	}
	var out strings.Builder
	for i := range len(command) {
		out.WriteString(inserts[uint(i)])
		out.WriteByte(command[i])
	}
	return prelude + out.String()
}

// guard has a failure end the script: between the statements if between is set, and in their bodies.
func guard(stmts []*syntax.Stmt, inserts map[uint]string, between bool) {
	for i, stmt := range stmts {
		if i > 0 && between && !readsStatus(stmt) {
			inserts[stmt.Pos().Offset()] = stopOnFailure
		}
		if stmt.Negated || stmt.Background {
			continue
		}
		switch cmd := stmt.Cmd.(type) {
		case *syntax.Block:
			guard(cmd.Stmts, inserts, between)
		case *syntax.Subshell:
			guard(cmd.Stmts, inserts, between)
		case *syntax.IfClause:
			for branch := cmd; branch != nil; branch = branch.Else {
				guard(branch.Then, inserts, between)
			}
		case *syntax.ForClause:
			guard(cmd.Do, inserts, between)
			// A loop that breaks out is a retry, whose rounds may fail.
			if !breaks(cmd) {
				inserts[cmd.DonePos.Offset()] = stopOnFailure
			}
		}
	}
}

func breaks(loop syntax.Node) bool {
	for node := range syntax.Preorder(loop) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 &&
			slices.Contains([]string{"break", "continue"}, call.Args[0].Lit()) {
			return true
		}
	}
	return false
}

// Restarts returns the statements of a parsed command that go back to the root for their own cd.
// After a cd that stands alone, none does.
func Restarts(script *syntax.File) (stmts []*syntax.Stmt) {
	away := false
	for _, stmt := range script.Stmts {
		switch {
		case hasOwnFolder(stmt) && away:
			stmts = append(stmts, stmt)
		case hasOwnFolder(stmt):
			away = true
		case effectOf(stmt).moves:
			return stmts
		}
	}
	return stmts
}

// statement is one top-level command of a code block, with the comments about it.
type statement struct {
	*syntax.Stmt
	text          string
	line, endLine int // counted from 0 within the block
	above, beside string
}

// statementsOf splits a block. It fails if the block is not shell.
func statementsOf(script string) ([]statement, error) {
	file, err := code.ParseShell(script)
	if err != nil {
		return nil, err
	}
	var all []statement
	end := 0
	for i, stmt := range file.Stmts {
		start, next := int(stmt.Pos().Offset()), len(script)
		if i+1 < len(file.Stmts) {
			next = int(file.Stmts[i+1].Pos().Offset())
		}
		s := statement{Stmt: stmt, line: int(stmt.Pos().Line()) - 1, above: script[min(end, start):start]}
		end = min(next, int(stmt.End().Offset()))
		if hasHereDocument(stmt) {
			end = start + len(strings.TrimSpace(trailingComments.without(script[start:next])))
			end = min(end, next)
		}
		s.text = strings.TrimSpace(script[start:end])
		if stmt.Semicolon.IsValid() {
			s.text = strings.TrimSuffix(s.text, ";")
		}
		s.endLine = s.line + strings.Count(s.text, "\n")
		s.beside = remarkOn(script[end:next])
		end += len(s.beside)
		all = append(all, s)
	}
	return all, nil
}

var (
	trailingComments = wording(`(?:\n\s*#.*)*\s*\z`)
	resultComment    = wording(`^\s*#\s*(?:<expected>|should\b|must\b|→|->|=>)`)
)

// remarkOn takes the text after a statement, and returns the start of it that is about that statement.
func remarkOn(gap string) string {
	n := 0
	for line := range strings.Lines(gap) {
		if n > 0 && !resultComment.matches(strings.ToLower(line)) {
			break
		}
		n += len(line)
	}
	return gap[:n]
}

func hasHereDocument(stmt *syntax.Stmt) bool {
	for node := range syntax.Preorder(stmt) {
		if redirect, ok := node.(*syntax.Redirect); ok && (redirect.Op == syntax.Hdoc || redirect.Op == syntax.DashHdoc) {
			return true
		}
	}
	return false
}

// withoutOutput keeps, of a transcript with prompts, only what was typed.
func withoutOutput(script string) string {
	if !strings.HasPrefix(script, "$ ") && !strings.Contains(script, "\n$ ") {
		return script
	}
	lines := strings.Split(script, "\n")
	for i, line := range lines {
		if typed, ok := strings.CutPrefix(line, "$ "); ok {
			lines[i] = typed
		} else if i == 0 || !strings.HasSuffix(lines[i-1], `\`) {
			lines[i] = ""
		}
	}
	return strings.Join(lines, "\n")
}

// linesOf gives the statements of each line that is shell by itself, in a block that as a whole is not.
// Any other line that begins as a command is one statement.
func linesOf(script string) (all []statement) {
	for n, line := range strings.Split(script, "\n") {
		statements, err := statementsOf(line)
		if err != nil {
			statements = []statement{{Stmt: &syntax.Stmt{}, text: strings.TrimSpace(line)}}
		}
		for _, s := range statements {
			s.line, s.endLine = n, n
			if isCommand(s.text) {
				all = append(all, s)
			}
		}
	}
	return all
}
