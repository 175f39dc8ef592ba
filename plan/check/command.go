package check

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ultraplan/plan"
	"ultraplan/plan/code"
	"ultraplan/plan/sys/text"
)

var (
	noOps       = strings.Fields("true : echo printf exit cd pwd ls sleep set export")
	filters     = strings.Fields("tail head tee cat less more sort uniq wc cut tr")
	setsErrexit = text.NewPattern(`\bset -[a-z]*e`)
)

// checkVerification wants a command that parses and can fail.
func (c *checker) checkVerification() {
	v, lines := c.doc.Verification, c.doc.CommandLines
	if section, ok := c.doc.Section(plan.VerificationRole); ok && !section.Empty && len(v.Commands) == 0 {
		c.flaw("verification", section.Line, "the verification has no command",
			"give one that fails unless the change works, in backticks and alone on its line")
	}
	proves := false
	for i, command := range v.Commands {
		script, err := code.ParseShell(command)
		if err != nil {
			c.flaw("verification", lines[i][0], fmt.Sprintf("the verification command does not parse: %v", err),
				"write it as a shell would take it")
			proves = true
			continue
		}
		if filter := lastFilter(command, script); filter != "" {
			c.flaw("verification", lines[i][0],
				fmt.Sprintf("the pipe into %s hides a failure of the verification command",
					filter), "drop the pipe, since only the last exit code counts")
		}
		proves = proves || (works(script) && !cannotFail(command, script))
	}
	if len(v.Commands) > 0 && !proves {
		c.flaw("verification", lines[0][0],
			fmt.Sprintf("the verification command %q verifies nothing",
				shown(v.Commands[0])), "give one that fails unless the change works")
	}
}

// HidesFailure reports whether a verification command exits with 0 even if the work that it does fails.
func HidesFailure(command string) bool {
	script, err := code.ParseShell(command)
	return err == nil && works(script) && (lastFilter(command, script) != "" || cannotFail(command, script))
}

// works reports whether any call in a script does real work.
func works(script *syntax.File) bool {
	for node := range syntax.Preorder(script) {
		switch node := node.(type) {
		case *syntax.TestClause:
			return true
		case *syntax.CallExpr:
			if words := wordsOf(node); len(words) > 0 && !slices.Contains(noOps, words[0]) {
				return true
			}
		}
	}
	return false
}

// checkCommands looks for the folders, scripts, targets and files that the verification names. It runs nothing.
func (c *checker) checkCommands() {
	for i, command := range c.doc.Verification.Commands {
		script, err := code.ParseShell(command)
		if err != nil {
			continue
		}
		dir := "."
		restarts := plan.Restarts(script)
		lines := c.doc.CommandLines[i]
		for _, stmt := range script.Stmts {
			if slices.Contains(restarts, stmt) {
				dir = "."
			}
			dir = c.checkStatement(stmt, dir, lines[min(len(lines), int(stmt.Pos().Line()))-1])
		}
	}
}

// checkStatement checks each call in a statement, and returns the folder in which that ends.
func (c *checker) checkStatement(stmt syntax.Node, dir string, line int) string {
	report := func(problem, suggestion string) {
		if problem != "" && c.opts.Strict {
			c.flaw("verification", line, problem, suggestion)
		} else if problem != "" {
			c.warn("verification", line, problem, suggestion)
		}
	}
	syntax.Walk(stmt, func(node syntax.Node) bool {
		if shell, ok := node.(*syntax.Subshell); ok {
			inner := dir
			for _, stmt := range shell.Stmts {
				inner = c.checkStatement(stmt, inner, line)
			}
			return false
		}
		call, ok := node.(*syntax.CallExpr)
		if !ok || dir == "" {
			return true
		}
		switch words := wordsOf(call); {
		case len(words) == 0:
		case words[0] == "cd" && len(words) > 1:
			to := path.Join(dir, words[1])
			dir = c.enter(dir, words[1])
			if dir == "" && c.lacksFolder(to, words[1]) {
				report("the verification enters "+to+", which does not exist and which the plan does not create",
					"each cd starts where the line before it ended")
			}
		case findsThePlan(dir, words):
			report("the search will also find its words in the plan itself",
				"use git grep with a path, or add --exclude-dir=.ultraplan --exclude-dir=.git")
		default:
			problem, suggestion := c.checkCall(dir, words)
			if problem == "" {
				problem, suggestion = c.checkArguments(dir, words)
			}
			report(problem, suggestion)
		}
		return true
	})
	return dir
}

