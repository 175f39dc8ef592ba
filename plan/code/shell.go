// Package code reads a project's own text, and runs none of it: shell commands, build
// files, the definitions in source code, and what a file's path says that it is.
package code

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"ultraplan/plan/sys/text"
)

// ParseShell reads a script as Bash does.
func ParseShell(script string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(script), "")
}

// Words are the program and the arguments of a call in a script, as written but for the quotes around each.
func Words(script string, call *syntax.CallExpr) []string {
	words := make([]string, len(call.Args))
	for i, arg := range call.Args {
		words[i] = strings.Trim(script[arg.Pos().Offset():arg.End().Offset()], `"'`)
	}
	return words
}

var (
	shells      = text.Set("sh bash zsh dash ksh ash mksh fish csh tcsh")
	interpreter = text.NewPattern(`^(?:pwsh|python[\d.]*|node|deno|bun|perl|ruby|php|lua|Rscript|osascript|[gm]?awk|tsx|ts-node)$`)
	assignment  = text.NewPattern(`^[A-Za-z_]\w*\+?=`)
)

// IsShell reports whether a program's bare name is that of a shell.
func IsShell(program string) bool { return shells[program] }

// IsInterpreter reports whether a program runs the code that it is given, as shells do too.
func IsInterpreter(program string) bool { return shells[program] || interpreter().MatchString(program) }

// IsAssignment reports whether a word sets a variable.
func IsAssignment(word string) bool { return assignment().MatchString(word) }

// IsOption reports whether a word is an option. A lone dash is none.
func IsOption(word string) bool { return len(word) > 1 && word[0] == '-' }

// CountOptions counts the leading words that are options. Those listed in valued take the next word.
func CountOptions(words []string, valued string) int {
	n := 0
	for n < len(words) && IsOption(words[n]) {
		option := words[n]
		n++
		if option == "--" {
			break
		}
		if slices.Contains(strings.Fields(valued), option) {
			n++
		}
	}
	return min(n, len(words))
}

// Change is how much a launcher makes of the command that it runs. Each includes those before it.
type Change int

const (
	// Nothing means that the same program runs on the same files.
	Nothing Change = iota + 1
	// Surroundings means that the command does the same job, with other tools at hand or within limits.
	Surroundings
	// Anything means that it may run many times, elsewhere, or with more arguments.
	Anything
)

// launcher is a program that runs the command in its arguments.
type launcher struct {
	change   Change
	valued   string // its options that take the next word
	operands int    // how many come before the command
	toDashes bool   // all up to -- is its own
}

// launchers are by program, with the subcommand if they need one.
var launchers = map[string]launcher{
	"command": {change: Nothing},
	"env":     {change: Nothing, valued: "-u -C -P -a --unset --chdir --argv0"},
	"exec":    {change: Nothing, valued: "-a"},
	"sudo":    {change: Nothing, valued: "-u -g -h -p -C -D -R -T -U --user --group"},
	"time":    {change: Nothing, valued: "-f -o --format --output"},

	"mise exec": {change: Surroundings, toDashes: true},
	"nice":      {change: Surroundings, valued: "-n --adjustment"},
	"npx":       {change: Surroundings, valued: "-p --package"},
	"timeout":   {change: Surroundings, valued: "-s -k --signal --kill-after", operands: 1},

	"chroot":  {change: Anything, operands: 1},
	"chrt":    {change: Anything, operands: 1},
	"doas":    {change: Anything, valued: "-u -C"},
	"dotenv":  {change: Anything, valued: "-e -f"},
	"flock":   {change: Anything, valued: "-w -E", operands: 1},
	"ionice":  {change: Anything, valued: "-c -n"},
	"repeat":  {change: Anything, operands: 1},
	"stdbuf":  {change: Anything, valued: "-i -o -e"},
	"strace":  {change: Anything, valued: "-e -o -p -s"},
	"taskset": {change: Anything, operands: 1},
	"watch":   {change: Anything, valued: "-n --interval"},
	"xargs":   {change: Anything, valued: "-I -J -L -n -P -s -d -E -a --max-args --max-procs --delimiter --arg-file"},
}

// PackageRunners are the launchers that may download the program that they run.
var PackageRunners = []string{"npx", "bunx", "uvx", "pnpm dlx", "yarn dlx", "npm exec", "pipx run"}

// simpleLaunchers have no operand of their own, and no option that is known to take a word.
var simpleLaunchers = map[Change][]string{
	Surroundings: append([]string{
		"xvfb-run", "cross-env", "fvm", "bundle exec", "pnpm exec", "yarn exec",
		"uv run", "poetry run", "pipenv run", "pdm run", "hatch run", "rye run",
	}, PackageRunners...),
	Anything: {
		"nohup", "setsid", "builtin", "busybox", "toybox", "coreutils", "unshare", "nsenter", "-", "noglob", "nocorrect",
		"caffeinate", "unbuffer", "parallel", "xcrun", "conda run", "coverage run", "dotenv run", "nyc", "c8",
	},
}

func launcherNamed(name string) (launcher, bool) {
	if l, listed := launchers[name]; listed {
		return l, true
	}
	for change, names := range simpleLaunchers {
		if slices.Contains(names, name) {
			return launcher{change: change}, true
		}
	}
	return launcher{}, false
}

// Launch is the start of a call that runs another command.
type Launch struct {
	Name   string // as in "timeout" and "uv run"
	Change Change
	// Own counts its options and operands, and Length all the words before the command.
	Own, Length int
}

// ReadLaunch reads the launcher with which a call starts. It is false if there is none.
func ReadLaunch(words []string) (Launch, bool) {
	if len(words) == 0 {
		return Launch{}, false
	}
	name, length := path.Base(words[0]), 1
	if at := 1 + CountOptions(words[1:], ""); at < len(words) && words[at] != "" {
		if _, ok := launcherNamed(name + " " + words[at]); ok {
			name, length = name+" "+words[at], at+1
		}
	}
	l, ok := launcherNamed(name)
	onlyLooksUp := name == "command" && len(words) > 1 && strings.EqualFold(words[1], "-v")
	if !ok || onlyLooksUp {
		return Launch{}, false
	}
	length = min(length+CountOptions(words[length:], l.valued)+l.operands, len(words))
	if dashes := slices.Index(words, "--"); l.toDashes && dashes >= length {
		length = dashes + 1
	}
	launch := Launch{Name: name, Change: l.change, Own: length - len(strings.Fields(name)), Length: length}
	if l.change == Nothing && launch.Own > 0 {
		launch.Change = Anything // an option may name another folder or user
	}
	return launch, true
}

// Command is what a call runs, past its variables and the launchers that change no more than most.
// It also gives the names of those launchers.
func Command(words []string, most Change) (command, through []string) {
	for {
		for len(words) > 0 && IsAssignment(words[0]) {
			words = words[1:]
		}
		launch, ok := ReadLaunch(words)
		if !ok || launch.Change > most {
			return words, through
		}
		words, through = words[launch.Length:], append(through, launch.Name)
	}
}
