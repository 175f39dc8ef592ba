package work

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ultraplan/plan"
	"ultraplan/plan/code"
	"ultraplan/plan/sys/text"
)

// This file parts what a command may write from what it only reads, prints or speaks of.

var (
	onlyReads = text.NewPattern(`^(?:echo|printf|cat|head|tail|e?grep|rg|wc|ls|nl|stat|file|diff|cmp|find|awk|jq|cut|sort|uniq|tr|od|xxd|du|tree|python3? -m json.tool|test|\[|\w+sum|sed -n|git (?:diff|log|show|status|blame|grep|ls-files)) `)
	// rewrites matches the options with which such a program, or a check, changes its files.
	rewrites = text.NewPattern(`^sort .*-o| (?:-delete|--fix\S*|--write|inplace|-exec (?:sed -i|perl|rm|mv))\b`)
	// ownScript finds the file that an interpreter runs. Its group is what stands before that.
	ownScript = text.NewPattern(`^(\S+(?: -\w+)*) [\w./-]+\.\w+`)
	excluded  = text.NewPattern(`--(?:ignore|exclude)\S*?[= ]\S+`)
)

// whatMayWrite gives the words of a script that may name a file which it changes, in their order.
func whatMayWrite(script string) string {
	parsed, err := code.ParseShell(script)
	if err != nil {
		return script
	}
	var words []string
	keep := func(node syntax.Node) { words = append(words, script[node.Pos().Offset():node.End().Offset()]) }
	for node := range syntax.Preorder(parsed) {
		switch node := node.(type) {
		case *syntax.Assign:
			keep(node)
		case *syntax.ForClause:
			if slices.ContainsFunc(node.Do, func(stmt *syntax.Stmt) bool { return mayWrite(script, stmt) }) {
				keep(node.Loop)
			}
		case *syntax.Stmt:
			written := writtenBy(script, node)
			words = append(words, written...)
			for _, redirect := range node.Redirs {
				if redirect.Hdoc == nil && isOutput(redirect) {
					keep(redirect.Word)
				} else if redirect.Hdoc != nil && len(written) > 0 {
					keep(redirect.Hdoc)
				}
			}
		}
	}
	return strings.Join(words, " ")
}

func isOutput(redirect *syntax.Redirect) bool { return strings.Contains(redirect.Op.String(), ">") }

func mayWrite(script string, within syntax.Node) bool {
	for node := range syntax.Preorder(within) {
		if stmt, isStmt := node.(*syntax.Stmt); isStmt && (len(writtenBy(script, stmt)) > 0 || slices.ContainsFunc(stmt.Redirs, isOutput)) {
			return true
		}
	}
	return false
}

// writtenBy gives a statement's call as it is written, less what that only reads: all of a search or a test,
// the sources of a copy, the script of an interpreter, and what is excluded.
func writtenBy(script string, stmt *syntax.Stmt) (written []string) {
	call, isCall := stmt.Cmd.(*syntax.CallExpr)
	if !isCall || len(call.Args) == 0 {
		return nil
	}
	for _, word := range call.Args {
		written = append(written, script[word.Pos().Offset():word.End().Offset()])
	}
	line, last := strings.Join(written, " "), written[len(written)-1]
	switch {
	case (onlyReads().MatchString(line+" ") || plan.IsCheck(line)) && !rewrites().MatchString(line):
		return nil
	case written[0] == "cp":
		copies := []string{last}
		for _, source := range code.Words(script, call)[1:] {
			copies = append(copies, strconv.Quote(path.Join(strings.Trim(last, `"'`), path.Base(source))))
		}
		return copies
	case code.IsInterpreter(written[0]):
		line = ownScript().ReplaceAllString(line, "$1")
	}
	return []string{excluded().ReplaceAllString(line, "")}
}
