package verify

import (
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ultraplan/plan/code"
	"ultraplan/plan/state"
	"ultraplan/plan/sys/text"
)

// This file follows the verification's commands through the scripts and targets of one tree.

// part is something in a file that the verification goes through.
type part struct {
	path string
	name string // as in `the script "test"`
}

// passage is what a part says.
type passage struct {
	text string
	line int
}

// route is all that some commands go through.
type route struct {
	tree    Tree
	planned func(string) bool
	parts   map[part]passage
	// programs gives, for each program that is run, the folders that it is run in.
	programs map[string][]string
	calls    []string
	runners  []runner
}

func (c Change) route(tree Tree) *route {
	r := &route{tree: tree, planned: c.Planned, parts: map[part]passage{}, programs: map[string][]string{}}
	for _, command := range c.Commands {
		r.shell(".", command)
	}
	return r
}

// enter notes a part, and reports whether it is new.
func (r *route) enter(p part, says passage) bool {
	_, known := r.parts[p]
	r.parts[p] = says
	return !known
}

// shell follows a script that starts in a folder.
func (r *route) shell(dir, script string) {
	file, err := code.ParseShell(script)
	if err != nil {
		return
	}
	// Whether a cd still holds is not worked out: a program is looked for in each folder that one has led to.
	dirs := []string{dir}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			continue
		}
		args := code.Words(script, call)
		if args[0] == "cd" && len(args) > 1 {
			dirs = append(dirs, path.Join(dirs[len(dirs)-1], args[1]), path.Join(dir, args[1]))
			dirs[len(dirs)-2], dirs[len(dirs)-1] = dirs[len(dirs)-1], dirs[len(dirs)-2]
			continue
		}
		r.calls = append(r.calls, strings.Join(args, " "))
		for _, in := range dirs[max(len(dirs)-2, 0):] {
			r.call(in, args)
		}
		if len(dirs) > 1 {
			r.call(dir, args)
		}
	}
}

var (
	checkingName = text.NewPattern(`(?i)test|check|verify|lint|smoke|e2e|(?:^|[/._-])(?:ci|spec)(?:$|[/._-])`)
	// besideItself matches the ways in which a script names its own folder.
	besideItself = text.NewPattern(`^(?:\$\(dirname [^)]*\)|\$\{?\w+\}?)"?/`)
)

func (r *route) call(dir string, args []string) {
	args, launchers := code.Command(args, code.Anything)
	for _, launcher := range launchers {
		program, _, _ := strings.Cut(launcher, " ")
		r.programs[program] = append(r.programs[program], dir)
	}
	if len(args) == 0 {
		return
	}
	program, rest := path.Base(args[0]), args[1:]
	isShell := code.IsShell(program) || program == "source" || program == "."
	r.programs[program] = append(r.programs[program], dir)
	if found, ok := runnerOf(program, rest); ok {
		r.runners = append(r.runners, found)
	}
	switch {
	case program == "make" || program == "just":
		r.make(dir, program, rest)
	case program == "$(MAKE)":
		r.make(dir, "make", rest)
	case program == "task":
		r.task(dir, rest)
	case slices.Contains([]string{"npm", "pnpm", "yarn", "bun", "npm-run-all", "run-s", "run-p"}, program):
		r.packageManager(dir, rest)
	case code.IsInterpreter(program) && !isShell && slices.Contains(rest, "-m"):
		r.call(dir, rest[slices.Index(rest, "-m")+1:])
	case isShell && len(rest) > 1 && strings.HasPrefix(rest[0], "-") && strings.HasSuffix(rest[0], "c"):
		r.shell(dir, rest[1])
	case isShell || code.IsInterpreter(program):
		if at := slices.IndexFunc(rest, func(arg string) bool { return !strings.HasPrefix(arg, "-") }); at >= 0 {
			r.script(dir, rest[at], isShell)
		}
	case strings.Contains(args[0], "/"):
		r.script(dir, args[0], false)
	}
	for i, arg := range rest {
		if name, value, joined := strings.Cut(arg, "="); joined && name == "--config" {
			r.namedSettings(dir, value)
		} else if (arg == "--config" || (arg == "-c" && !isShell)) && i+1 < len(rest) {
			r.namedSettings(dir, rest[i+1])
		}
	}
}

func (r *route) namedSettings(dir, name string) {
	if file := path.Join(dir, name); r.tree(file) != nil {
		r.enter(part{file, "this file of settings"}, passage{text: decoded(r.tree(file))})
	}
}

