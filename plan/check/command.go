package check

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"ultraplan/plan/text"

	"mvdan.cc/sh/v3/syntax"

	"ultraplan/plan"
)

var (
	noOps        = strings.Fields("true : echo printf exit cd pwd ls sleep set export")
	interpreters = strings.Fields("sh bash zsh python python3 node ruby perl php tsx")
	wrappers     = strings.Fields("env time sudo command exec")
	filters      = strings.Fields("tail head tee cat less more sort uniq wc cut tr")
	setsErrexit  = text.NewPattern(`\bset -[a-z]*e`)
)

// checkVerification wants a command that parses, can be found and can fail. It runs nothing.
func (c *checker) checkVerification() {
	v := c.doc.Verification
	if section, ok := c.doc.Section(plan.VerificationRole); ok && !section.Empty && len(v.Commands) == 0 {
		c.flaw("verification", section.Line, "the verification has no command", "give one, in backticks, that fails unless the change works")
	}
	proves := false
	for i, command := range v.Commands {
		script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
		if err != nil {
			c.flaw("verification", v.Lines[i], fmt.Sprintf("the verification command does not parse: %v", err), "write it as a shell would take it")
			proves = true
			continue
		}
		if filter := lastFilter(script); filter != "" && !strings.Contains(command, "pipefail") {
			c.flaw("verification", v.Lines[i], fmt.Sprintf("the pipe into %s hides a failure of the verification command", filter), "drop the pipe, since only the last exit code counts")
		}
		proves = c.checkScript(script, v.Lines[i]) && !cannotFail(script, setsErrexit().MatchString(command)) || proves
	}
	if len(v.Commands) > 0 && !proves {
		c.flaw("verification", v.Lines[0], fmt.Sprintf("the verification command %q proves nothing", shown(v.Commands[0])), "give one that fails unless the change works")
	}
}

// checkScript checks each call in a script, and reports whether any of them does real work.
func (c *checker) checkScript(script *syntax.File, line int) (works bool) {
	dir := "."
	syntax.Walk(script, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.TestClause:
			works = true
		case *syntax.CallExpr:
			words := wordsOf(node)
			if len(words) == 0 {
				break
			}
			works = works || !slices.Contains(noOps, words[0])
			if words[0] == "cd" && len(words) > 1 {
				dir = c.enter(dir, words[1])
			} else if problem, suggestion := c.checkCall(dir, words); problem != "" && dir != "" {
				c.flaw("verification", line, problem, suggestion)
			}
		}
		return true
	})
	return works
}

// enter follows cd. It gives "" for a folder that cannot be known, where nothing is checked.
func (c *checker) enter(dir, to string) string {
	if c.exactly(path.Join(dir, to)).status == OK && dir != "" && to != "" && !path.IsAbs(to) {
		return path.Join(dir, to)
	}
	// After a subshell the folder is the root again.
	if dir != "." && to != "" && c.exactly(path.Clean(to)).status == OK {
		return path.Clean(to)
	}
	return ""
}

// cannotFail reports whether no real work decides a script's exit code, as after "|| true" or "; echo done".
func cannotFail(script *syntax.File, stopsAtErrors bool) bool {
	deciding := script.Stmts
	if !stopsAtErrors && len(deciding) > 0 {
		deciding = deciding[len(deciding)-1:]
	}
	return !slices.ContainsFunc(deciding, canFail)
}

func canFail(stmt *syntax.Stmt) bool {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		words := wordsOf(cmd)
		return len(words) == 0 || !slices.Contains(noOps, words[0]) || words[0] == "exit" && !slices.Contains(words, "0")
	case *syntax.BinaryCmd:
		return canFail(cmd.Y) || cmd.Op != syntax.OrStmt && canFail(cmd.X)
	}
	return true
}

// lastFilter is the program that ends a script's last pipeline, if it only passes text on.
func lastFilter(script *syntax.File) string {
	if len(script.Stmts) == 0 {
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
		word := arg.Lit()
		if len(words) > 0 || !slices.Contains(wrappers, word) && !strings.Contains(word, "=") {
			words = append(words, word)
		}
	}
	return words
}

// checkCall looks for the script or target that a call runs.
func (c *checker) checkCall(dir string, words []string) (problem, suggestion string) {
	program, args := words[0], words[1:]
	if run, ok := runners[program]; ok {
		return c.checkTarget(dir, program, run, args)
	}
	script := program
	if slices.Contains(interpreters, program) && len(args) > 0 && plan.IsSource(args[0]) {
		script = args[0]
	} else if !strings.Contains(program, "/") {
		return "", ""
	}
	p := path.Join(dir, script)
	// A program with no extension may be what the command before it builds.
	built := isBuilt(p) || path.Ext(p) == "" && slices.ContainsFunc(c.doc.Verification.Commands, compiles().MatchString)
	if path.IsAbs(script) || script[0] == '~' || built || c.exactly(p).status != Missing || c.createdAs(plan.Reference{}, p) != "" {
		return "", ""
	}
	suggestion = "add it to the plan, or run something that exists"
	if near := c.near(p); len(near) > 0 {
		suggestion = "did you mean " + near[0] + "?"
	}
	return fmt.Sprintf("the verification runs %s, which does not exist and which the plan does not create", p), suggestion
}

var compiles = text.NewPattern(`\b(?:build|make|cc|gcc|install)\b`)
