package verify

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"ultraplan/plan/code"
	"ultraplan/plan/sys/text"
)

// This file follows the scripts of package.json, and the targets of make, just and task.

// option takes an option with its value out of some arguments.
func option(args []string, names ...string) (value string, rest []string) {
	for i, arg := range args {
		if name, joined, ok := strings.Cut(arg, "="); ok && slices.Contains(names, name) {
			return joined, slices.Concat(args[:i], args[i+1:])
		}
		if slices.Contains(names, arg) && i+1 < len(args) {
			return args[i+1], slices.Concat(args[:i], args[i+2:])
		}
	}
	return "", args
}

var notOperand = text.NewPattern(`^(?:-.*|\w+=.*|\d+[smh]?)$`)

// operands are the arguments that are neither options nor assignments.
func operands(args []string) []string {
	if at := slices.Index(args, "--"); at >= 0 {
		args = args[:at]
	}
	return slices.DeleteFunc(slices.Clone(args), notOperand().MatchString)
}

func (r *route) packageManager(dir string, args []string) {
	other, args := option(args, "--prefix", "--cwd", "--dir", "-C", "-w", "--workspace")
	dir = path.Join(dir, other)
	for dir != "." && !strings.HasPrefix(dir, "..") && !path.IsAbs(dir) && r.tree(path.Join(dir, "package.json")) == nil {
		dir = path.Dir(dir)
	}
	names := slices.DeleteFunc(operands(args), func(name string) bool { return name == "run" || name == "run-script" })
	if len(names) == 0 {
		return
	}
	if names[0] == "t" {
		names[0] = "test"
	}
	file, isScript := code.ReadBuildFile(r.tree, dir, "npm"), false
	for _, name := range file.Names {
		if !slices.ContainsFunc(names, func(wanted string) bool { return runsScript(wanted, name) }) {
			continue
		}
		isScript = true
		script := file.Targets[name][0]
		if r.enter(part{path: script.File, name: fmt.Sprintf("the script %q", name)}, passage{script.Text, script.Line}) {
			r.shell(dir, script.Text)
		}
	}
	if !isScript {
		r.call(dir, names) // as in "yarn jest" and "pnpm exec vitest"
	}
}

// runsScript reports whether asking for one name, which may be a pattern, runs a script.
func runsScript(wanted, name string) bool {
	matches, _ := path.Match(strings.TrimPrefix(wanted, "npm:"), name)
	if inner, ok := strings.CutPrefix(wanted, "/^"); ok { // pnpm takes a regular expression
		matches = strings.HasPrefix(name, strings.TrimRight(inner, ".*/"))
	}
	return matches || name == "pre"+wanted || name == "post"+wanted
}

// targets follows a call of make, just or task.
func (r *route) targets(dir, program string, args []string) {
	other, args := option(args, "-C", "--directory", "-d", "--dir")
	named, args := option(args, "-f", "--file", "--justfile", "--taskfile")
	dir = path.Join(dir, other)
	file := code.ReadBuildFile(r.tree, dir, program, named)
	pending := operands(args)
	if len(pending) == 0 {
		pending = []string{file.Default}
	}
	// These decide for every target whether a failure counts.
	pending = append(pending, "$SHELL", "$.SHELLFLAGS", "$MAKEFLAGS", "$.DEFAULT_GOAL", ".IGNORE", ".ONESHELL", code.Exported)
	seen := map[string]bool{}
	for ; len(pending) > 0; pending = pending[1:] {
		if name := pending[0]; !seen[name] {
			seen[name] = true
			pending = append(pending, r.rules(file, dir, name)...)
		}
	}
}

// rules follows those of one name, and returns the names that they need.
func (r *route) rules(file code.BuildFile, dir, name string) (needs []string) {
	title := fmt.Sprintf("the target %q", name)
	variable, isVariable := strings.CutPrefix(name, "$")
	if isVariable {
		title = "the variable " + variable
	}
	for i, rule := range file.Targets[name] {
		if rule.File != "" && !r.enter(part{rule.File, title, i}, passage{rule.Text, rule.Line}) {
			continue
		}
		needs = slices.Concat(needs, strings.Fields(file.Expand(strings.Join(rule.Needs, " "))), rule.Variables())
		if isVariable {
			continue
		}
		for _, line := range rule.Recipe {
			r.shell(dir, strings.TrimLeft(file.Expand(line), "@-+ "))
		}
	}
	return needs
}
