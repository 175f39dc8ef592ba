package verify

import (
	"cmp"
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
	nth  int    // among the rules of one name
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
	// programs are all that are run, and folders are those of the scripts among them.
	programs map[string]bool
	folders  []string
	calls    []string
	runners  []runner
}

func (c Change) route(tree Tree) *route {
	r := &route{tree: tree, planned: c.Planned, parts: map[part]passage{}, programs: map[string]bool{}}
	for _, command := range c.Commands {
		r.shell(".", command)
	}
	for _, f := range c.Files {
		r.enterSettings(f.OldPath)
		r.enterSettings(f.Path)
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
	// Whether an earlier cd still holds is not worked out: a program is looked for in each folder that it may be run in.
	dirs := []string{dir}
	for node := range syntax.Preorder(file) {
		call, ok := node.(*syntax.CallExpr)
		if !ok || len(call.Args) == 0 {
			continue
		}
		args := code.Words(script, call)
		r.calls = append(r.calls, strings.Join(args, " "))
		if args[0] == "cd" && len(args) > 1 {
			dirs = []string{path.Join(dirs[0], args[1]), path.Join(dir, args[1]), dir}
		}
		for _, in := range dirs {
			r.call(in, args)
		}
	}
}

var (
	checkingName = text.NewPattern(`(?i)test|check|verify|lint|smoke|e2e|(?:^|[/._-])(?:ci|spec)(?:$|[/._-])`)
	// besideItself matches the ways in which a script names its own folder.
	besideItself = text.NewPattern(`^(?:\$\(dirname [^)]*\)|\$\{?\w+\}?)"?/`)
)

func (r *route) call(dir string, args []string) {
	args, _ = code.Command(args, code.Anything)
	if len(args) == 0 {
		return
	}
	program, rest := path.Base(args[0]), args[1:]
	isShell := code.IsShell(program) || program == "source" || program == "."
	r.programs[program] = true
	if found, ok := runnerOf(program, rest); ok {
		r.runners = append(r.runners, found)
	}
	switch {
	case program == "make" || program == "just" || program == "task":
		r.targets(dir, program, rest)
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
	if name, _ := option(rest, "--config", "-c"); name != "" {
		if file := path.Join(dir, name); r.tree(file) != nil {
			r.enter(part{path: file, name: "this file of settings"}, passage{text: decoded(r.tree(file))})
		}
	}
}

// script follows a file that is run. It may be the program that the work is on, or a test, and neither is a part.
func (r *route) script(dir, name string, isShell bool) {
	file := path.Join(dir, name)
	if found := besideItself().FindString(name); found != "" {
		for _, base := range append(slices.Clone(r.folders), dir) {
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
	if r.enter(part{path: file, name: "this script"}, passage{text: content}) && isShell {
		r.folders = append(r.folders, path.Dir(file))
		r.shell(dir, content)
	}
}

// changedRoute names the parts of changed files that differ, or that only one side goes through.
func (c Change) changedRoute() (found []state.Caveat) {
	before, after := c.route(c.Before), c.route(c.After)
	all := maps.Clone(before.parts)
	maps.Copy(all, after.parts)
	for _, p := range slices.SortedFunc(maps.Keys(all), func(a, b part) int { return cmp.Or(cmp.Compare(a.name, b.name), a.nth-b.nth) }) {
		old, was := before.parts[p]
		now, is := after.parts[p]
		isChanged := slices.ContainsFunc(c.Files, func(f File) bool { return f.Path == p.path || f.OldPath == p.path })
		if !isChanged || (was == is && old.saysAlike(now)) {
			continue
		}
		at, written := firstNewLine(old.text, now.text)
		caveat := state.Caveat{Kind: state.VerificationChanged, Path: p.path, Line: max(now.line, 1) + at}
		caveat.Message = "the verification goes through " + p.name
		switch {
		case !is:
			caveat.Line, caveat.Message = 0, "the verification no longer goes through "+p.name
		case !was:
			caveat.Message += ", which is new to it"
		case written == "":
			caveat.Message += ", which was changed"
		default:
			caveat.Message += ", which was changed: " + quoted(written)
		}
		found = append(found, caveat)
	}
	return found
}

// saysAlike reports whether two passages differ in empty lines at most.
func (p passage) saysAlike(other passage) bool {
	isBreak := func(c rune) bool { return c == '\n' || c == '\r' }
	return slices.Equal(strings.FieldsFunc(p.text, isBreak), strings.FieldsFunc(other.text, isBreak))
}

// firstNewLine gives the first line of a text that an older one lacks, with its index, or zero values.
func firstNewLine(old, now string) (at int, written string) {
	was := strings.Split(old, "\n")
	for i, l := range strings.Split(now, "\n") {
		if strings.TrimSpace(l) != "" && !slices.Contains(was, l) {
			return i, l
		}
	}
	return 0, ""
}