// script follows a file that is run. It may be the program that the work is on, or a test, and neither is a part.
func (r *route) script(dir, name string, isShell bool) {
	file := path.Join(dir, name)
	if found := besideItself().FindString(name); found != "" {
		for _, base := range append(r.scriptFolders(), dir) {
			if r.tree(path.Join(base, name[len(found):])) != nil {
				file = path.Join(base, name[len(found):])
			}
		}
	}
	content := decoded(r.tree(file))
	firstLine, _, _ := strings.Cut(content, "\n")
	isShell = isShell || path.Ext(file) == ".sh" || (strings.HasPrefix(firstLine, "#!") && strings.Contains(firstLine, "sh"))
	checks, planned := checkingName().MatchString(file), r.planned != nil && r.planned(file)
	isTest := code.IsTest(file) && slices.ContainsFunc(strings.Split(content, "\n"), declaresTest().MatchString)
	isPart := checks || (isShell && !planned)
	if content == "" || isTest || !isPart {
		return
	}
	if r.enter(part{file, "this script"}, passage{text: content}) && isShell {
		r.shell(dir, content)
	}
}

func (r *route) scriptFolders() (dirs []string) {
	for p := range r.parts {
		dirs = append(dirs, path.Dir(p.path))
	}
	slices.Sort(dirs)
	return dirs
}

// obeys reports whether a program on the route reads a file of settings: one in its folder, above it or below it.
func (r *route) obeys(kind settingsFile, file string) bool {
	governed, ok := kind.governs(file)
	if !ok {
		return false
	}
	within := func(outer, inner string) bool { return outer == "." || strings.HasPrefix(inner+"/", outer+"/") }
	for program := range strings.FieldsSeq(kind.programs) {
		if slices.ContainsFunc(r.programs[program], func(dir string) bool { return within(dir, governed) || within(governed, dir) }) {
			return true
		}
	}
	return false
}

// changedRoute names the parts that differ, and the settings that differ of the programs that are run.
func (c Change) changedRoute() (found []state.Caveat) {
	before, after := c.route(c.Before), c.route(c.After)
	changed := func(file string, line int, what string) {
		found = append(found, state.Caveat{Kind: state.VerificationChanged, Path: file, Line: line, Message: what})
	}
	all := maps.Clone(before.parts)
	maps.Copy(all, after.parts)
	for _, p := range slices.SortedFunc(maps.Keys(all), func(a, b part) int { return strings.Compare(a.name, b.name) }) {
		at := slices.IndexFunc(c.Files, func(f File) bool { return f.Path == p.path || f.OldPath == p.path })
		old, was := before.parts[p]
		now, is := after.parts[p]
		if at < 0 || (was && is && old.text == now.text) {
			continue
		}
		const goes = "the verification goes through "
		switch {
		case !is && c.Files[at].Path != p.path:
			changed(p.path, 0, "the verification went through "+p.name+", which is gone")
		case !is:
			// It is no longer reached, and the part that led to it is named.
			if len(after.parts) == 0 || strings.Contains(p.name, `"pre`) || strings.Contains(p.name, `"post`) {
				changed(p.path, 0, "the verification went through "+p.name+", which is gone")
			}
		case !was:
			changed(p.path, now.line, goes+p.name+", which is new to it")
		default:
			line, says := firstDifference(old.text, now.text)
			changed(p.path, max(now.line, 1)+line, goes+p.name+", which was changed"+says)
		}
	}
	for _, f := range c.Files {
		for _, kind := range settingsFiles {
			if before.obeys(kind, f.OldPath) || after.obeys(kind, f.Path) {
				if file, line, differs := kind.difference(f); differs {
					changed(file, line, "the verification obeys these settings, which were changed")
				}
			}
		}
	}
	return found
}

// firstDifference counts the lines that two texts begin with alike, and quotes the new text's next.
func firstDifference(old, now string) (line int, says string) {
	was, is := strings.Split(old, "\n"), strings.Split(now, "\n")
	for line < len(was) && line < len(is)-1 && was[line] == is[line] {
		line++
	}
	if strings.TrimSpace(is[line]) != "" && !slices.Contains(was, is[line]) {
		says = ": " + quoted(is[line])
	}
	return line, says
}

var installing = text.NewPattern(`\b(?:pip3? install|poetry install|pdm install|uv sync|pipenv install|setup\.py develop)\b`)

// Installs gives a call on the verification's route that installs into a Python environment, or "".
func (c Change) Installs() string {
	for _, call := range c.route(c.After).calls {
		if installing().MatchString(call) {
			return call
		}
	}
	return ""
}