// lacksFolder reports whether a cd that leads to p is sure to fail.
func (c *checker) lacksFolder(p, written string) bool {
	made := slices.ContainsFunc(c.doc.Verification.Commands,
		func(command string) bool { return strings.Contains(command, "mkdir") })
	return filepath.IsLocal(written) && written[0] != '~' && written != "-" && !made && !plan.IsBuilt(p+"/file") &&
		!c.isPlanned(p)
}

// enter follows cd. It gives "" for a folder that cannot be known, where nothing is checked.
func (c *checker) enter(dir, to string) string {
	if dir != "" && to != "" && !path.IsAbs(to) && c.exactly(path.Join(dir, to)).status == OK {
		return path.Join(dir, to)
	}
	return ""
}

// cannotFail reports whether no real work decides a script's exit code, as after "|| true" or "; echo done".
func cannotFail(command string, script *syntax.File) bool {
	deciding, stopsAtErrors := script.Stmts, setsErrexit().MatchString(command) || strings.Contains(command, "\n")
	if !stopsAtErrors && len(deciding) > 0 {
		deciding = deciding[len(deciding)-1:]
	}
	return !slices.ContainsFunc(deciding, canFail)
}

func canFail(stmt *syntax.Stmt) bool {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		words := wordsOf(cmd)
		return len(words) == 0 || !slices.Contains(noOps, words[0]) || (words[0] == "exit" && !slices.Contains(words, "0"))
	case *syntax.BinaryCmd:
		return canFail(cmd.Y) || (cmd.Op != syntax.OrStmt && canFail(cmd.X))
	}
	return true
}

// lastFilter is the program that ends a script's last pipeline, if it only passes text on.
func lastFilter(command string, script *syntax.File) string {
	if len(script.Stmts) == 0 || strings.Contains(command, "pipefail") {
		return ""
	}
	cmd, piped := script.Stmts[len(script.Stmts)-1].Cmd, false
	for pair, ok := cmd.(*syntax.BinaryCmd); ok; pair, ok = cmd.(*syntax.BinaryCmd) {
		cmd, piped = pair.Y.Cmd, pair.Op == syntax.Pipe || pair.Op == syntax.PipeAll
	}
	if call, ok := cmd.(*syntax.CallExpr); ok && piped {
		if words := wordsOf(call); len(words) > 0 && slices.Contains(filters, words[0]) {
			return words[0]
		}
	}
	return ""
}

// wordsOf is a call's program and arguments, with "" for one that only a shell could know.
func wordsOf(call *syntax.CallExpr) (words []string) {
	for _, arg := range call.Args {
		words = append(words, arg.Lit())
	}
	words, _ = code.Command(words, code.Nothing)
	return words
}

// checkCall looks for the script or target that a call runs.
func (c *checker) checkCall(dir string, words []string) (problem, suggestion string) {
	program, args := words[0], words[1:]
	if targetOf[program] != nil {
		return c.checkTarget(dir, program, args)
	}
	script := program
	if code.IsInterpreter(program) && len(args) > 0 && plan.IsSource(args[0]) {
		script = args[0]
	} else if !strings.Contains(program, "/") {
		return "", ""
	}
	p := path.Join(dir, script)
	// A program with no extension may be what the command before it builds.
	built := plan.IsBuilt(p) || (path.Ext(p) == "" && slices.ContainsFunc(c.doc.Verification.Commands, plan.Compiles().MatchString))
	if path.IsAbs(script) || script[0] == '~' || built || c.exactly(p).status != Missing || c.isPlanned(p) {
		return "", ""
	}
	return c.lacking("runs", p)
}
