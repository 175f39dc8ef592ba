package verify

import (
	"fmt"
	"path"
	"slices"
	"strings"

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

// firstOf is the first of some files that a folder has, or "".
func (r *route) firstOf(dir string, names ...string) string {
	for _, name := range names {
		if file := path.Join(dir, name); name != "" && r.tree(file) != nil {
			return file
		}
	}
	return ""
}

func (r *route) packageManager(dir string, args []string) {
	other, args := option(args, "--prefix", "--cwd", "--dir", "-C", "-w", "--workspace")
	dir = path.Join(dir, other)
	for dir != "." && !strings.HasPrefix(dir, "..") && !path.IsAbs(dir) && r.firstOf(dir, "package.json") == "" {
		dir = path.Dir(dir)
	}
	names := slices.DeleteFunc(operands(args), func(name string) bool { return name == "run" || name == "run-script" })
	if len(names) == 0 {
		return
	}
	if names[0] == "t" {
		names[0] = "test"
	}
	file, isScript := path.Join(dir, "package.json"), false
	for _, script := range readSettings(file, r.tree(file)) {
		name, ok := strings.CutPrefix(script.key, "scripts.")
		if !ok || !slices.ContainsFunc(names, func(wanted string) bool { return runsScript(wanted, name) }) {
			continue
		}
		isScript = true
		if r.enter(part{file, fmt.Sprintf("the script %q", name)}, passage{script.value, script.line}) {
			r.shell(dir, strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(script.value))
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

// rule is a target or a variable of a makefile.
type rule struct {
	file string
	passage
	needs, recipe []string
}

// makefile holds the rules by name. A variable's begins with "$".
type makefile struct {
	rules map[string][]rule
	first string
}

var (
	makeVariable = text.NewPattern(`^(?:(?:export|override)\s+)*([.\w-]+)\s*(?:[:?+!]|::)?=\s*(.*)`)
	makeTarget   = text.NewPattern(`^@?([^\s:#=][^:#]*):+\s*([^#;]*)(?:;(.*))?`)
	makeInclude  = text.NewPattern(`^(?:-?include|import)\s+(.*)`)
	makeUse      = text.NewPattern(`\$[({]([\w-]+)[)}]|\{\{\s*\.?(\w+)\s*\}\}`)
)

func (r *route) readMakefile(m *makefile, dir, file string, depth int) {
	var open []string // the targets whose recipe is being read
	lines := strings.Split(decoded(r.tree(file)), "\n")
	for i := 0; i < len(lines); i++ {
		start, line := i, lines[i]
		for strings.HasSuffix(line, `\`) && i+1 < len(lines) {
			i++
			line = strings.TrimSuffix(line, `\`) + lines[i]
		}
		says := passage{strings.Join(lines[start:i+1], "\n"), start + 1}
		if trimmed := strings.TrimSpace(line); trimmed == "" || trimmed[0] == '#' {
			continue
		} else if trimmed[0] != line[0] {
			for _, name := range open {
				last := &m.rules[name][len(m.rules[name])-1]
				last.text += "\n" + says.text
				last.recipe = append(last.recipe, trimmed)
			}
		} else if found := makeVariable().FindStringSubmatch(line); found != nil {
			m.rules["$"+found[1]] = append(m.rules["$"+found[1]], rule{file: file, passage: says, recipe: found[2:]})
			if strings.HasPrefix(line, "export") { // each command sees it
				m.rules[".EXPORTED"] = append(m.rules[".EXPORTED"], rule{needs: []string{"$" + found[1]}})
			}
		} else if found := makeInclude().FindStringSubmatch(line); found != nil && depth < 4 {
			for name := range strings.FieldsSeq(found[1]) {
				r.readMakefile(m, dir, path.Join(dir, strings.Trim(name, `"'`)), depth+1)
			}
		} else if found := makeTarget().FindStringSubmatch(line); found != nil {
			open = strings.Fields(found[1])
			says.text, _, _ = strings.Cut(says.text, " #")
			for _, name := range open {
				m.rules[name] = append(m.rules[name], rule{file, says, strings.Fields(found[2]), found[3:]})
			}
			if m.first == "" && !strings.HasPrefix(line, ".") && len(open) > 0 {
				m.first = open[0]
			}
		}
	}
}

// expand puts in the variables' values, as far as they are plain.
func (m *makefile) expand(line string) string {
	for range 4 {
		line = makeUse().ReplaceAllStringFunc(line, func(use string) string {
			if rules := m.rules["$"+strings.Trim(use, "$(){}. ")]; len(rules) > 0 {
				return strings.Trim(text.Clip(rules[0].recipe[0], 500), `"'`)
			}
			return use
		})
	}
	return strings.NewReplacer("$(MAKE)", "make", "$$", "$").Replace(line)
}

func (r *route) make(dir, program string, args []string) {
	other, args := option(args, "-C", "--directory")
	named, args := option(args, "-f", "--file", "--justfile")
	dir = path.Join(dir, other)
	file := r.firstOf(dir, named, "GNUmakefile", "makefile", "Makefile")
	if program == "just" {
		file = r.firstOf(dir, named, "justfile", "Justfile", ".justfile")
	}
	m := &makefile{rules: map[string][]rule{}}
	r.readMakefile(m, dir, file, 0)
	targets := operands(args)
	if len(targets) == 0 {
		targets = []string{m.first}
	}
	// These decide for every target whether a failure counts.
	pending := slices.Concat(targets, []string{"$SHELL", "$.SHELLFLAGS", "$MAKEFLAGS", "$.DEFAULT_GOAL", ".IGNORE", ".ONESHELL", ".EXPORTED"})
	seen := map[string]bool{}
	for ; len(pending) > 0; pending = pending[1:] {
		if name := pending[0]; !seen[name] {
			seen[name] = true
			pending = append(pending, r.makeRules(m, dir, name)...)
		}
	}
}

// makeRules follows the rules of one name, and returns the names that they need.
func (r *route) makeRules(m *makefile, dir, name string) (needs []string) {
	variable, isVariable := strings.CutPrefix(name, "$")
	for i, one := range m.rules[name] {
		title := fmt.Sprintf("the target %q", name)
		if isVariable {
			title = "the variable " + variable
		}
		if i > 0 {
			title += fmt.Sprintf(" (part %d)", i+1)
		}
		if one.file != "" && !r.enter(part{one.file, title}, one.passage) {
			continue
		}
		needs = append(needs, strings.Fields(m.expand(strings.Join(one.needs, " ")))...)
		for _, use := range makeUse().FindAllStringSubmatch(one.text, -1) {
			needs = append(needs, "$"+use[1]+use[2])
		}
		for _, line := range one.recipe {
			if !isVariable {
				r.shell(dir, strings.TrimLeft(m.expand(line), "@-+ "))
			}
		}
	}
	return needs
}

func (r *route) task(dir string, args []string) {
	other, args := option(args, "-d", "--dir")
	dir = path.Join(dir, other)
	file := r.firstOf(dir, "Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml")
	settings, names := readSettings(file, r.tree(file)), operands(args)
	if len(names) == 0 {
		names = []string{"default"}
	}
	for _, name := range names {
		var own []setting
		var says passage
		for _, s := range settings {
			mine := strings.HasPrefix(s.key+".", "tasks."+name+".") && s.name() != "desc" && s.name() != "summary"
			if mine && says.line == 0 {
				says.line = s.line
			}
			if mine || strings.HasPrefix(s.key, "env.") || strings.HasPrefix(s.key, "vars.") {
				own = append(own, s)
				says.text += s.name() + ": " + text.Line(s.value) + "; "
			}
		}
		if says.line == 0 || !r.enter(part{file, fmt.Sprintf("the task %q", name)}, says) {
			continue
		}
		for _, s := range own {
			if s.name() == "deps" || s.name() == "task" {
				r.task(dir, []string{s.value})
			} else {
				r.shell(dir, s.value)
			}
		}
	}
}
